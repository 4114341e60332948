"""Secrets that stand after a telling key, such as `password`, in code, settings or prose."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Literal

from ..text import words
from .values import ARGUMENT, LITERAL, NOT_A_VALUE, Finding, kind_changes, line_before

Strength = Literal["strong", "weak"]
"""Any literal under a strong key, such as `password`, is a secret. Under a weak one, such as `token`, a random one."""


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

# An assignment, a comparison or a setter, with a type if the language has one.
_ASSIGNED = re.compile(
    rf"""(?: ["']?[\]}})]?[ \t]*+
             (?: (?::[ \t]*[\w\[\]|.?&' ]{{1,30}}? | \[\d*\] | string | As[ ]String)?[ \t]*(?:[!=]=?=?>?|:=|\?=)
               | : | (?:\|\||//|\?\?)=? | \?: | (?:eq|ne|or)\b )
             [\s\\]{{0,80}}+ (?:[(\[]\s{{0,80}}+ | ConvertTo-SecureString[ ](?:-String[ ])?)?
           | [ ]\{{[ ]?get;[\w; ]{{0,20}}\}}[ ]?=[ ]?
           | (?:\.equals)?\(\[?
           | [ ]+PIC\w*[ ]+[\w()]+\s+VALUE[ ]+(?:IS[ ]+)?
           | [ \t]+ )
         (?:[bruL@]|rb|br)?{LITERAL}""",
    re.VERBOSE,
)
# password = env.PASSWORD || "…"
_FALLBACK = re.compile(rf"""["']?[ \t]*(?::|=>?)[ \t]*[^\s,;|?]{{1,80}}+ ?(?:\|\||\?[?:]|// ?(?=')|or\b) ?{LITERAL}""")
# "--password", help="…", default="…"
_DEFAULT_OPTION = re.compile(rf"""["'](?:,| ?\{{)[^(){{}}]{{0,200}}?\bdefault ?[=:] ?{LITERAL}""")
# The next part of a long literal.
_JOINED_LITERAL = re.compile(rf"[ \t]*(?:[+.]\s{{0,80}}+|\\?\n[ \t]{{1,80}}+(?:[+.] ?)?){LITERAL}(?! ?[:=])")
_EARLIER_NAMES = re.compile(r"\s*(?:(?:my|our|local|var|const|let) ?)?[(\[]?((?:[$\w.]+, ?)*)\$?")
# q{…} in Perl and %q[…] in Ruby
_QUOTE_OPERATOR = re.compile(
    r"""["']?[\]}]?[ \t]*=>?[ \t]*(?:qq?|%[qQ])[({\[/|!](?P<value>[^\n)}\]/|!]{1,500})[)}\]/|!]"""
)
_SECOND_ARGUMENT = re.compile(rf"""["']?[ \t]*,\s{{0,80}}+(?:default[ ]?=[ ]?)?{LITERAL}""")
_SETTER = re.compile(r"""(?:define|env|get|set|put|fetch|config|property)\w*(?:\( ?["']|[( ]:)$""", re.IGNORECASE)
_XML = re.compile(
    r"""(?:>\s{0,80}+(?:<!\[CDATA\[)?|"\s+value="|">\s*<value>|">)(?P<value>[^<>"\n\]]{1,500}?)(?:\s{0,80}+</|\]\]|")"""
)
# <param-name>password</param-name> <param-value>…
_XML_NEIGHBOUR = re.compile(
    r"</(?:[\w-]*name|key)>\s*+(?:<[\w-]*type>[^<]*+</[\w-]+>\s*+)?<(?:[\w-]*value|string)>\s*+(?P<value>[^<\n]{1,500})"
)
# ${PASSWORD:-…}
_DEFAULT = re.compile(r":(?![+?])[-=]?(?P<value>[^}\n]{1,500})\}")
# password=…, in a connection string or a command
_IN_STRING = re.compile(r"""=(?P<value>[^\s;&"'`<>\\]{1,500})""")
# The rest of a line of settings.
_BARE = re.compile(
    r"""(?:["']?[ \t]*[=:](?!=)|[ ]*\n[ -]*value:)[ \t]*+(?:&\w+[ ]+)?
        (?P<value>[^\s"'`](?:\\\n|(?![ \t]+\#)[^\n]){0,4000}(?<!\s))""",
    re.VERBOSE,
)
# {user: shop, password: …}
_IN_BRACES = re.compile(r""": +(?P<value>[^\s"',}]{1,500}) *[,}]""")
_ON_NEXT_LINE = re.compile(r""":[ ]*\n[ ]+(?P<value>[^\s"'#-]\S{0,500})(?<!:)[ ]*$""", re.MULTILINE)
# The password is …
_IN_PROSE = re.compile(r"""(?: is:?| ?[:=]) ?[`"'*]*+(?P<value>[^\s`"'*(]{8,200}?)[`"'*]*[.,;)]?(?!\S)""")
_PROSE_BEFORE = re.compile(r"(?:^|\s)(?:#|//|/?\*|--|<!--|REM)\s|\"{3}|'{3}|\b[Tt]he (?:\w+ ){0,2}$")
_AFTER_SPACE = re.compile(r"""[ \t]+(?P<value>[^\s"'=:]\S{0,500})[ \t]*$""", re.MULTILINE)
_AFTER_OPTION = re.compile(r"""[ ]+(?P<value>[^\s"'=:\\-][^\s"';]{0,500})""")
_YAML_VALUE = re.compile(rf"""["']?[ ]*\n[ -]*value:[ ]*{LITERAL}""")
_YAML_BLOCK = re.compile(r":[ ]*[|>][-+]?[ ]*\n(?P<indent>[ ]+)(?P<value>\S.*(?:\n(?P=indent).*)*)(?<!\s)")

_CONFIGURATION = re.compile(
    r"(?:\.(?:properties|ya?ml|ini|cnf|conf|cfg|config|toml|env|tfvars|txt|md|rst|jcl)|(?:^|/)\.env[\w.]*|rc|/?config)"
    r"(?:\.(?:dist|example|sample|local|bak|in|j2|erb|tmpl))?$",
    re.IGNORECASE,
)
_SHELL = re.compile(r"\.(?:sh|bash|ksh|zsh|bat|cmd|mk)$|(?:^|/)(?:Dockerfile[\w.]*|Makefile|crontab|\.\w*profile)$")
_SHELL_OPENING = re.compile(r"#!.{0,40}\b(?:ba|k|z|da)?sh\b")
_TRANSLATIONS = re.compile(r"(?:^|/)(?:i18n|l10n|locales?|langs?|translations?)/|messages\w*\.\w+$|\.pot?$", re.I)

_VARIABLE_NAME = re.compile(r"\$?[A-Z]+(?:_[A-Z0-9]+)+|[a-z_]+(?:\.[a-zA-Z_]+)+(?:[(\[].*)?|[a-z_]+\(.*\)")
_SENTENCE = re.compile(r"^[^\Wa-z_]\D* |[ ].*[.:?!]\s*$|^\s|\s$|[,=] ")


def under_keys(path: str, text: str, lowered: str) -> Iterator[Finding]:
    is_translation = bool(_TRANSLATIONS.search(path))
    is_shell = bool(_SHELL.search(path) or _SHELL_OPENING.match(text))
    position = 0
    while word := _SECRET_WORD.search(lowered, position):
        start = word.start() - len(_matched(_KEY_START, text[max(word.start() - 80, 0) : word.start()][::-1]))
        key = (text[start : word.end()] + _matched(_KEY_END, text, word.end())).removesuffix(".equals")
        position = start + len(key)
        if not (strength := _strength(key)):
            continue
        before = line_before(text, start)
        for rule in _rules_after(path, before, key, is_shell):
            found, is_doubtful = rule.match(text, position), is_translation or rule is _IN_PROSE
            if found and _is_secret(found["value"], key, "weak" if is_doubtful else strength):
                while found:
                    yield Finding(*found.span("value"), key.lstrip("-."))
                    position = found.end()
                    found = _JOINED_LITERAL.match(text, position) if rule is _ASSIGNED else None
                break


@lru_cache(4096)
def _strength(key: str) -> Strength | None:
    spaced = _KEY_SUFFIX.sub("", " ".join(words(key)))
    if _PUBLIC_KEY.search(spaced):
        return None
    return "strong" if _STRONG_KEY.search(spaced) else "weak" if _WEAK_KEY.search(spaced) else None


def _rules_after(path: str, before: str, key: str, is_shell: bool) -> Iterator[re.Pattern[str]]:
    """The ways in which a value may follow a key, given what stands before the key on its line."""
    is_in_string = bool(before.count('"') % 2 or before.count("'") % 2)
    is_yaml = path.endswith((".yml", ".yaml"))
    if before.endswith("${"):
        yield _DEFAULT
        return
    if names := _EARLIER_NAMES.fullmatch(before):
        yield _among_several(names[1].count(","))
    if not before.endswith(('? "', "? '", "?'", '?"')):  # the first arm of a conditional is no key
        yield from (_ASSIGNED, _QUOTE_OPERATOR, _FALLBACK, _DEFAULT_OPTION)
    if _SETTER.search(before[-40:]):
        yield _SECOND_ARGUMENT
    if "<" in before and not before.endswith(("/", 'class="', 'type="')):
        yield from (_XML, _XML_NEIGHBOUR)
    if is_shell and key.startswith("--"):
        yield _AFTER_OPTION
    if is_yaml and before.lstrip(" -") in ('"', "'"):
        yield _BARE
    if is_in_string or key.startswith("-") or before.endswith((";", "?", "&")) or is_shell:
        yield _IN_STRING
    elif _CONFIGURATION.search(path):
        yield from (_YAML_BLOCK, _YAML_VALUE)
        yield _BARE if before.strip(" \t#;:-") in ("", "export", "name") else _IN_STRING
    if is_yaml:
        yield _IN_BRACES if "{" in before else _ON_NEXT_LINE
    if before.strip() in ("ENV", "SetEnv") or (path.endswith((".conf", ".properties")) and not before.strip()):
        yield _AFTER_SPACE
    if _PROSE_BEFORE.search(before) or path.endswith((".md", ".rst", ".txt")):
        yield _IN_PROSE


@cache
def _among_several(earlier: int) -> re.Pattern[str]:
    """As in `user, password = "shop", "…"`, where one name stands before the key."""
    later = rf"(?:, ?[$\w.]+){{{0 if earlier else 1},9}}"
    return re.compile(rf"{later}[)\]]? ?:?= ?[(\[]?{ARGUMENT * earlier}\s*{LITERAL}")


def _is_secret(value: str, key: str, strength: Strength) -> bool:
    if len(value) < 3 or NOT_A_VALUE.fullmatch(value) or _VARIABLE_NAME.fullmatch(value):
        return False
    if strength == "weak":
        return len(value) >= 8 and " " not in value and kind_changes(value) >= 3 and any(map(str.isdigit, value))
    names_the_key = "".join(words(value)) in "".join(words(key)) or re.fullmatch(
        r"[a-z]+(?:_[a-z]+)*_password\d?", value
    )
    is_prose = _SENTENCE.search(value) or (" " in value and _SECRET_WORD.search(value.lower()))
    return not names_the_key and not is_prose


def _matched(rule: re.Pattern[str], text: str, position: int = 0) -> str:
    found = rule.match(text, position)
    return found[0] if found else ""
