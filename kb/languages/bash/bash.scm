(function_definition name: (word) @name (#set! scope "global")) @definition.function

(program (variable_assignment name: (variable_name) @name) @definition.variable)
(program (declaration_command (variable_assignment name: (variable_name) @name)) @definition.variable)

(command
  name: (command_name) @_source . argument: (_) @import.module (#any-of? @_source "source" ".") (#set! name "*"))
(command
  name: (command_name) @_load . argument: (_) @import.module (#eq? @_load "load") (#set! name "*") (#set! kind "load"))
(command name: (command_name) @import.module (#match? @import.module "/") (#set! kind "run"))
(command
  name: (command_name) @_shell . argument: (_) @import.module (#any-of? @_shell "bash" "sh" "exec") (#set! kind "run"))

(command name: (command_name (word) @call.name))
(command name: (command_name) @_runs . argument: (word) @call.name (#any-of? @_runs "trap" "run" "time"))

(command name: (command_name) @_runs . argument: [(string) (raw_string)] @handler (#any-of? @_runs "trap" "eval"))
(command argument: (word) @_flag . argument: [(string) (raw_string)] @handler (#eq? @_flag "-c"))
[(command name: (_) argument: (word) @word) (variable_assignment value: (word) @word)]
(command argument: (word) @_flag . argument: (word) @call.name (#eq? @_flag "-F") (#set! kind "reference"))
(declaration_command (word) @_flag (variable_name) @call.name (#eq? @_flag "-f") (#set! kind "reference"))

[(simple_expansion (variable_name) @read.name) (expansion (variable_name) @read.name) (subscript name: (_) @read.name)]
[(binary_expression (variable_name) @read.name) (arithmetic_expansion (variable_name) @read.name)]
(declaration_command "local" [(variable_name) @variable (variable_assignment name: (_) @variable)])

(variable_assignment) @assignment
(comment) @comment

((command name: (command_name) @dynamic) (#match? @dynamic "^(eval$|\"?[\\w:-]+[$])"))
(program (command name: (command_name) @entry (#eq? @entry "main")))
