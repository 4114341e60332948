"""The conventions by which frameworks spell names and addresses."""

import re

_IRREGULAR = {"person": "people", "child": "children", "man": "men", "woman": "women", "datum": "data"}
_UNCOUNTABLE = ("equipment", "information", "money", "news", "series", "species", "staff", "data", "media", "feedback")
_PLURALS = (("(quiz)$", r"\1zes"), ("sis$", "ses"), ("([^aeiou])y$", r"\1ies"), ("(x|ch|ss|sh|us|alias)$", r"\1es"))
_SINGULARS = (("zzes$", "z"), ("([^aeiou])ies$", r"\1y"), ("(x|ch|ss|sh|tus|alias)es$", r"\1"), ("(?<![su])s$", ""))
_GROUP = re.compile(r"(?<!\\)\((?:\?P?<(\w+)>)?(?:\\.|\[[^\]]*\]|[^()\\\[]|\([^()]*\))*+\)")


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def snake(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def camel(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in name.split("_"))


def folded(name: str) -> str:
    """The same for `order_item`, `order-item` and `OrderItem`."""
    return name.lower().replace("_", "").replace("-", "")


def plural(name: str) -> str:
    head, underscore, word = name.rpartition("_")
    if word in _UNCOUNTABLE or word in _IRREGULAR:
        return head + underscore + _IRREGULAR.get(word, word)
    return _inflected(name, _PLURALS) or (name if name.endswith("s") else name + "s")


def singular(name: str) -> str:
    head, underscore, word = name.rpartition("_")
    irregular = next((one for one, many in _IRREGULAR.items() if many == word), None)
    if word in _UNCOUNTABLE or irregular:
        return head + underscore + (irregular or word)
    return _inflected(name, _SINGULARS) or name


def address(*parts: str) -> str:
    """Prefixes and a pattern with one slash between each two. Only the last says whether a slash ends it."""
    parts = tuple(filter(None, parts))
    joined = "/" + "/".join(filter(None, (part.strip("/") for part in parts)))
    return joined + "/" if parts and parts[-1].endswith("/") and joined != "/" else joined


def readable_regex(pattern: str) -> str:
    """A route's regex as Django shows one: `^a/(?P<id>\\d+)$` is `a/<id>`."""
    named = _GROUP.sub(lambda group: group[0] if group[0].startswith("(?:") else f"<{group[1] or 'var'}>", pattern)
    return re.sub(r"\\(\W)", r"\1", re.sub(r"^\^|^\\A|(?<=/)\?(?=\$?$)|\$$|\\[zZ]$", "", named))


def _inflected(name: str, rules: tuple[tuple[str, str], ...]) -> str:
    return next((re.sub(ending, changed, name) for ending, changed in rules if re.search(ending, name)), "")
