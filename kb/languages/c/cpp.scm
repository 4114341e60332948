; What C++ adds to c.scm.

(namespace_definition name: (_) @name) @definition.module
(class_specifier name: (_) @name body: (_)) @definition.class
(class_specifier
  name: (_) @name (base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base) body: (_)) @definition.class
(struct_specifier
  name: (_) @name (base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base) body: (_)) @definition.class
(alias_declaration name: (_) @name type: (_) @type) @definition.type
(namespace_definition
  !name body: (_ (function_definition declarator: (_) @name) @definition.function) (#set! visibility "private"))
(lambda_expression) @definition.local

(using_declaration "namespace" (_) @import.module (#set! kind "using") (#set! name "*"))
(using_declaration "using" . (qualified_identifier) @import.module (#set! kind "using"))
(namespace_alias_definition name: (_) @import.alias (_) @import.module . ";" (#set! kind "using"))

(call_expression function: [(qualified_identifier) (template_function)] @call.name arguments: (_) @call.arguments)
(new_expression type: [(type_identifier) (qualified_identifier) (template_type)] @call.name)
(compound_literal_expression type: [(type_identifier) (qualified_identifier) (template_type)] @call.name)
(declaration
  type: [(type_identifier) (qualified_identifier) (template_type)] @call.name
  declarator: (init_declarator value: (argument_list)))

(declaration
  type: [(type_identifier) (qualified_identifier) (template_type)] @call.name
  declarator: [(identifier) (init_declarator value: (initializer_list))] (#set! kind "reference"))
(field_initializer (field_identifier) @call.name (#set! kind "reference"))
(call_expression
  function: (qualified_identifier
    name: (template_function name: (_) @_maker arguments: (_ . (type_descriptor type: (_) @call.name))))
  (#any-of? @_maker "make_unique" "make_shared"))

(qualified_identifier) @qualified
(type_parameter_declaration (type_identifier) @generic)

(optional_parameter_declaration type: (_) @variable.type declarator: (_) @variable)
(for_range_loop type: (_) @variable.type declarator: (_) @variable)

(template_declaration) @template
(field_declaration_list (access_specifier) @access)
