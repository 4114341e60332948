"""Holds `callers`, `unused` and `impact` against the calls that really run under a library's own tests."""
