"""Finds the secrets in a text: values under a telling key, in a telling place, or of a known form."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal, cast

from ..text import words

Strength = Literal["strong", "weak"]
"""Any literal under a strong key, such as `password`, is a secret. Under a weak one, such as `token`, a random one."""

_NEARBY = 300
"""How far a rule looks along a line, which keeps a minified file linear."""

_SECRET_WORD = re.compile(r"pass|pw|secret|token|key|credential|auth|salt")
_KEY_START = re.compile(r"[\w.-]*")
_KEY_END = re.compile(r"[\w.-]{0,40}")
_STRONG_KEY = re.compile(
    r"""(?: pass[ ]?(?:word|wd|phrase)s? | pwd | secrets? | (?:\w[ ]|db|smtp|ftp|require)(?:pass|pw)
          | (?:api|access|secret|private|signing|encryption|auth|app|master|licen[sc]e|account)[ ]?key
          | (?:api|access|auth|secret|bot|bearer|refresh)[ ]?token )$""",
    re.VERBOSE,
)
_WEAK_KEY = re.compile(r"\b(?:pass|pw|token|key|credentials?|auth|salt)$")
_PUBLIC_KEY = re.compile(r"(?:public|publishable|web ?socket|primary|foreign|cache) key$")
_KEY_SUFFIX = re.compile(r"(?: (?:\d+|base|value|hash|prod|production|dev|staging|live|default))+$")

_LITERAL = r"""(?P<quote>\"{3}|'{3}|["'`])(?P<value>(?:\\.|(?!(?P=quote))[^\\\n]){1,4000}+)(?P=quote)"""
_ASSIGNED = re.compile(
    rf"""(?: ["']?[\]}})]?[ \t]*+
             (?: (?::[ \t]*[\w\[\]|.?&' ]{{1,30}}? | \[\d*\] | string | As[ ]String)?[ \t]*(?:[!=]=?=?>?|:=|\?=)
               | : | (?:\|\||//|\?\?)=? | \?: | (?:eq|ne|or)\b )
             \s{{0,80}}+ (?:[(\[]\s{{0,80}}+)?
           | (?:\.equals)?\(\[?
           | [ ]+PIC\w*[ ]+[\w()]+\s+VALUE[ ]+(?:IS[ ]+)?
           | [ \t]+ )
         (?:[bruL@]|rb|br)?{_LITERAL}""",
    re.VERBOSE,
)
_QUOTE_OPERATOR = re.compile(
    r"""["']?[\]}]?[ \t]*=>?[ \t]*(?:qq?|%[qQ])[({\[/|!](?P<value>[^\n)}\]/|!]{1,500})[)}\]/|!]"""
)
_SECOND_ARGUMENT = re.compile(rf"""["'][ \t]*,\s{{0,80}}+(?:default[ ]?=[ ]?)?{_LITERAL}""")
_SETTER = re.compile(r"""(?:define|env|get|set|put|fetch|config|property|setdefault)\w*\( ?["']$""", re.IGNORECASE)
_XML = re.compile(
    r"""(?:>\s{0,80}+(?:<!\[CDATA\[)?|"\s+value="|">\s*<value>|">)(?P<value>[^<>"\n\]]{1,500}?)(?:\s{0,80}+</|\]\]|")"""
)
_DEFAULT = re.compile(r":(?![+?])[-=]?(?P<value>[^}\n]{1,500})\}")
_IN_STRING = re.compile(r"""=(?P<value>[^\s;&"'`<>\\]{1,500})""")
_BARE = re.compile(r"""(?:[ \t]*[=:]|[ ]*\n[ -]*value:)[ \t]*(?P<value>[^\s"'`](?:(?![ \t]+#)[^\n]){0,4000}(?<!\s))""")
_AFTER_SPACE = re.compile(r"""[ \t]+(?P<value>[^\s"'=:]\S{0,500})[ \t]*$""", re.MULTILINE)
_YAML_VALUE = re.compile(rf"""["']?[ ]*\n[ -]*value:[ ]*{_LITERAL}""")
_YAML_BLOCK = re.compile(r":[ ]*[|>][-+]?[ ]*\n(?P<indent>[ ]+)(?P<value>\S.*(?:\n(?P=indent).*)*)(?<!\s)")

_CONFIGURATION = re.compile(
    r"(?:\.(?:properties|ya?ml|ini|cnf|conf|cfg|config|toml|env|tfvars|txt|md|rst|jcl)|(?:^|/)\.env[\w.]*|rc|/?config)"
    r"(?:\.(?:dist|example|sample|local|bak|in|j2|erb|tmpl))?$",
    re.IGNORECASE,
)
_SHELL = re.compile(r"\.(?:sh|bash|ksh|zsh|bat|cmd|mk)$|(?:^|/)(?:Dockerfile[\w.]*|Makefile|crontab|\.\w*profile)$")
_SECRETS_FILE = re.compile(
    r"(?:^|[/._-])(?:secrets?|credentials?)(?:[._-][\w.-]*)?\.(?:ya?ml|json|toml|ini|properties)$"
)
_TRANSLATIONS = re.compile(r"(?:^|/)(?:i18n|l10n|locales?|langs?|translations?)/|messages\w*\.\w+$|\.pot?$", re.I)

_ARGUMENT = r"""\s*(?:"[^"\n]*"|'[^'\n]*'|[^,()"'\n]){1,300}+,"""
_PLACES = {
    # Each rule runs only on a text that holds its word.
    "://": re.compile(r"""://[^\s:/@"']{0,100}:(?P<value>[^\s/"'<>]{1,200})@[\w\[${%]"""),
    "jdbc:oracle": re.compile(r"""jdbc:oracle:\w+:\w+/(?P<value>[^\s@"']{1,200})@"""),
    "connect": re.compile(rf"""(?:DBI->connect\w*|getConnection|mysqli?_p?connect)\({_ARGUMENT * 2}\s*{_LITERAL}"""),
    "new ": re.compile(rf"""new \\?(?:PDO|mysqli)\({_ARGUMENT * 2}\s*{_LITERAL}"""),
    "identified": re.compile(rf"IDENTIFIED (?:WITH \w+ )?BY (?!`){_LITERAL}", re.IGNORECASE),
    "move ": re.compile(rf"MOVE +{_LITERAL}\s+TO +[\w-]*(?:PASSWORD|PASSWD|PWD)(?![\w-])"),
    "mysql": re.compile(r"""mysql\w* [^\n]{0,200}?(?<= )-p["']?(?P<value>[^\s"']{1,200})"""),
    "sshpass": re.compile(r"""sshpass +-p ?["']?(?P<value>[^\s"']{1,200})"""),
    "curl": re.compile(r"""curl [^\n]{0,200}?(?<= )(?:-u|--user)[ =]?["']?[^\s:]{1,100}:(?P<value>[^\s"']{1,200})"""),
    "sqlplus": re.compile(r"""sqlplus (?:-\w+ )*["']?\w{1,100}/(?P<value>[^\s"'@]{1,200})"""),
    "login(": re.compile(rf"""\.login\({_ARGUMENT}\s*{_LITERAL}\)"""),
    "auth": re.compile(rf"""(?:\bauth ?= ?|BasicAuth)\({_ARGUMENT}\s*{_LITERAL}\)"""),
    "authorization": re.compile(
        r"""Authorization["']?[:,=> ]+["']?(?:Bearer|Basic) (?P<value>[\w.~+/=-]{12,})""", re.I
    ),
    "private key": re.compile(r"PRIVATE KEY(?: BLOCK)?-----(?P<value>(?:(?!-----)[\s\S]){40,20000}+)-----END"),
}
_IN_FILES = {
    re.compile(r"pgpass(?:\.conf)?$"): re.compile(r"^(?!#)(?:[^:\n]*:){4}(?P<value>.+)", re.MULTILINE),
    re.compile(r"htpasswd$"): re.compile(r"^[^:\n]+:(?P<value>.+)", re.MULTILINE),
    re.compile(r"[._]netrc$"): re.compile(r"\bpassword\s+(?P<value>\S+)"),
}
_ANY_VALUE = re.compile(
    r"""(?:[:=]|^[ ]*-)[ \t]*["']?(?P<value>[^\s"']{6,4000}+)["']?,?[ \t]*(?:#.*)?$""", re.MULTILINE
)

_WORD_OR_NOT = bytes(ord("w" if re.match(r"[\w-]", chr(code), re.ASCII) else " ") for code in range(256))
_LONG_WORD = re.compile(b"w" * 20 + b"w*")  # a literal is found many times faster than a class of characters
_PREFIXED_TOKEN = re.compile(r"(?!sha\d)(?:[a-z]{2,6}\d?[-_](?:[a-z]{2,8}\d{0,2}[-_]){0,2}|AIza)(?P<body>[\w-]{20,})")
_NOT_A_VALUE = re.compile(
    r"""  (?:none|null|nil|true|false)[,):]*|yes|off|required|optional|string|str|text|undefined|hidden|x+|\W+
        | (?:s[e3]cr[e3]t|passw[o0]rd|pass|t[e3]st|(?:foo|ba[rz])+)\\?                 # the stand-ins of examples
        | [$@%:?]\{?[a-z_]+\}?\\?|\$\d|\$[a-z_]\w*(?:->|::|\[|\{).*|%\w+%|@[\w.]+@   # variables
        | .*(?:\$\{|\$\(|\#\{|\{\{|<%|\[%|%s).*|%\(\w+\)s|[a-z_]+[\W_]\$[a-z_]+       # interpolation
        | ["'][ ]?[.+,].*                                                             # between two joined strings
        | <.*>|\[.*\]|\{.*\}|\(.*\)|[*&][a-z_]+|![a-z]+(?:[ ].*)?                     # lists, YAML's aliases and tags
        | [\^~]\d+(?:\.\d+)*|\d+\.\d+\.\d+                                            # versions of a package
        | (?:\w+:/|~|\.{0,2})/[a-z0-9_./-]*                                           # paths""",
    re.VERBOSE | re.IGNORECASE,
)
_VARIABLE_NAME = re.compile(r"\$?[A-Z]+(?:_[A-Z0-9]+)+|[a-z_]+(?:\.[a-zA-Z_]+)+(?:[(\[].*)?|[a-z_]+\(.*\)")
_SENTENCE = re.compile(r"^[^\Wa-z_]\D* |[ ].*[.:?!]\s*$|^\s|\s$|[,=] ")
_DIGIT = re.compile(r"\d")
_KIND_CHANGE = re.compile(r"(?<=[a-z])[A-Z]|(?<=[A-Za-z])\d|(?<=\d)[A-Za-z]")
_LINE_PART = re.compile(r"\S(?:.*\S)?")


@dataclass(frozen=True, slots=True, order=True)
class Finding:
    """A secret's value, as offsets into the text. One that spans lines is a finding for each line."""

    start: int
    end: int
    name: str
    """Its key, or else the kind of secret that it is."""


def find_secrets(path: str, text: str) -> list[Finding]:
    """In order, and with no overlap."""
    lowered = text.encode("ascii", "replace").lower().decode()  # keeps each offset, and is searched faster
    merged: list[Finding] = []
    for each in sorted([*_under_keys(path, text, lowered), *_in_places(path, text, lowered), *_known_tokens(text)]):
        if merged and each.start < merged[-1].end:
            merged[-1] = Finding(merged[-1].start, max(each.end, merged[-1].end), merged[-1].name)
        else:
            merged.append(each)
    return [Finding(*line.span(), one.name) for one in merged for line in _LINE_PART.finditer(text, one.start, one.end)]


def _under_keys(path: str, text: str, lowered: str) -> Iterator[Finding]:
    is_translation = bool(_TRANSLATIONS.search(path))
    position = 0
    while word := _SECRET_WORD.search(lowered, position):
        start = word.start() - len(_matched(_KEY_START, text[max(word.start() - 80, 0) : word.start()][::-1]))
        key = (text[start : word.end()] + _matched(_KEY_END, text, word.end())).removesuffix(".equals")
        position = start + len(key)
        if not (strength := _strength(key)):
            continue
        before = _line_before(text, start)
        for rule in _rules_after(path, before, key):
            found = rule.match(text, position)
            if found and _is_secret(found["value"], key, "weak" if is_translation else strength):
                yield Finding(*found.span("value"), key.lstrip("-."))
                position = found.end()
                break


@lru_cache(4096)
def _strength(key: str) -> Strength | None:
    spaced = _KEY_SUFFIX.sub("", " ".join(words(key)))
    if _PUBLIC_KEY.search(spaced):
        return None
    return "strong" if _STRONG_KEY.search(spaced) else "weak" if _WEAK_KEY.search(spaced) else None


def _rules_after(path: str, before: str, key: str) -> Iterator[re.Pattern[str]]:
    """The ways in which a value may follow a key, given what stands before the key on its line."""
    is_in_string = bool(before.count('"') % 2 or before.count("'") % 2)
    if before.endswith("${"):
        yield _DEFAULT
        return
    if not before.endswith(('? "', "? '", "?'", '?"')):  # the first arm of a conditional is no key
        yield from (_ASSIGNED, _QUOTE_OPERATOR)
    if _SETTER.search(before[-40:]):
        yield _SECOND_ARGUMENT
    if "<" in before and not before.endswith(("/", 'class="', 'type="')):
        yield _XML
    if is_in_string or key.startswith("-") or before.endswith((";", "?", "&")) or _SHELL.search(path):
        yield _IN_STRING
    elif _CONFIGURATION.search(path):
        yield from (_YAML_BLOCK, _YAML_VALUE)
        yield _BARE if before.strip(" \t#;-") in ("", "export", "name:") else _IN_STRING
    if before == "ENV " or (path.endswith((".conf", ".properties")) and not before.strip()):
        yield _AFTER_SPACE


def _is_secret(value: str, key: str, strength: Strength) -> bool:
    if len(value) < 3 or _NOT_A_VALUE.fullmatch(value) or _VARIABLE_NAME.fullmatch(value):
        return False
    if strength == "weak":
        return len(value) >= 8 and " " not in value and _kind_changes(value) >= 3 and any(map(str.isdigit, value))
    names_the_key = "".join(words(value)) in "".join(words(key)) or re.fullmatch(
        r"[a-z]+(?:_[a-z]+)*_password\d?", value
    )
    is_prose = _SENTENCE.search(value) or (" " in value and _SECRET_WORD.search(value.lower()))
    return not names_the_key and not is_prose


def _in_places(path: str, text: str, lowered: str) -> Iterator[Finding]:
    rules = [(word, rule) for word, rule in _PLACES.items() if word in lowered]
    for word, rule in rules + [("password", rule) for name, rule in _IN_FILES.items() if name.search(path)]:
        for found in rule.finditer(text):
            if word == "private key" or not _NOT_A_VALUE.fullmatch(found["value"]):
                yield Finding(*found.span("value"), word if word in ("private key", "authorization") else "password")
    if _SECRETS_FILE.search(path.lower()):
        for found in _ANY_VALUE.finditer(text):
            if _kind_changes(found["value"]) and not _NOT_A_VALUE.fullmatch(found["value"]):
                yield Finding(*found.span("value"), "secret")


def _known_tokens(text: str) -> Iterator[Finding]:
    """Every known token holds a long random word, so most files never load the rules."""
    searched = 0
    for run in _LONG_WORD.finditer(text.encode("ascii", "replace").translate(_WORD_OR_NOT)):
        word = text[run.start() : run.end()]
        if not word.startswith(("AKIA", "ASIA")) and not _may_be_random(word):
            continue
        prefixed = _PREFIXED_TOKEN.fullmatch(word)
        if prefixed and _is_random(prefixed["body"]):  # most services mark their tokens so, new ones too
            yield Finding(*run.span(), "token")
        if run.end() > searched:
            start = run.start() - len(_line_before(text, run.start()))
            line = text[start : run.end() + 10 * _NEARBY].partition("\n")[0]
            searched = start + len(line)
            for kind, rule in _token_rules():
                for found in rule.finditer(line):
                    # A rule's group is either the token within its surroundings, or only its prefix.
                    group = 1 if rule.groups and len(found[1] or "") >= 20 else 0
                    yield Finding(start + found.start(group), start + found.end(group), kind)


@cache
def _token_rules() -> list[tuple[str, re.Pattern[str]]]:
    """Only the patterns are used. The library can also try a token against its service, which we never ask."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class  # takes 0.3 s
    from detect_secrets.plugins.base import RegexBasedDetector

    # Azure's rule takes any base64 of a certain length. The other two have rules above that find the exact value.
    left_out = ("Azure Storage Account access key", "Basic Auth Credentials", "Private Key")
    detectors = [kind() for name, kind in get_mapping_from_secret_type_to_class().items() if name not in left_out]
    return [
        (detector.secret_type, rule)
        for detector in detectors
        if isinstance(detector, RegexBasedDetector)
        for rule in cast(Iterable[re.Pattern[str]], detector.denylist)  # pyright: ignore[reportUnknownMemberType]
    ]


def _may_be_random(word: str) -> bool:
    return _DIGIT.search(word) is not None and _kind_changes(word) >= 3


def _is_random(word: str) -> bool:
    """An identifier in camel case has words, and so longer runs of one kind of character."""
    has_all_kinds = all(any(map(test, word)) for test in (str.isdigit, str.isupper, str.islower))
    return has_all_kinds and 4 * _kind_changes(word) >= len(word)


def _kind_changes(value: str) -> int:
    return len(_KIND_CHANGE.findall(value))


def _line_before(text: str, position: int) -> str:
    return text[max(position - _NEARBY, 0) : position].rpartition("\n")[2]


def _matched(rule: re.Pattern[str], text: str, position: int = 0) -> str:
    found = rule.match(text, position)
    return found[0] if found else ""
