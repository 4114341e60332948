"""Reads values as Perl does, for the places where the original relied on that."""

import math
import re

_NUMBER = re.compile(r"\s*([-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf|nan))", re.ASCII | re.IGNORECASE)


def is_true(value: object) -> bool:
    """`"0"` is false, and every container is true, even an empty one."""
    if isinstance(value, str | bytes):
        return to_str(value) not in ("", "0")
    return isinstance(value, list | tuple | dict) or bool(value)


def to_str(value: object) -> str:
    """`None` and `False` are empty, a float has up to 15 digits, and each byte is one character."""
    if value is None or isinstance(value, bool):
        return "1" if value else ""
    if isinstance(value, float):
        return "NaN" if math.isnan(value) else f"{value or 0:.15g}".replace("inf", "Inf")
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def to_number(value: object) -> int | float:
    """The number that a string starts with, or else 0."""
    if isinstance(value, int | float):
        return +value
    found = _NUMBER.match(to_str(value))
    digits = found[1] if found else "0"
    return int(digits) if digits.lstrip("+-").isdigit() else float(digits)


def split(pattern: str | re.Pattern[str], text: str, limit: int = 0) -> list[str]:
    """At most `limit` fields, if that is positive. If it is 0, empty fields at the end are dropped."""
    fields: list[str] = []
    start = splits = 0
    for found in re.finditer(pattern, text):
        if splits + 1 == limit:
            break
        if found.end() > start:  # an empty match makes no empty field
            fields += [text[start : found.start()], *found.groups()]
            start, splits = found.end(), splits + 1
    fields += [text[start:]] if text else []
    while not limit and fields and not fields[-1]:
        fields.pop()
    return fields
