"""One module for each language, with a subclass of `Resolver` that knows its rules."""
