"""Measures the map of an application against the running application, and search on questions about applications."""
