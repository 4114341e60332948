"""Converts a project to another language, unit by unit, and keeps the evidence for each."""
