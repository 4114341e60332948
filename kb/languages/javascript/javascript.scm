; JavaScript alone; the rest is in ecmascript.scm.

(class_heritage [(identifier) (member_expression) (call_expression)] @base)

(field_definition
  property: (_) @name value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]
) @definition.method
(field_definition property: (_) @name value: (_)? @value) @definition.property
(field_definition value: (object) @object)

(formal_parameters (identifier) @variable)
