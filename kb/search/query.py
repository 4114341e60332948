"""What a query asks for. It has no syntax: quotes, colons and AND are plain text."""

import re
from dataclasses import dataclass
from itertools import pairwise

from ..errors import InputError
from ..paths import Role
from ..text import STOP_WORDS, is_unspaced, words
from .lexical.terms import stem, terms

MAX_QUERY_CHARS = 100_000
MAX_TERMS = 128
MAX_IDENTIFIERS = 12
MIN_PHRASE_TERMS = 4

_DECLARATION = re.compile(r"(class|def|fn|func|function|sub|struct|interface|trait|enum) +(?=\S*[A-Z_]\S*$)")
_IDENTIFIER = re.compile(r"\w+(?:(?:\.|::|->|[#\\/-])\w+)*")
_LOOKS_LIKE_CODE = re.compile(r"_|\.\w|::|->|[#\\]|[A-Z]")
_ASKS_FOR: dict[Role, str] = {
    "test": "test spec unittest pytest fixture testcase",
    "example": "example sample demo benchmark",
    "prose": "docs documentation readme guide tutorial install license contribute",
    "history": "changelog release",
    "data": "yaml yml toml css html",
}
_KINDS_OF_FILE = {
    "sql": r"\.(sql|ddl|pk[sb])$|(mapper|dao|sqlmap\w*)\.xml$",
    "column schema": r"\.(sql|ddl|dcl)$|schema|migrat",
    "job dataset jcl": r"\.(jcl|prc|proc)$",
    "copybook layout": r"\.(cpy|copy)$",
    "page screen": r"\.(jspf?|tmpl|tt2?|ep|erb|twig|cshtml|vue|bms|blade\.php)$|(templates?|views?)/.*\.(html?|php)$",
    "configured setting": r"\.(properties|ini|conf|cfg)$|(application|context|config|settings)[\w-]*\.(xml|ya?ml)$",
}
"""Words by which a question asks for a kind of file, which seldom holds the word itself."""
# Rare in code, so BM25 would take them for the point of the question.
_FILLER = STOP_WORDS | frozenset(
    """actually also any decides doesn don each every happen happens implemented instead isn just longer more much only
    really s some still t very""".split()  # noqa: SIM905
)
_FILLER_TERMS = frozenset(map(stem, _FILLER - {"implemented"}))
_TASK_VERB = re.compile(
    r"(fix(e[sd])?|add(s|ed)?|use|allow|support|remove|make|avoid|improve|ensure|update|prevent|implement|change)\s+"
    r"(?=\S+\s+\S+\s+\S)",
    re.IGNORECASE,
)
_QUESTION_WORD = re.compile(r"(how|where|what|why|which|when|who|can|does|is)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    is_name: bool
    is_sentence: bool
    """A question in plain words, which vectors understand better than they do keywords or code."""
    is_task: bool
    """It asks for a change, as in "fix the crash on login", so it seldom names the file."""
    terms: tuple[str, ...]
    compounds: tuple[str, ...]
    """Neighbouring words joined, which is how "url map" finds `UrlMap`."""
    phrase: str
    """All its terms in order, if it is long enough for a literal match to mean something."""
    words: tuple[str, ...]
    identifiers: tuple[str, ...]
    """As typed, with their qualifiers: `Flask.run`, `Mojo::URL`, `app.py`."""
    roles: frozenset[Role]
    """The kinds of file that it asks for, which then do not rank lower."""
    asked_paths: str = ""
    """A pattern for the paths of the kind of file that it names, such as SQL or a page. Those rank higher."""


def parse_query(text: str) -> Query:
    if len(text) > MAX_QUERY_CHARS:
        raise InputError(f"the query has {len(text):,} characters; shorten it to {MAX_QUERY_CHARS:,}")
    text = text.encode("utf-8", "replace").decode().strip()
    if not text:
        raise InputError("the query is empty; give a name or a question")
    if declaration := _DECLARATION.match(text):
        text = text[declaration.end() :]
    topic = text[verb.end() :] if (verb := _TASK_VERB.match(text)) else text
    plain = words(topic)
    is_name = len(text.split()) == 1 and not any(map(is_unspaced, plain))
    is_terse = is_name or len(plain) <= 2  # "for loop", "with statement"
    meant = ([word for word in plain if is_terse or word not in _FILLER] or plain)[:MAX_TERMS]
    every = list(dict.fromkeys(terms(topic).split()))
    kept = ([term for term in every if is_terse or term not in _FILLER_TERMS] or every)[:MAX_TERMS]
    compounds = dict.fromkeys(stem(first + second) for first, second in pairwise(meant))
    return Query(
        text,
        is_name,
        is_sentence=bool(_QUESTION_WORD.match(text)),
        is_task=verb is not None,
        terms=tuple(kept),
        compounds=tuple(compound for compound in compounds if compound not in kept),
        phrase=terms(text) if len(every) >= (2 if is_name else MIN_PHRASE_TERMS) else "",
        words=tuple(dict.fromkeys(meant)),
        identifiers=_identifiers(text, is_name),
        roles=frozenset(role for role, cues in _ASKS_FOR.items() if any(stem(cue) in kept for cue in cues.split())),
        asked_paths="|".join(
            paths for cues, paths in _KINDS_OF_FILE.items() if not is_name and {*map(stem, cues.split())} & {*kept}
        ),
    )


def is_surely_code(identifier: str) -> bool:
    """`HTTP` and `Flask` may be mere words; `url_for` and `JsonReader` are not."""
    return not (identifier.replace("-", "").isalnum() and (identifier.isupper() or identifier.istitle()))


def _identifiers(text: str, is_name: bool) -> tuple[str, ...]:
    def is_code(found: re.Match[str]) -> bool:
        opens_sentence = found.start() == 0 and found[0].istitle() and found[0].isalpha()
        is_marked = text[found.end() : found.end() + 1] in ("(", "`")
        return is_name or is_marked or (not opens_sentence and bool(_LOOKS_LIKE_CODE.search(found[0])))

    return tuple(dict.fromkeys(found[0] for found in _IDENTIFIER.finditer(text) if is_code(found)))[:MAX_IDENTIFIERS]
