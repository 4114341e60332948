"""The kind of scanner that runs a query over a tree-sitter syntax tree."""
