"""Replaces a file's secrets by placeholders, which conversion can turn back into the values."""

import os
import re

from ..files.patterns import typed_patterns
from ..records import Secret, text_hash
from ..settings import SecretSettings
from ..text import Lines
from .find import find_secrets
from .values import Finding

# Quotes, escapes and braces stay in sight, so that a model can write them as its language needs.
_HIDDEN = re.compile(r"""\\.|([^\\"'`{}]+)""")
_RECOGNISABLE = 8
"""So many characters of a value are not met by chance."""


class MaskedFile:
    def __init__(self, path: str, original: str, settings: SecretSettings) -> None:
        rules = (rule.partition(":") for rule in settings.allow)
        allowed = {name for glob, _, name in rules if typed_patterns([glob]).covers(path)}
        found = [each for each in find_secrets(path, original) if not allowed & {"", each.name}]
        lines = Lines(original if found else "")
        self.secrets = [Secret(path, lines.number_at(each.start), each.name) for each in found]
        self.values: dict[str, str] = {}
        """What each placeholder stands for. Its name comes from its place, and tells nothing of the value."""
        self._spans: list[tuple[int, int, str]] = []
        for each in found:
            self._add(path, original, each)
        self.text = self._replaced(original)
        self._original = original if found else ""

    def conceal(self, text: str, *, only_distinctive: bool = False, only_whole: bool = False) -> str:
        """Masks the values in a text made from the file's, such as a signature, even where one is cut short."""
        for placeholder, value in sorted(self.values.items(), key=lambda item: -len(item[1])):
            if len(value) >= _RECOGNISABLE and not value.isalpha():
                text = text.replace(value, placeholder) if only_whole else _replace_openings(text, value, placeholder)
            elif not only_distinctive and value in text:
                text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", placeholder, text)
        return text

    def byte_shifts(self) -> list[tuple[int, int]]:
        """For each placeholder: the byte of the original at which it ends, and how far all that follows has moved."""
        shifts: list[tuple[int, int]] = []
        position = offset = shift = 0
        for start, end, placeholder in self._spans:
            offset += len(self._original[position:end].encode())
            shift += len(placeholder) - len(self._original[start:end].encode())
            position = end
            shifts.append((offset, shift))
        return shifts

    def _add(self, path: str, original: str, found: Finding) -> None:
        for part in _HIDDEN.finditer(original, found.start, found.end):
            if part[1]:
                placeholder = f"REDACTED_{text_hash(f'{path} {len(self.values)}')[:8]}"
                self.values[placeholder] = part[1]
                self._spans.append((*part.span(), placeholder))

    def _replaced(self, original: str) -> str:
        parts, position = list[str](), 0
        for start, end, placeholder in self._spans:
            parts += [original[position:start], placeholder]
            position = end
        return "".join([*parts, original[position:]])


def _replace_openings(text: str, value: str, placeholder: str) -> str:
    first, *rest = text.split(value[:_RECOGNISABLE])
    tail = value[_RECOGNISABLE:]
    after = (part.removeprefix(os.path.commonprefix([part, tail])) for part in rest)  # noqa: RUF071 (not paths)
    return placeholder.join([first, *after])
