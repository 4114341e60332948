; Definitions

(namespace_definition name: (_) @name body: (_)) @definition.module
(namespace_definition name: (_) @name !body (#set! scope "rest")) @definition.module

(class_declaration name: (_) @name) @definition.class
(interface_declaration name: (_) @name (#set! role "interface")) @definition.class
(trait_declaration name: (_) @name (#set! role "mixin")) @definition.class
(enum_declaration name: (_) @name (#set! role "enum")) @definition.class
(anonymous_class (#set! name "anonymous") (#set! visibility "private")) @definition.class

(base_clause [(name) (qualified_name)] @base)
(class_interface_clause [(name) (qualified_name)] @base)
(use_declaration [(name) (qualified_name)] @base)

(function_definition name: (_) @name return_type: (_)? @type) @definition.function
(method_declaration name: (_) @name return_type: (_)? @type) @definition.method

(property_declaration type: (_)? @type (property_element name: (variable_name (name) @name))) @definition.property
(property_promotion_parameter
  type: (_)? @type name: (variable_name (name) @name) (#set! scope "class")) @definition.property
(const_declaration (const_element . (name) @name)) @definition.constant
(enum_case name: (_) @name) @definition.constant
(function_call_expression
  function: (name) @_define arguments: (arguments . (argument [(string) (encapsed_string)] @name))
  (#eq? @_define "define") (#set! scope "global")) @definition.constant

; Imports: the dialect reads their forms. Classes of the same namespace need none.

(namespace_use_clause) @use
[(require_expression) (require_once_expression) (include_expression) (include_once_expression)] @include

(named_type (_) @reference)
(object_creation_expression [(name) (qualified_name)] @reference)
(scoped_call_expression scope: [(name) (qualified_name)] @reference)
(scoped_property_access_expression scope: [(name) (qualified_name)] @reference)
(class_constant_access_expression . [(name) (qualified_name)] @reference)
(binary_expression operator: "instanceof" right: [(name) (qualified_name)] @reference)
(function_call_expression function: [(name) (qualified_name)] @reference)
(attribute [(name) (qualified_name)] @reference)
(base_clause [(name) (qualified_name)] @reference)
(class_interface_clause [(name) (qualified_name)] @reference)
(use_declaration [(name) (qualified_name)] @reference)

; Calls

(function_call_expression function: [(name) (qualified_name)] @call.name)
(object_creation_expression [(name) (qualified_name)] @call.name)
(member_call_expression object: (_) @call.receiver name: (name) @call.name)
(nullsafe_member_call_expression object: (_) @call.receiver name: (name) @call.name)
(scoped_call_expression scope: (_) @call.receiver name: (name) @call.name)

(function_call_expression function: (_) @call.name arguments: (_ (variadic_placeholder)) (#set! kind "reference"))
(member_call_expression
  object: (_) @call.receiver name: (_) @call.name arguments: (_ (variadic_placeholder)) (#set! kind "reference"))
(scoped_call_expression
  scope: (_) @call.receiver name: (_) @call.name arguments: (_ (variadic_placeholder)) (#set! kind "reference"))
(array_creation_expression
  . (array_element_initializer . [
    (variable_name) @call.receiver (member_access_expression) @call.receiver (name) @call.receiver
    (class_constant_access_expression . (_) @call.receiver)] .)
  . (array_element_initializer . [(string . (_) @call.name .) (encapsed_string . (string_content) @call.name .)] .) .
  (#match? @call.name "^\\w+$") (#set! kind "reference"))
(function_call_expression
  function: (name) @_taker arguments: (_ (argument [(string . (_) @call.name .) (encapsed_string . (string_content) @call.name .)]))
  (#match? @_taker "^(array_(map|filter|reduce|walk)|call_user_func|u[ak]?sort|register_|set_\\w+_handler|spl_autoload_|ob_start|add_(action|filter))|_callback$")
  (#match? @call.name "^[\\w\\\\]+(::\\w+)?$") (#set! kind "reference"))
(function_call_expression
  function: (name) @_asks arguments: (_ . (argument (_) @call.receiver) . (argument (_ . (string_content) @call.name .)))
  (#eq? @_asks "method_exists") (#set! kind "reference"))
(array_creation_expression
  . (array_element_initializer . (string . (_) @call.receiver .) .) . (array_element_initializer . (string . (_) @call.name .) .) .
  (#match? @call.receiver "^\\\\?[A-Z][\\w\\\\]+$") (#match? @call.name "^[a-z_]\\w*$") (#set! kind "reference"))
(use_as_clause . (name) @call.name (#set! receiver "$this") (#set! kind "reference"))
(member_call_expression name: (variable_name) @by_name)

; Reads. The dialect adds the classes.

[(primary_expression/name) (primary_expression/qualified_name)] @read.name
(member_access_expression object: (_) @read.receiver name: (name) @read.name)
(nullsafe_member_access_expression object: (_) @read.receiver name: (name) @read.name)
(scoped_property_access_expression scope: (_) @read.receiver name: (variable_name (name) @read.name))
(class_constant_access_expression . (_) @read.receiver (name) @read.name . (#not-eq? @read.name "class"))

; Variables

(simple_parameter type: (_)? @variable.type name: (_) @variable)
(property_promotion_parameter type: (_)? @variable.type name: (_) @variable)
(assignment_expression left: (variable_name) @variable right: (_) @variable.value)
(catch_clause type: (_) @variable.type name: (_) @variable)
(foreach_statement "as" [(variable_name) @variable (pair (variable_name) @variable)])

(comment) @comment
(attribute_list) @decorator

(function_call_expression function: (name) @dynamic (#eq? @dynamic "eval"))
