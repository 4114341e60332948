"""Joins the facts of all files into entry points, tables, settings and traces."""
