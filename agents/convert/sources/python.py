"""Python as a source. Python 2 is converted even when the target is Python."""

import re
import sys
from dataclasses import dataclass

from ....kb import Snapshot
from ....kb.outline import Symbol
from ..targets.python_syntax import parse
from ..targets.target import UnparsableError
from .source import Source, SourceFile, without_comments

_PYTHON_2 = re.compile(
    r"\A#!.*python2|^(?:import|from) (?:urllib2|urlparse|ConfigParser|cPickle|cStringIO|StringIO|Queue|httplib)\b"
    r"|(?<![\w.])(?:xrange|raw_input|unichr)\(|\.(?:has_key\(|iter(?:items|keys|values)\(\))",
    re.M,
)
_RUNS_ON_BOTH = re.compile(r"\bsix\b|\bversion_info\b|except (?:Import|Name)Error|\bpandas\b|\bimport .*\bxrange\b")
_ALIAS = re.compile(
    r"(?:type )?_?[A-Z]+[a-z]\w*(?:: *TypeAlias)? *= *"
    r"(?:(?:typing\.)?(?:TypeVar|NewType)\(.*|(?:[\w.]+\[.*\]|int|str|bytes|float|bool|None|Any|\s*\|\s*)+)",
    re.S,
)
_OLD_SYNTAX = re.compile(r"\b(?:print|exec)[ \t]+[^\s(=]|except [^:\n]+, *\w+:|raise \w+,|<>|`|\b0\d|\dL\b|\bur['\"]")


class _File(SourceFile):
    def is_alias(self, symbol: Symbol) -> bool:
        return not self.is_function(symbol) and bool(_ALIAS.fullmatch(without_comments(self.code(symbol)).strip()))

    def is_conditional(self, symbol: Symbol) -> bool:
        return not symbol.parent and self.lines[symbol.start_line - 1][:1].isspace()


@dataclass(frozen=True)
class Python(Source):
    constructor: str = "__init__"
    hash_comments: bool = True

    def read(self, snapshot: Snapshot, path: str) -> SourceFile:
        return _File(snapshot, path)

    def is_built_in(self, module: str) -> bool:
        return module.partition(".")[0] in sys.stdlib_module_names

    def is_old_dialect(self, snapshot: Snapshot, path: str) -> bool:
        text = snapshot.text(path)
        try:
            parse(text)
        except UnparsableError as error:  # so may syntax that is newer than this interpreter
            return bool(_OLD_SYNTAX.search(text.split("\n")[error.line - 1]) or "tabs" in str(error))
        shebang = text.partition("\n")[0] if text.startswith("#!") else ""
        return bool(_PYTHON_2.search(f"{shebang}\n{without_comments(text)}")) and not _RUNS_ON_BOTH.search(text)
