; Definitions

(package_declaration [(identifier) (scoped_identifier)] @name (#set! scope "rest")) @definition.module

(class_declaration name: (_) @name) @definition.class
(interface_declaration name: (_) @name (#set! role "interface")) @definition.class
(annotation_type_declaration name: (_) @name (#set! role "interface")) @definition.class
(enum_declaration name: (_) @name (#set! role "enum")) @definition.class
(record_declaration name: (_) @name (#set! role "data")) @definition.class
(object_creation_expression type: (_) @base (class_body) @definition.scope (#set! name "anonymous"))
(enum_declaration name: (_) @base body: (_ (enum_constant (class_body) @definition.scope)) (#set! name "anonymous"))

(superclass (_) @base)
(super_interfaces (type_list (_) @base))
(extends_interfaces (type_list (_) @base))

(method_declaration type: (_) @type name: (_) @name parameters: (_) @parameters) @definition.method
(constructor_declaration name: (_) @name parameters: (_) @parameters) @definition.method
(compact_constructor_declaration name: (_) @name) @definition.method
(annotation_type_element_declaration name: (_) @name) @definition.method

(field_declaration type: (_) @type declarator: (variable_declarator name: (_) @name)) @definition.property
(constant_declaration type: (_) @type declarator: (variable_declarator name: (_) @name)) @definition.constant
(enum_constant name: (_) @name (#set! visibility "public")) @definition.constant
(record_declaration
  parameters: (_ (formal_parameter type: (_) @type name: (_) @name) @definition.property) (#set! visibility "public"))

; Imports

(import_declaration [(identifier) (scoped_identifier)] @import.module . ";")
(import_declaration [(identifier) (scoped_identifier)] @import.module (asterisk) @import.name)

; Types of the same package need no import.
[(type_identifier) (scoped_type_identifier)] @reference
(type_parameter (type_identifier) @generic)
[(annotation name: (_) @reference) (marker_annotation name: (_) @reference)]
(method_invocation object: (identifier) @reference (#match? @reference "^[A-Z]"))
(field_access object: (identifier) @reference (#match? @reference "^[A-Z]"))
(method_reference . (identifier) @reference (#match? @reference "^[A-Z]"))
((field_access) @reference (#match? @reference "^([a-z]\\w*\\.){2,}[A-Z]\\w*$"))

; Calls

(method_invocation !object name: (_) @call.name arguments: (_) @call.arguments)
(method_invocation object: (_) @call.receiver name: (_) @call.name arguments: (_) @call.arguments)
(method_reference . (_) @call.receiver (identifier) @call.name . (#set! kind "reference"))
(method_reference . (identifier) @call.name "new" (#set! kind "reference"))
(explicit_constructor_invocation constructor: (_) @call.name arguments: (_) @call.arguments)
(enum_constant arguments: (_) @call.name @call.arguments (#set! name "this"))
(resource name: (_) @call.name @call.receiver (#set! name "close"))
(annotation name: (_) @call.receiver arguments: (_ (element_value_pair key: (_) @call.name)) (#set! kind "reference"))
(object_creation_expression
  type: [(type_identifier) @call.name (generic_type (type_identifier) @call.name)] arguments: (_) @call.arguments)
(object_creation_expression
  type: [
    (scoped_type_identifier . (_) @call.receiver (type_identifier) @call.name .)
    (generic_type (scoped_type_identifier . (_) @call.receiver (type_identifier) @call.name .))])

; Reads. The dialect adds the types.

(primary_expression/identifier) @read.name
(assignment_expression left: (identifier) @read.name)
(field_access object: (_) @read.receiver field: (identifier) @read.name)
(switch_label (identifier) @case)

; Variables

(local_variable_declaration
  type: (_) @variable.type declarator: (variable_declarator name: (_) @variable value: (_)? @variable.value))
(formal_parameter type: (_) @variable.type name: (_) @variable)
(enhanced_for_statement type: (_) @variable.type name: (_) @variable)
(resource type: (_) @variable.type name: (_) @variable value: (_) @variable.value)
(instanceof_expression right: (_) @variable.type name: (_) @variable)
(catch_formal_parameter (catch_type) @variable.type name: (_) @variable)
(spread_parameter (variable_declarator name: (_) @variable))
(lambda_expression parameters: (identifier) @variable)
(inferred_parameters (identifier) @variable)

[(line_comment) (block_comment)] @comment
[(annotation) (marker_annotation)] @decorator

(method_declaration type: (void_type) name: (_) @entry (#eq? @entry "main"))
(method_invocation name: (_) @dynamic (#any-of? @dynamic "forName" "loadClass"))
