"""Reduces source text to the names in it: receivers and types."""

import re
from functools import lru_cache

from ...outline import UNKNOWN

LONGEST_CHAIN = 400

_STRING = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""")
_ARGUMENTS = re.compile(r"\([^()]*\)")
_GENERICS = re.compile(r"(?:::)?<[^<>]*>")
_ARROW = re.compile(r"\s*(?:\??->|[?&!]?\.)\s*")
_CHAIN = re.compile(r"(?:\\|::?)?[$@#\w]+(?:\(\))?(?:(?:\.|::|\\)[$@#\w]+[?!]?(?:\(\))?)*")
_QUALIFIERS = re.compile(r"\b(?:const|mut|dyn|impl|struct|class|final|readonly|volatile)\s+|&'\w+\s|^\s*(?::\s|->)")
_OPTIONAL = re.compile(r"\s*\|\s*(?:None|null|undefined)\b|\b(?:None|null)\s*\|")
_WRAPPER = re.compile(
    r"(?:[\w.:]+[.:])?(?:Optional\[|ClassVar\[|Final\[|[Tt]ype\[|(?:Box|Rc|Arc|unique_ptr|shared_ptr)<)(.*)."
)


@lru_cache(maxsize=4096)
def chain(text: str) -> str:
    """`new Pool(4)->get(key)` as `Pool().get()`; `UNKNOWN` for anything but names and calls."""
    if text.isidentifier():
        return text
    if len(text) > LONGEST_CHAIN:
        return UNKNOWN
    if text.startswith("(new ") and ")" in text:
        text = re.sub(r"^\((new [^()]+(?:\([^()]*\))?)\)", r"\1", text)
    text = _ARROW.sub(".", _without(_ARGUMENTS, _STRING.sub('""', text), "\0"))
    text = _without(_GENERICS, text, "").replace("\0", "()").removeprefix("await ").lstrip("&")
    if text.startswith("new "):
        text = text[4:] if "()" in text else f"{text[4:]}()"
    return text if _CHAIN.fullmatch(text) else UNKNOWN


@lru_cache(maxsize=4096)
def type_name(text: str) -> str:
    """`const Pool<T>*` or `"Pool | None"` as `Pool`; empty for arrays, unions and other shapes."""
    if len(text) > LONGEST_CHAIN:
        return ""
    text = _OPTIONAL.sub("", _QUALIFIERS.sub("", text)).strip(" \t\n*&?'\"")
    if wrapped := _WRAPPER.fullmatch(text):
        return type_name(wrapped[1])
    text = re.sub(r"\[[^|]+\]$", "", _without(_GENERICS, text, ""))
    return text if _CHAIN.fullmatch(text) else ""


def _without(innermost: re.Pattern[str], text: str, mark: str) -> str:
    count = 1
    while count:
        text, count = innermost.subn(mark, text)
    return text
