; Definitions

(mod_item name: (_) @name body: (_)) @definition.module

[(struct_item name: (_) @name) (union_item name: (_) @name)] @definition.class
(enum_item name: (_) @name (#set! role "enum")) @definition.class
(trait_item name: (_) @name (#set! role "interface")) @definition.class
(trait_item bounds: (trait_bounds [(type_identifier) (scoped_type_identifier) (generic_type)] @base))
(type_item name: (_) @name type: (_) @type) @definition.type
(associated_type name: (_) @name) @definition.type
(impl_item) @impl

(function_item name: (_) @name return_type: (_)? @type) @definition.function
(function_signature_item name: (_) @name return_type: (_)? @type) @definition.function
(macro_definition name: (_) @name (#set! role "macro") (#set! visibility "public")) @definition.function

(struct_item (field_declaration_list (field_declaration name: (_) @name type: (_) @type) @definition.property))
(enum_variant name: (_) @name (#set! visibility "public")) @definition.constant
[(const_item name: (_) @name type: (_) @type) (static_item name: (_) @name type: (_) @type)] @definition.constant
(const_item name: (_) @name type: (function_type) value: [(identifier) (scoped_identifier)] @alias) @definition.constant

; Imports: the dialect unfolds `use` trees, and reads the code inside macro calls.

(use_declaration argument: (_) @use)
(mod_item !body) @mod
(extern_crate_declaration name: (_) @import.module alias: (_)? @import.alias)
(macro_invocation (token_tree) @tokens)
(macro_rule right: (_) @expansion)
[(scoped_identifier) (scoped_type_identifier)] @path

; Calls

(call_expression function: [(identifier) @call.name (generic_function function: (identifier) @call.name)])
(call_expression
  function: [
    (field_expression value: (_) @call.receiver field: (_) @call.name)
    (scoped_identifier path: (_) @call.receiver name: (_) @call.name)])
(generic_function
  function: [
    (field_expression value: (_) @call.receiver field: (_) @call.name)
    (scoped_identifier path: (_) @call.receiver name: (_) @call.name)])
(struct_expression name: (type_identifier) @call.name)
(macro_invocation macro: (identifier) @call.name)

; Reads

[(_expression/identifier) (type_identifier)] @read.name
[(match_pattern (identifier) @read.name) (shorthand_field_initializer (identifier) @read.name)]
(field_expression value: (_) @read.receiver field: (field_identifier) @read.name)
(struct_expression name: (_) @read.receiver body: (_ (field_initializer field: (_) @read.name)))
(struct_pattern type: (_) @read.receiver (field_pattern name: (_) @read.name))
(type_parameter name: (_) @generic)

; Variables

(parameter pattern: (identifier) @variable type: (_) @variable.type)
(let_declaration pattern: (identifier) @variable type: (_)? @variable.type value: (call_expression)? @variable.value)
(let_declaration pattern: (identifier) @variable value: (struct_expression name: (_) @variable.type))
(closure_parameters (identifier) @variable)
(for_expression pattern: (identifier) @variable)
(tuple_pattern (identifier) @variable)
(tuple_struct_pattern "(" (identifier) @variable)
(field_pattern name: (shorthand_field_identifier) @variable)

[(line_comment) (block_comment)] @comment
(attribute_item) @decorator

(source_file (function_item name: (_) @entry (#eq? @entry "main")))
