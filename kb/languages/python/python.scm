; Definitions

(module . (comment)* . (expression_statement . (string) @doc))

(class_definition name: (identifier) @name) @definition.class
(class_definition
  name: (identifier) @name
  superclasses: (argument_list [(identifier) @base (attribute) @base (subscript value: (_) @base) (call) @base])) @definition.class
(class_definition name: (identifier) @name body: (block . (expression_statement . (string) @doc))) @definition.class

(function_definition name: (identifier) @name return_type: (_)? @type) @definition.function
(function_definition
  name: (identifier) @name body: (block . (expression_statement . (string) @doc))) @definition.function

(decorated_definition
  (decorator) @_decorator (class_definition name: (identifier) @name) @definition.class
  (#match? @_decorator "^@([\\w.]*dataclass|attrs?\\.\\w+|define|frozen)\\b") (#set! role "data"))
(decorated_definition
  (decorator) @_decorator (function_definition name: (identifier) @name) @definition.function
  (#match? @_decorator "^@[\\w.]*(property|\\.setter|\\.deleter)\\b") (#set! role "property"))
(decorated_definition
  (decorator (identifier) @_decorator) (function_definition name: (identifier) @name) @definition.function
  (#eq? @_decorator "staticmethod") (#set! role "static"))

(type_alias_statement left: (type [(identifier) @name (generic_type (identifier) @name)])) @definition.type

; The dialect tells constants from properties and variables.
(assignment left: (identifier) @name type: (_)? @type) @definition.variable
(assignment left: (identifier) @name !type right: [(call) (list) (dictionary) (set)] @value) @definition.variable
(assignment left: (identifier) @name right: [(identifier) (attribute)] @alias) @definition.variable
(assignment left: [(pattern_list (identifier) @name) (tuple_pattern (identifier) @name)]) @definition.variable
(assignment
  left: (pattern_list (attribute object: (identifier) @_self attribute: (identifier) @name))
  (#eq? @_self "self") (#set! scope "class")) @definition.property
(assignment
  left: (attribute object: (identifier) @_self attribute: (identifier) @name) type: (_)? @type right: (_)? @value
  (#eq? @_self "self") (#set! scope "class")) @definition.property

; Imports

(import_statement name: (dotted_name) @import.module)
(import_statement name: (aliased_import name: (_) @import.module alias: (_) @import.alias))
(import_from_statement module_name: (_) @import.module name: (dotted_name) @import.name)
(import_from_statement
  module_name: (_) @import.module name: (aliased_import name: (_) @import.name alias: (_) @import.alias))
(import_from_statement module_name: (_) @import.module (wildcard_import) @import.name)

(assignment left: (identifier) @_all right: [(list (string) @export) (tuple (string) @export)] (#eq? @_all "__all__"))
(augmented_assignment
  left: (identifier) @_all right: [(list (string) @export) (tuple (string) @export)] (#eq? @_all "__all__"))

; Calls

(call function: (identifier) @call.name)
(call function: (attribute object: (_) @call.receiver attribute: (identifier) @call.name))
(call function: (call) @call.name (#eq? @call.name "type(self)") (#set! name "__class__") (#set! receiver "self"))
(decorator (identifier) @call.name)
(decorator (attribute object: (_) @call.receiver attribute: (identifier) @call.name))
(keyword_argument
  name: (identifier) @_keyword
  value: [(identifier) @call.name (attribute object: (_) @call.receiver attribute: (identifier) @call.name)]
  (#eq? @_keyword "metaclass"))

; Reads

((primary_expression/identifier) @read.name (#not-eq? @read.name "self"))
(attribute object: (_) @read.receiver attribute: (identifier) @read.name)
(type (string (string_content) @quoted_type))
(global_statement (identifier) @global)
(function_definition
  body: (_ (function_definition parameters: (_ . (identifier) @_self) (#eq? @_self "self")) @own_self))
(call
  function: (identifier) @_getter arguments: (argument_list . (_) @read.receiver . (string (string_content) @read.name))
  (#any-of? @_getter "getattr" "hasattr" "setattr"))
(case_pattern (dotted_name) @read.name)
(class_pattern (dotted_name) @read.name)

; Variables

(parameters (identifier) @variable)
(lambda_parameters (identifier) @variable)
(default_parameter name: (identifier) @variable)
(typed_parameter . (identifier) @variable type: (_) @variable.type)
(typed_default_parameter name: (identifier) @variable type: (_) @variable.type)
(list_splat_pattern (identifier) @variable)
(dictionary_splat_pattern (identifier) @variable)
(assignment left: (identifier) @variable type: (_)? @variable.type)
(assignment
  left: (identifier) @variable !type
  right: [(call) (string) (list) (dictionary) (set) (list_comprehension) (dictionary_comprehension)] @variable.value)
(pattern_list (identifier) @variable)
(tuple_pattern (identifier) @variable)
(list_pattern (identifier) @variable)
(for_statement left: (identifier) @variable)
(for_in_clause left: (identifier) @variable)
(as_pattern_target (identifier) @variable)
(as_pattern . (call function: (identifier) @_open) @variable.value alias: (_ (identifier) @variable) (#eq? @_open "open"))
(named_expression name: (identifier) @variable)

(comment) @comment
(decorator) @decorator

(module (if_statement condition: (comparison_operator) @entry (#match? @entry "__name__ *== *.__main__|__main__. *== *__name__")))
