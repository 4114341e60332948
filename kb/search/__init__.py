"""Ranked search: words and vectors give signals, and fitted weights add them up."""
