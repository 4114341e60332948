"""The kinds of rule that several frameworks share, each filled in with data."""
