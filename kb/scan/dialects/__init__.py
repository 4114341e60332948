"""What a query cannot say about a language. Each module is optional: see docs/languages.md."""
