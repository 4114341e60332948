; C, and the part of C++ that is C. The dialect unwraps declarators, which nest without bound.

(function_definition type: (_)? @type declarator: (_) @name body: (_)) @definition.function
(function_definition (storage_class_specifier) @_static declarator: (_) @name body: (_)
  (#eq? @_static "static") (#set! visibility "private")) @definition.function

(type_definition
  type: [(struct_specifier !name body: (_) @body) (union_specifier !name body: (_) @body)]
  . declarator: (type_identifier) @name (#set! role "data")) @definition.class
(type_definition
  type: (enum_specifier !name body: (_) @body) . declarator: (type_identifier) @name (#set! role "enum")) @definition.class
(struct_specifier name: (_) @name body: (_)) @definition.class
(union_specifier name: (_) @name body: (_) (#set! role "data")) @definition.class
(enum_specifier name: (_) @name body: (_) (#set! role "enum")) @definition.class
(type_definition type: (_ name: (_) @type body: (_)) declarator: (_) @name) @definition.type
(type_definition type: (_) @type declarator: (_) @name) @definition.type
(enumerator name: (_) @name) @definition.constant

(field_declaration type: (_) @type declarator: (_) @name) @definition.property
(declaration (type_qualifier) @_const declarator: (_) @name (#match? @_const "^const")) @definition.constant
(declaration type: (_)? @type declarator: (_) @name) @definition.variable

(preproc_function_def name: (_) @name value: (_)? @body (#set! role "macro") (#set! scope "global")) @definition.function
(preproc_def name: (_) @name value: (_) @alias (#set! scope "global")) @definition.constant

(preproc_include path: (string_literal) @import.module)
(preproc_include path: (system_lib_string) @import.module (#set! kind "system"))

(call_expression function: (identifier) @call.name arguments: (_) @call.arguments)
(call_expression function: (field_expression argument: (_) @call.receiver field: (_) @call.name) arguments: (_) @call.arguments)

[(expression/identifier) (type_identifier)] @read.name
(assignment_expression left: (identifier) @read.name)
(field_expression argument: (_) @read.receiver field: (field_identifier) @read.name)
(field_designator (field_identifier) @read.name (#set! receiver "?"))
(preproc_ifdef name: (_) @read.name)
[(preproc_if condition: (_) @condition) (preproc_elif condition: (_) @condition)]
[(preproc_def) (preproc_function_def)] @macro

(parameter_declaration type: (_) @variable.type declarator: (_) @variable)
(declaration type: (_) @variable.type declarator: (init_declarator declarator: (_) @variable value: (_) @variable.value))
(declaration type: (_) @variable.type declarator: [(identifier) (pointer_declarator) (array_declarator)] @variable)

(comment) @comment
