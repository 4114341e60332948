"""A framework is a list of rules, and what tells the files that they apply to."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from ..reading.code import Code
from ..records import Fact

Rule = Callable[[Code], Iterable[Fact]]
PROGRAMS = "python javascript typescript tsx java csharp go ruby php perl"


@dataclass(frozen=True)
class Framework:
    """Several may have one name, each for other files."""

    name: str
    languages: str
    """Empty for all."""
    rules: tuple[Rule, ...]
    markers: tuple[str, ...] = ()
    """A file must hold one of these. This cheap test spares most files the rules."""
    paths: str = ""
    """A regex that its path must hold."""
    unless: str = ""
    """The marker of a framework that looks like it."""

    def applies_to(self, path: str, text: str) -> bool:
        if (self.paths and not self._paths.search(path)) or (self.unless and self.unless in text):
            return False
        return not self.markers or any(map(text.__contains__, self.markers))

    @cached_property
    def _paths(self) -> re.Pattern[str]:
        return re.compile(self.paths)
