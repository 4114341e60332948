"""What the rules for secrets share: how a value is written, and how to tell one from what only looks like one."""

import re
from dataclasses import dataclass

NEARBY = 300
"""How far a rule looks along a line, which keeps a minified file linear."""

LITERAL = r"""(?P<quote>\"{3}|'{3}|["'`])(?P<value>(?:\\.|(?!(?P=quote))[^\\\n]){1,4000}+)(?P=quote)"""
ARGUMENT = r"""\s*(?:"[^"\n]*"|'[^'\n]*'|[^,()"'\n]){1,300}+,"""
NOT_A_VALUE = re.compile(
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
_KIND_CHANGE = re.compile(r"(?<=[a-z])[A-Z]|(?<=[A-Za-z])\d|(?<=\d)[A-Za-z]")


@dataclass(frozen=True, slots=True, order=True)
class Finding:
    """A secret's value, as offsets into the text. One that spans lines is a finding for each line."""

    start: int
    end: int
    name: str
    """Its key, or else the kind of secret that it is."""


def kind_changes(value: str) -> int:
    return len(_KIND_CHANGE.findall(value))


def line_before(text: str, position: int) -> str:
    return text[max(position - NEARBY, 0) : position].rpartition("\n")[2]
