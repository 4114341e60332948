"""How long jobs tell their caller where they stand."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, how much of it is done, and how much there is in all."""


def silent(stage: str, done: int, total: int) -> None:
    """The default: tell nobody."""
