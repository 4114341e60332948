"""Reads code and SQL for the rules: calls, strings, annotations and statements."""
