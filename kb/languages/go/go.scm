; Definitions

(package_clause (package_identifier) @name (#set! scope "rest")) @definition.module

(type_spec name: (_) @name type: (struct_type (field_declaration_list) @body)) @definition.class
(type_spec name: (_) @name type: (interface_type) (#set! role "interface")) @definition.class
(type_spec name: (_) @name) @definition.type
(type_alias name: (_) @name type: (_) @type) @definition.type

(type_spec
  type: (struct_type (field_declaration_list (field_declaration name: (_) @name type: (_) @type) @definition.property)))
(type_spec type: (struct_type (field_declaration_list (field_declaration !name type: (_) @base))))
(type_spec type: (interface_type (type_elem . (_) @base .)))
(type_spec type: (interface_type (method_elem name: (_) @name result: (_)? @type) @definition.method))

; Of several results, the first is the value; the rest say whether there is one.
(function_declaration name: (_) @name result: (_)? @type) @definition.function
(function_declaration name: (_) @name result: (parameter_list . (_ type: (_) @type))) @definition.function
(method_declaration receiver: (_ (_ type: (_) @owner)) name: (_) @name result: (_)? @type) @definition.method
(method_declaration name: (_) @name result: (parameter_list . (_ type: (_) @type))) @definition.method
(func_literal) @definition.local

(const_spec name: (identifier) @name) @definition.constant
(var_spec name: (identifier) @name type: (_)? @type) @definition.variable
(var_spec . name: (identifier) @name value: (_ . (call_expression) @value)) @definition.variable
(var_spec . name: (identifier) @name value: (_ . [(identifier) (selector_expression)] @alias)) @definition.variable
(var_spec
  . name: (identifier) @name
  value: (_ . [(composite_literal type: (_) @type) (unary_expression (composite_literal type: (_) @type))])
) @definition.variable

; Imports name a package, so only the use of a name tells its file.

(import_spec name: (_)? @import.alias path: (_) @import.module)
[(identifier) (type_identifier) (qualified_type) (selector_expression operand: (identifier))] @reference
(keyed_element key: (literal_element (identifier) @key))

; Calls

(call_expression function: (identifier) @call.name)
(call_expression function: (selector_expression operand: (_) @call.receiver field: (_) @call.name))
(call_expression function: (index_expression operand: (identifier) @call.name))
(type_conversion_expression type: (generic_type type: (type_identifier) @call.name))
(type_conversion_expression type: (generic_type type: (qualified_type package: (_) @call.receiver name: (_) @call.name)))
(composite_literal type: (type_identifier) @call.name)
(composite_literal type: (qualified_type package: (_) @call.receiver name: (_) @call.name))

; Reads. The dialect adds the bare names.

(selector_expression operand: (_) @read.receiver field: (_) @read.name)
(qualified_type package: (_) @read.receiver name: (_) @read.name)
(composite_literal
  type: [(type_identifier) (qualified_type)] @read.receiver
  body: (_ (keyed_element key: (literal_element (identifier) @read.name))))
(composite_literal
  type: [(map_type) (slice_type) (array_type) (implicit_length_array_type)]
  body: (_ (keyed_element key: (literal_element (identifier) @read.name))))
(literal_element (literal_value (keyed_element key: (literal_element (identifier) @read.name))) (#set! receiver "?"))

; Variables

(parameter_declaration name: (identifier) @variable type: (_) @variable.type)
(variadic_parameter_declaration name: (identifier) @variable)
(var_spec name: (identifier) @variable type: (_)? @variable.type)
(const_spec name: (identifier) @variable)
(short_var_declaration left: (_ (identifier) @variable))
(short_var_declaration left: (_ . (identifier) @variable) right: (_ . (call_expression) @variable.value))
(short_var_declaration
  left: (_ . (identifier) @variable)
  right: (_ . [
    (composite_literal type: (_) @variable.type)
    (unary_expression (composite_literal type: (_) @variable.type))
    (type_assertion_expression type: (_) @variable.type)]))
(short_var_declaration
  left: (_ . (identifier) @variable)
  right: (_ . (call_expression function: (identifier) @_new arguments: (_ (_) @variable.type)))
  (#eq? @_new "new"))
(range_clause left: (_ (identifier) @variable))
(receive_statement left: (_ (identifier) @variable))
(type_switch_statement alias: (_ (identifier) @variable))

(comment) @comment

(function_declaration name: (_) @entry (#eq? @entry "main"))
