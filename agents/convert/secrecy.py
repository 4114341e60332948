"""Keeps the values of a project's secrets out of reports and requests, since the code that ran had the real ones."""

import json
import re
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar, cast

from ...kb import Snapshot
from ...kb.records import SECRET_PLACEHOLDER

FRAGMENT = 6
"""A varied or shrunk case may hold a piece of a value. Pieces of this many characters are masked too."""
IDENTIFIERS = ("source", "target", "path", "function", "id", "status", "counts", "never_ran", "by_origin", "requests")
"""Fields that programs read. They hold no values, though a password may be a word such as `test`."""

Value = TypeVar("Value")


class Secrets:
    def __init__(self, masked: Snapshot) -> None:
        texts = "\n".join(map(masked.text, sorted({secret.path for secret in masked.secrets()})))
        names = "\n".join(masked.files).casefold()
        values = ((masked.reveal(each), each) for each in SECRET_PLACEHOLDER.findall(texts))
        # Masking a word that the project is named by, or that stands in plain sight, would only give it away.
        self._placeholders = {value: each for value, each in values if value != each and value.casefold() not in names}
        public = f"{names}\n{texts.casefold()}"
        self._pieces: dict[str, str] = {}
        for value, placeholder in self._placeholders.items():
            for form in {value, json.dumps(value)[1:-1], json.dumps(value.encode().decode("latin-1"))[1:-1]}:
                pieces = (form[at : at + FRAGMENT].casefold() for at in range(len(form) - FRAGMENT + 1))
                self._pieces.update((piece, placeholder) for piece in pieces if piece not in public)
        whole = map(re.escape, sorted(self._placeholders, key=len, reverse=True))
        self._whole = re.compile(rf"(?<!\w)(?:{'|'.join(whole)})(?!\w)")

    def are_in(self, text: str) -> bool:
        return any(value in text for value in self._placeholders)

    def conceal(self, text: str) -> str:
        if not self._placeholders:
            return text
        text = self._whole.sub(lambda found: self._placeholders[found[0]], text)
        kept: list[str] = []
        end = -1
        for at, character in enumerate(text):
            if placeholder := self._pieces.get(text[at : at + FRAGMENT].casefold()):
                kept += [placeholder] * (at > end)
                end = at + FRAGMENT
            elif at >= end:
                kept.append(character)
        return "".join(kept)

    def concealed(self, report: Value) -> Value:
        """A copy of a dataclass, with every text in it masked."""
        return self._copy(report) if self._placeholders else report

    def _copy(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.conceal(value)
        if isinstance(value, dict):
            return {self._copy(key): self._copy(item) for key, item in cast("dict[Any, Any]", value).items()}
        if isinstance(value, (list, tuple)):
            return tuple(map(self._copy, cast("list[Any]", value)))
        if is_dataclass(value) and not isinstance(value, type):
            names = (each.name for each in fields(value) if each.name not in IDENTIFIERS)
            return replace(value, **{name: self._copy(getattr(value, name)) for name in names})
        return value
