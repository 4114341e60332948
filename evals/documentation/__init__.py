"""Scores a documentation run: `python -m codeken.evals.documentation PROJECT`."""
