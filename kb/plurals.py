"""A number with its noun, for people and models alike."""

_IRREGULAR = {"class": "classes", "property": "properties"}


def plural(noun: str) -> str:
    return _IRREGULAR.get(noun, f"{noun}s")


def counted(number: int, noun: str, several: str = "") -> str:
    return f"{number} {noun if number == 1 else several or plural(noun)}"
