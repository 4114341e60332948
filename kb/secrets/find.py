"""Finds the secrets in a text: values under a telling key, in a telling place, or of a known form."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import cast

from .keys import under_keys
from .values import ARGUMENT, LITERAL, NEARBY, NOT_A_VALUE, Finding, kind_changes, line_before

_LONGEST_WORD = 15
"""In a file of secrets, a longer run of one kind of letter is a secret too."""

_SECRETS_FILE = re.compile(
    r"(?:^|[/._-])(?:secrets?|credentials?)(?:[._-][\w.-]*)?\.(?:ya?ml|json|toml|ini|properties)$"
)


def _argument(number: int, function: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{function})\({ARGUMENT * (number - 1)}\s*{LITERAL}")


_PLACES = {
    # Each rule runs only on a text that holds its word.
    "://": re.compile(r"""://[^\s:/@"']{0,100}:(?P<value>[^\s/"'<>]{1,200})@[\w\[${%]"""),
    "jdbc:oracle": re.compile(r"""jdbc:oracle:\w+:\w+/(?P<value>[^\s@"']{1,200})@"""),
    "@tcp(": re.compile(r"""["`]\w{1,100}:(?P<value>[^\s"`]{1,200})@tcp\("""),
    "connect": _argument(
        3, r"DBI->connect\w*|getConnection|(?:mysqli?|mssql|odbc|db2|sybase)_p?connect|(?:MySQLdb|pymysql)\.connect"
    ),
    "connect ": re.compile(rf"CONNECT (?:[^;\n]{{0,100}}?\s+)?USING {LITERAL}", re.IGNORECASE),
    ".connect(": re.compile(r"""\.connect\(["']\w{1,100}/(?P<value>[^\s"'@/]{1,200})@"""),
    "oci_": _argument(2, "oci_(?:p|new_)?connect"),
    "new ": _argument(3, r"new \\?(?:PDO|mysqli)"),
    "_bind": _argument(3, "ldap_bind"),
    "_login": _argument(3, "ftp_login"),
    "credential": _argument(2, "(?:Network|UsernamePassword|BasicAWS)Credentials?"),
    "passwordauthentication": _argument(2, "PasswordAuthentication"),
    "jwt.": _argument(2, r"jwt\.(?:sign|verify|encode|decode)"),
    "identified": re.compile(rf"IDENTIFIED (?:WITH \w+ )?BY (?!`){LITERAL}", re.IGNORECASE),
    "identified by": re.compile(
        r"(?i:(?:create|alter) user|grant)\b.{1,200}? (?i:identified by) (?P<value>\w+)(?= *;| [A-Z])"
    ),
    'name="': re.compile(r"""value="(?P<value>[^"\n]{1,500})"\s+name="[\w.-]*(?i:password|secret)(?=")"""),
    "move ": re.compile(rf"MOVE +{LITERAL}\s+TO +[\w-]*(?:PASSWORD|PASSWD|PWD)(?![\w-])"),
    "mysql": re.compile(r"""mysql\w* [^\n]{0,200}?(?<= )-p["']?(?P<value>[^\s"']{1,200})"""),
    "sshpass": re.compile(r"""sshpass +-p ?["']?(?P<value>[^\s"']{1,200})"""),
    "curl": re.compile(r"""curl [^\n]{0,200}?(?<= )(?:-u|--user)[ =]?["']?[^\s:]{1,100}:(?P<value>[^\s"']{1,200})"""),
    "sqlplus": re.compile(r"""sqlplus (?:-\w+ )*["']?\w{1,100}/(?P<value>[^\s"'@]{1,200})"""),
    "login(": re.compile(rf"""\.login\({ARGUMENT}\s*{LITERAL}\)"""),
    "auth": re.compile(rf"""(?:\bauth ?= ?|BasicAuth)\({ARGUMENT}\s*{LITERAL}\)"""),
    "authorization": re.compile(
        r"""Authorization["']?[:,=> ]+["']?(?:Bearer|Basic) (?P<value>[\w.~+/=-]{12,})""", re.I
    ),
    "private key": re.compile(r"PRIVATE KEY(?: BLOCK)?-----(?P<value>(?:(?!-----)[\s\S]){40,20000}+)-----END"),
}
_IN_FILES = {
    re.compile(r"pgpass(?:\.conf)?$"): re.compile(r"^(?!#)(?:[^:\n]*:){4}(?P<value>.+)", re.MULTILINE),
    re.compile(r"\.(?:sql|k?sh)$"): re.compile(r"""(?im)^conn(?:ect)? \w{1,100}/(?P<value>[^\s"'@/]{1,200})@"""),
    re.compile(r"htpasswd$"): re.compile(r"^[^:\n]+:(?P<value>.+)", re.MULTILINE),
    re.compile(r"[._]netrc$"): re.compile(r"\bpassword\s+(?P<value>\S+)"),
}
_SECRET_DATA = re.compile(r"^(?:stringD|d)ata:[ ]*\n((?:[ ].*\n?)+)", re.MULTILINE)
_ANY_VALUE = re.compile(
    r"""(?:[:=]|^[ ]*-)[ \t]*["']?(?P<value>[^\s"']{6,4000}+)["']?,?[ \t]*(?:#.*)?$""", re.MULTILINE
)

