; TypeScript alone; the rest is in ecmascript.scm.

(abstract_class_declaration name: (_) @name) @definition.class
(interface_declaration name: (_) @name (#set! role "interface")) @definition.class
(enum_declaration name: (_) @name (#set! role "enum")) @definition.class
(enum_body name: (_) @name @definition.constant)
(enum_assignment name: (_) @name) @definition.constant
(type_alias_declaration name: (_) @name) @definition.type
[(internal_module name: (_) @name) (module name: (_) @name)] @definition.module

(extends_clause value: (_) @base)
(implements_clause (_) @base)
(extends_type_clause type: (_) @base)

(function_signature name: (_) @name) @definition.function
(function_declaration name: (_) @name return_type: (type_annotation (_) @type)) @definition.function
(method_definition name: (property_identifier) @name return_type: (type_annotation (_) @type)) @definition.method
(abstract_method_signature name: (_) @name) @definition.method
(class_body (method_signature name: (_) @name) @definition.method)
(interface_body (method_signature name: (_) @name return_type: (type_annotation (_) @type)?) @definition.method)

(public_field_definition
  name: (_) @name value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]
) @definition.method
(public_field_definition name: (_) @name type: (type_annotation (_) @type)? value: (_)? @value) @definition.property
(public_field_definition value: (object) @object)
(interface_body (property_signature name: (_) @name type: (type_annotation (_) @type)?) @definition.property)
(required_parameter
  [(accessibility_modifier) "readonly"] pattern: (identifier) @name type: (type_annotation (_) @type)?
  (#set! scope "class")) @definition.property
(optional_parameter
  [(accessibility_modifier) "readonly"] pattern: (identifier) @name type: (type_annotation (_) @type)?
  (#set! scope "class")) @definition.property
(variable_declarator name: (identifier) value: [(as_expression . (object) @object) (satisfies_expression . (object) @object)])
(variable_declarator name: (identifier) @name type: (type_annotation (_) @type)) @definition.variable

(import_require_clause (identifier) @import.alias source: (_) @import.module (#set! kind "require"))

(required_parameter pattern: (identifier) @variable type: (type_annotation (_) @variable.type)?)
(optional_parameter pattern: (identifier) @variable type: (type_annotation (_) @variable.type)?)
(variable_declarator name: (identifier) @variable type: (type_annotation (_) @variable.type))

(type_identifier) @read.name
(nested_type_identifier module: (_) @read.receiver name: (_) @read.name)
(type_query (identifier) @read.name)
(type_parameter name: (_) @generic)
