; Definitions. The dialect decides which packages are classes.

(package_statement name: (package) @name (block) @body (#set! scope "global")) @definition.module
(package_statement name: (package) @name (#set! scope "rest")) @definition.module
(class_statement name: (package) @name (block) @body (#set! scope "global")) @definition.class
(class_statement name: (package) @name (#set! scope "rest")) @definition.class
(class_statement
  name: (package) @name
  attributes: (attrlist (attribute name: (_) @_isa value: (_) @base))
  (#any-of? @_isa "isa" "does") (#set! scope "rest")) @definition.class

(subroutine_declaration_statement name: (bareword) @name body: (_) (#set! scope "module")) @definition.function
(method_declaration_statement name: (bareword) @name body: (_) (#set! scope "module")) @definition.method
(assignment_expression
  left: (glob (varname) @name) right: (anonymous_subroutine_expression body: (_) @body)
  (#set! scope "module")) @definition.function
(assignment_expression
  left: (glob (_ (block (_ (_ . (string_content) @name .))))) right: (anonymous_subroutine_expression body: (_) @body)
  (#set! scope "module")) @definition.function
(assignment_expression
  left: (glob (varname) @name) right: [(refgen_expression (function) @alias) (glob (varname) @alias)]
  (#set! scope "module")) @definition.function

(variable_declaration "field" variable: (_) @name) @definition.property
(assignment_expression left: (variable_declaration "our" variable: (_) @name)) @definition.variable
(assignment_expression left: (variable_declaration "our" variables: (_) @name)) @definition.variable

; Statements whose arguments the dialect reads

(use_statement) @use
(require_expression) @require
(eval_expression) @eval
(assignment_expression
  left: [(array) @list.name (hash) @list.name (variable_declaration variable: [(array) (hash)] @list.name)]
  right: (_) @list.value
  (#match? @list.name "(^.|::)(ISA|EXPORT|EXPORT_OK|EXPORT_TAGS)$"))
(anonymous_subroutine_expression) @anonymous
(eof_marker) @end

; Calls

(function_call_expression function: (function) @call.name)
(ambiguous_function_call_expression function: (function) @call.name)
(method_call_expression invocant: (_) @call.receiver method: (method) @call.name)
(method_call_expression method: (method (scalar)) @by_name)
(sort_expression callback: (function) @call.name (#set! kind "reference"))
(refgen_expression (function) @call.name (#set! kind "reference"))
(assignment_expression right: (glob (varname) @call.name) (#set! kind "reference"))
(method_call_expression
  invocant: (_) @call.receiver method: (method) @_can arguments: (_ . (string_content) @call.name .)
  (#eq? @_can "can") (#set! kind "reference"))
([(string_literal . (string_content) @quoted .) (interpolated_string_literal . (string_content) @quoted .)]
  (#match? @quoted "^[A-Za-z_]\\w*(::\\w+)*$"))
(substitution_regexp (replacement) @replacement modifiers: (_) @_flags (#match? @_flags "e"))

; A bare word is a call, unless it names a class or is being defined.
(bareword) @bareword
(method_call_expression invocant: (bareword) @read.name)
[(require_expression (bareword) @declared) (_ name: (bareword) @declared)]

; Variables

(assignment_expression
  left: [(scalar) @variable (variable_declaration variable: (scalar) @variable)]
  right: (method_call_expression)? @variable.value)
(variable_declaration variables: (scalar) @variable)
(for_statement variable: (scalar) @variable)
(mandatory_parameter (scalar) @variable)

(comment) @comment

((func1op_call_expression function: "caller") @caller)
