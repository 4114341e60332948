(module name: (_) @name) @definition.module
(class name: (_) @name superclass: (superclass (_) @base)?) @definition.class
(assignment
  left: (constant) @name right: (call receiver: (constant) @_maker)
  (#any-of? @_maker "Struct" "Data") (#set! role "data")) @definition.class
(assignment
  left: (constant) @name right: (call receiver: (constant) @_maker arguments: (argument_list . (_) @base))
  (#eq? @_maker "Class")) @definition.class
(assignment left: (constant) @name right: (call)? @value) @definition.constant
(assignment left: (constant) @name right: [(constant) (scope_resolution)] @alias) @definition.constant

(method name: (_) @name) @definition.function
(singleton_method name: (_) @name (#set! role "static")) @definition.method
(singleton_class body: (_ (method name: (_) @name) @definition.method) (#set! role "static"))

(call
  !receiver method: (identifier) @_attr arguments: (argument_list (simple_symbol) @name)
  (#any-of? @_attr "attr" "attr_reader" "attr_writer" "attr_accessor")) @definition.property
(call
  !receiver method: (identifier) @_define arguments: (argument_list . (simple_symbol) @name)
  (#any-of? @_define "define_method" "define_singleton_method" "alias_method" "scope")) @definition.method
(call
  !receiver method: (identifier) @_define arguments: (argument_list . (simple_symbol) @name . (simple_symbol) @alias)
  (#eq? @_define "alias_method")) @definition.method
(alias name: [(identifier) (simple_symbol)] @name alias: (_) @alias) @definition.method
(assignment
  left: (instance_variable) @name right: (call)? @value (#set! scope "class") (#set! visibility "private")) @definition.property

(call
  !receiver method: (identifier) @_mix arguments: (argument_list [(constant) (scope_resolution)] @base)
  (#any-of? @_mix "include" "extend" "prepend"))

(call !receiver method: (identifier) @_load arguments: (argument_list (_) @import.module .)
  (#any-of? @_load "require" "load" "autoload"))
(call !receiver method: (identifier) @_load arguments: (argument_list . (_) @import.module)
  (#eq? @_load "require_relative") (#set! kind "relative"))

(call !receiver method: (_) @call.name)
(call receiver: (_) @call.receiver method: (_) @call.name)
(super) @call.name
[(assignment left: (call method: (identifier) @setter)) (operator_assignment left: (call method: (identifier) @setter))]
(left_assignment_list (call method: (identifier) @setter))
(pair key: (hash_key_symbol) @word !value)
(call
  !receiver method: (identifier) @call.name arguments: (_ . [(constant) (scope_resolution)] @call.receiver)
  (#eq? @call.name "raise") (#set! name "new"))

; A symbol that names a method
(block_argument (simple_symbol) @call.name (#set! receiver "?") (#set! kind "reference"))
(call
  !receiver method: (identifier) @_taker arguments: (argument_list (simple_symbol) @call.name)
  (#match? @_taker "^((before|after|around)_\\w+|validate|helper_method|rescue_from)$") (#set! kind "reference"))
(pair
  key: [(hash_key_symbol) (simple_symbol)] @_key value: (simple_symbol) @call.name
  (#match? @_key "^:?(if|unless|with|to|(before|after)_\\w+)$") (#set! kind "reference"))
(call
  receiver: (_)? @call.receiver method: (identifier) @_taker arguments: (_ . [(simple_symbol) @call.name (string . (string_content) @call.name .)])
  (#any-of? @_taker "method" "instance_method" "send" "public_send" "__send__" "try" "respond_to?") (#set! kind "reference"))
(call
  !receiver method: (identifier) @_taker arguments: (argument_list (simple_symbol) @call.name)
  (#match? @_taker "^(delegate|def_delegators?)$") (#set! receiver "?") (#set! kind "reference"))
(call method: (identifier) @by_name arguments: (_ . (identifier)) (#any-of? @by_name "send" "public_send"))
(alias alias: (simple_symbol) @call.name (#set! kind "reference"))
(call
  !receiver method: (identifier) @_taker arguments: (argument_list (simple_symbol) @call.name .)
  (#eq? @_taker "alias_method") (#set! kind "reference"))

(instance_variable) @read.name

; A bare word is a call unless it is a variable, which the dialect tells.
(identifier) @word
[(constant) (scope_resolution)] @reference

(method_parameters (identifier) @variable)
(block_parameters (identifier) @variable)
(lambda_parameters (identifier) @variable)
(destructured_parameter (identifier) @variable)
(optional_parameter name: (_) @variable)
(keyword_parameter name: (_) @variable)
(splat_parameter name: (_) @variable)
(hash_splat_parameter name: (_) @variable)
(block_parameter name: (_) @variable)
(exception_variable (identifier) @variable)
(left_assignment_list (identifier) @variable)
(for pattern: (identifier) @variable)
(assignment left: (identifier) @variable)
(assignment left: (identifier) @variable right: [(call) (array) (hash) (string)] @variable.value)
(operator_assignment left: (identifier) @variable)

(comment) @comment

((binary) @entry (#match? @entry "^(__FILE__ == \\$(0|PROGRAM_NAME)|\\$(0|PROGRAM_NAME) == __FILE__)$"))
