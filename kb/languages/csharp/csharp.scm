; Definitions

[(namespace_declaration name: (_) @name) (file_scoped_namespace_declaration name: (_) @name)] @definition.module

[(class_declaration name: (_) @name) (struct_declaration name: (_) @name) (union_declaration name: (_) @name)]
  @definition.class
(interface_declaration name: (_) @name (#set! role "interface")) @definition.class
(record_declaration name: (_) @name (#set! role "data")) @definition.class
(enum_declaration name: (_) @name (#set! role "enum")) @definition.class
(delegate_declaration name: (_) @name) @definition.type

(base_list [(identifier) (qualified_name) (generic_name)] @base)
(primary_constructor_base_type type: (_) @base)

(method_declaration returns: (_) @type name: (_) @name parameters: (_) @parameters) @definition.method
(constructor_declaration name: (_) @name parameters: (_) @parameters) @definition.method
(destructor_declaration (#set! name "Finalize")) @definition.method
[(operator_declaration) (conversion_operator_declaration)] @definition.method
(local_function_statement type: (_) @type name: (_) @name) @definition.function

(property_declaration type: (_) @type name: (_) @name) @definition.property
(event_declaration name: (_) @name) @definition.property
(indexer_declaration (#set! name "this[]")) @definition.property
(field_declaration (variable_declaration type: (_) @type (variable_declarator name: (_) @name))) @definition.property
(event_field_declaration (variable_declaration (variable_declarator name: (_) @name))) @definition.property
(enum_member_declaration name: (_) @name (#set! visibility "public")) @definition.constant
(record_declaration
  (parameter_list (parameter type: (_) @type name: (_) @name) @definition.property) (#set! visibility "public"))

; Imports: the dialect reads their forms. A `using` names a namespace, so only the use of a type tells its file.

(using_directive) @using
(type_parameter name: (_) @generic)
[(identifier) (qualified_name)] @mention

; Calls

(invocation_expression
  function: [(identifier) @call.name (generic_name (identifier) @call.name)] arguments: (_) @call.arguments)
(invocation_expression
  function: (member_access_expression
    expression: _ @call.receiver name: [(identifier) @call.name (generic_name (identifier) @call.name)])
  arguments: (_) @call.arguments)
(invocation_expression
  function: (member_binding_expression name: [(identifier) @call.name (generic_name (identifier) @call.name)])
  arguments: (_) @call.arguments (#set! receiver "?"))
(conditional_access_expression
  condition: (_) @call.receiver
  (invocation_expression
    function: (member_binding_expression name: (identifier) @call.name) arguments: (_) @call.arguments))
(using_statement (variable_declaration (variable_declarator name: (_) @call.name @call.receiver)) (#set! name "Dispose"))
(local_declaration_statement
  "using" (variable_declaration (variable_declarator name: (_) @call.name @call.receiver)) (#set! name "Dispose"))
(constructor_initializer ["base" "this"] @call.name (argument_list) @call.arguments)
(variable_declaration
  type: [(identifier) @call.name (generic_name (identifier) @call.name)]
  (variable_declarator (implicit_object_creation_expression)))
(object_creation_expression type: [(identifier) @call.name (generic_name (identifier) @call.name)])
(object_creation_expression
  type: (qualified_name
    qualifier: (_) @call.receiver name: [(identifier) @call.name (generic_name (identifier) @call.name)]))

; Reads. The dialect adds the types.

(lvalue_expression/identifier) @read.name
(member_access_expression expression: _ @read.receiver name: (identifier) @read.name)
(member_binding_expression name: (identifier) @read.name (#set! receiver "?"))
(conditional_access_expression condition: (_) @read.receiver (member_binding_expression name: (identifier) @read.name))
(object_creation_expression
  type: (_) @read.receiver (initializer_expression (assignment_expression left: (identifier) @read.name)))
(with_expression . (_) @read.receiver (with_initializer . (identifier) @read.name))

; Variables

(variable_declaration type: (_) @variable.type (variable_declarator name: (_) @variable))
(variable_declaration
  type: (implicit_type)
  (variable_declarator name: (_) @variable [(object_creation_expression) (invocation_expression)] @variable.value))
(parameter type: (_)? @variable.type name: (_) @variable)
(foreach_statement type: (_) @variable.type left: (identifier) @variable)
(declaration_pattern type: (_) @variable.type name: (_) @variable)
(declaration_expression type: (_) @variable.type name: (_) @variable)
(catch_declaration type: (_) @variable.type name: (_) @variable)
(implicit_parameter) @variable

[(comment) (documentation_comment)] @comment
(attribute_list) @decorator

(method_declaration name: (_) @entry (#eq? @entry "Main"))
(global_statement) @statement
(member_access_expression
  expression: (identifier) @_type name: (_) @dynamic
  (#any-of? @_type "Assembly" "Type") (#match? @dynamic "^(Load|GetType)"))