_WORD_OR_NOT = bytes(ord("w" if re.match(r"[\w-]", chr(code), re.ASCII) else " ") for code in range(256))
_LONG_WORD = re.compile(b"w" * 20 + b"w*")  # a literal is found many times faster than a class of characters
_PREFIXED_TOKEN = re.compile(r"(?!sha\d)(?:[a-z]{2,6}\d?[-_](?:[a-z]{2,8}\d{0,2}[-_]){0,2}|AIza)(?P<body>[\w-]{20,})")
_DIGIT = re.compile(r"\d")
_LINE_PART = re.compile(r"\S(?:.*\S)?")


def find_secrets(path: str, text: str) -> list[Finding]:
    """In order, and with no overlap."""
    lowered = text.encode("ascii", "replace").lower().decode()  # keeps each offset, and is searched faster
    merged: list[Finding] = []
    for each in sorted([*under_keys(path, text, lowered), *_in_places(path, text, lowered), *_known_tokens(text)]):
        if merged and each.start < merged[-1].end:
            merged[-1] = Finding(merged[-1].start, max(each.end, merged[-1].end), merged[-1].name)
        else:
            merged.append(each)
    return [Finding(*line.span(), one.name) for one in merged for line in _LINE_PART.finditer(text, one.start, one.end)]


def _in_places(path: str, text: str, lowered: str) -> Iterator[Finding]:
    rules = [(word, rule) for word, rule in _PLACES.items() if word in lowered]
    for word, rule in rules + [("password", rule) for name, rule in _IN_FILES.items() if name.search(path)]:
        for found in rule.finditer(text):
            if word == "private key" or not NOT_A_VALUE.fullmatch(found["value"]):
                yield Finding(*found.span("value"), word if word in ("private key", "authorization") else "password")
    blocks = [found.span(1) for found in _SECRET_DATA.finditer(text)] if "\nkind: Secret" in f"\n{text}" else []
    for start, end in [(0, len(text))] if _SECRETS_FILE.search(path.lower()) else blocks:
        for found in _ANY_VALUE.finditer(text, start, end):
            value = found["value"]
            if (kind_changes(value) or len(value) > _LONGEST_WORD) and not NOT_A_VALUE.fullmatch(value):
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
            start = run.start() - len(line_before(text, run.start()))
            line = text[start : run.end() + 10 * NEARBY].partition("\n")[0]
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
    return _DIGIT.search(word) is not None and kind_changes(word) >= 3


def _is_random(word: str) -> bool:
    """An identifier in camel case has words, and so longer runs of one kind of character."""
    has_all_kinds = all(any(map(test, word)) for test in (str.isdigit, str.isupper, str.islower))
    return has_all_kinds and 4 * kind_changes(word) >= len(word)
