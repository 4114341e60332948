"""Settings that a regex finds in code, and the keys of files of settings. No rule here keeps a value."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ..reading.code import Code
from ..reading.expressions import Expr
from ..records import Fact, SettingUse, hole

KEY = r"""["']([\w.:/-]+)["']"""
"""A quoted name, as a group."""
_ASSIGNED = re.compile(r"""["']?[\]}]?\s*(?:=(?![=~>])|\|\|=|//=)""")
_DEEPEST_KEY = 6


@dataclass(frozen=True)
class Settings:
    """The name is the first group that matched. Followed by `=`, it is set and not read."""

    kind: Literal["environment", "config"]
    pattern: str
    defines: bool = False
    certain: bool = True

    def __call__(self, code: Code) -> Iterator[Fact]:
        for _, match in code.matches(self.pattern):
            group = next((i for i, found in enumerate(match.groups(), 1) if found), None)
            if group is not None:
                defines = self.defines or _ASSIGNED.match(code.text, match.end(group)) is not None
                yield SettingUse(code.line_at(match.start(group)), match[group], self.kind, defines, self.certain)


@dataclass(frozen=True)
class CalledSettings:
    """Calls whose first argument is a setting's name, or a constant that holds it. The fields are regexes."""

    kind: Literal["environment", "config"]
    reads: str
    sets: str = "(?!)"

    def __call__(self, code: Code) -> Iterator[Fact]:
        for call in code.calls(f"{self.reads}|{self.sets}"):
            if call.args and (name := code.string(call.args[0])) not in ("", hole()):
                yield SettingUse(call.args[0].line, name, self.kind, re.fullmatch(self.sets, call.name) is not None)


def nested_keys(code: Code, separator: str = ".") -> Iterator[Fact]:
    """The keys of a YAML or JSON file, with a separator between their levels."""
    import yaml

    seen: set[object] = set()

    def keys(node: object, above: tuple[str, ...]) -> Iterator[Fact]:
        if isinstance(node, yaml.MappingNode) and node not in seen and len(above) < _DEEPEST_KEY:
            seen.add(node)  # aliases could repeat it without end
            for key, value in node.value:
                if isinstance(key.value, str) and re.fullmatch(r"[\w.-]+", key.value):
                    is_leaf = not isinstance(value, yaml.MappingNode)
                    yield SettingUse(
                        key.start_mark.line + 1, separator.join((*above, key.value)), "config", True, is_leaf
                    )
                    yield from keys(value, (*above, key.value))

    # Templating, Maven's @filters@ and JSON's comments are no YAML.
    text = re.sub(r"(?m)<%.*?%>|(?<=: )@.*|^\s*//.*", lambda found: "\n" * found[0].count("\n"), code.text)
    for document in yaml.compose_all(text.replace("\t", " "), yaml.SafeLoader):  # pyright: ignore[reportUnknownMemberType, reportUnknownVariableType]
        yield from keys(document, ())  # pyright: ignore[reportUnknownArgumentType]


def array_keys(array: Expr, above: tuple[str, ...]) -> Iterator[Fact]:
    for pair in array.items if len(above) < _DEEPEST_KEY else ():
        if pair.kind == "pair" and pair.name:
            is_leaf = not any(item.kind == "pair" for item in pair.items[0].each())
            yield SettingUse(pair.line, ".".join((*above, pair.name)), "config", True, is_leaf)
            yield from () if is_leaf else array_keys(pair.items[0], (*above, pair.name))
