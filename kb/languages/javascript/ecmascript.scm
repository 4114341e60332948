; What JavaScript and TypeScript have in common.

; Definitions

[(function_declaration name: (_) @name) (generator_function_declaration name: (_) @name)] @definition.function
(class_declaration name: (_) @name) @definition.class
(method_definition name: (_) @name) @definition.method

(variable_declarator
  name: (identifier) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body) (generator_function body: (_) @body)]
) @definition.function
(variable_declarator
  name: (identifier) @name
  value: (call_expression function: (_) @_wrapper arguments: (arguments . [(arrow_function) (function_expression)]))
  (#match? @_wrapper "^(\\w+\\.)?(memo|forwardRef|observer|useCallback|debounce|throttle|memoize|cache|asyncHandler)$")
) @definition.function
(variable_declarator name: (identifier) @name value: (class body: (_) @body)) @definition.class
(lexical_declaration "const" (variable_declarator name: (identifier) @name) @definition.constant)
(variable_declarator name: (identifier) @name) @definition.variable
(variable_declarator name: (identifier) @name value: [(new_expression) (call_expression) (array)] @value) @definition.variable
(lexical_declaration
  "const" (variable_declarator name: (identifier) @name value: [(identifier) (member_expression)] @alias) @definition.constant)

(pair key: (property_identifier) @name value: (function_expression body: (_) @body)) @definition.method
(assignment_expression
  left: (member_expression object: (this) property: (_) @name) right: (_) @value (#set! scope "class")
) @definition.property
[(arrow_function) (function_expression) (generator_function) (class_static_block)] @definition.local

; The dialect reads these: objects of functions, prototypes, and the exports of both module systems.
(variable_declarator name: (identifier) value: (object) @object)
(assignment_expression left: (member_expression)) @assignment
(export_statement) @exported
(class) @class_value
(call_expression
  function: [(identifier) (member_expression)] @_runner
  arguments: (arguments . [(string) (template_string)] . [(arrow_function) (function_expression)])
  (#match? @_runner "^(describe|suite|it|test)(\\.\\w+)?$")) @test

; Imports

(import_statement source: (_) @import.module) @import
(import_statement (import_clause (identifier) @import.alias) source: (_) @import.module (#set! name "default")) @import
(import_statement (import_clause (namespace_import (identifier) @import.alias)) source: (_) @import.module) @import
(export_statement "*" source: (_) @import.module (#set! name "*")) @import
(export_statement (namespace_export (identifier) @import.alias) source: (_) @import.module) @import
(export_statement (export_clause) source: (_) @import.module) @import
(named_imports) @specifiers
(export_clause) @specifiers
(call_expression function: (import)) @loader
(call_expression function: (identifier) @_require (#eq? @_require "require")) @loader

; Calls

(call_expression function: [(identifier) (super)] @call.name)
(call_expression function: (member_expression object: (_) @call.receiver property: (_) @call.name))
(new_expression constructor: [(identifier) (this)] @call.name)
(new_expression constructor: (member_expression object: (_) @call.receiver property: (_) @call.name))
(decorator (identifier) @call.name)

; Reads

[(primary_expression/identifier) (shorthand_property_identifier)] @read.name
(member_expression object: (_) @read.receiver property: (_) @read.name)
(subscript_expression object: (_) @read.receiver index: (string (string_fragment) @read.name))
(variable_declarator
  name: (object_pattern [(shorthand_property_identifier_pattern) @read.name (pair_pattern key: (_) @read.name)])
  value: [(identifier) (this) (member_expression)] @read.receiver)

; Variables

(variable_declarator name: (identifier) @variable)
(variable_declarator
  name: (identifier) @variable value: [(new_expression) (call_expression) (await_expression) (array)] @variable.value)
(arrow_function parameter: (identifier) @variable)
(shorthand_property_identifier_pattern) @variable
(pair_pattern value: (identifier) @variable)
(array_pattern (identifier) @variable)
(rest_pattern (identifier) @variable)
(assignment_pattern left: (identifier) @variable)
(for_in_statement left: (identifier) @variable)
(catch_clause parameter: (identifier) @variable)

(comment) @comment
(decorator) @decorator

(if_statement condition: (_) @entry (#match? @entry "require\\.main ===? module|module\\.parent|import\\.meta\\.main"))
(call_expression function: (identifier) @dynamic (#eq? @dynamic "eval"))
(new_expression constructor: (identifier) @dynamic (#eq? @dynamic "Function"))
