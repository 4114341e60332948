"""Runs the converted code, and has the model mend what fails."""
