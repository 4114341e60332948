"""Jupyter notebooks."""

from ..language import Language

LANGUAGES = [Language("notebook", ".ipynb", family="python")]
