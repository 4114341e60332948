"""Perl: what each call is named, and what it is called on."""

import re
from bisect import bisect_right

from ...outline import BUILT_IN, UNKNOWN
from ...scan.treesitter.dialect import words_in
from ...scan.treesitter.draft import CALLABLE, Definition, Draft, Mention
from .loading import MODULE

_LOADERS = ("load_class", "use_module", "require_module", "load_module")
_BUILT_IN = re.compile(
    r"bless|binmode|chmod|chown|die|exec|flock|formline|index|join|keys|kill|link|mkdir|open|opendir|pack|pipe|print"
    r"|printf|push|read|rename|reverse|rindex|say|seek|select|splice|split|sprintf|substr|sysopen|sysread|sysseek"
    r"|system|syswrite|tie|truncate|unlink|unpack|unshift|utime|vec|waitpid|warn|STD(?:IN|OUT|ERR)"
)
_QUOTED_CLASS = re.compile(rb"""(?:(['"])([\w:]+)\1|(?<![$\w:])([\w:]+)::)\s*->\s*$""")
_CLASS_OF_SELF = re.compile(rb"(?:ref\s*\(\s*\$self\s*\)|\(\s*ref\s+\$self\s*\))\s*->\s*$")
_VARIABLE = re.compile(rb"((?:\$#|[$@%])[A-Za-z_]\w*(?:::\w+)*)")
_TIE = re.compile(rb"""tie[\s(]*(?:(?:my|our|local)\s+)?([$@%*])[^,;]*,\s*['"]?(\$class\b|[A-Za-z_][\w:]*)""")
_TIED_BY = {b"$": "TIESCALAR", b"@": "TIEARRAY", b"%": "TIEHASH", b"*": "TIEHANDLE"}
_INVOCANTS = ("$self", "$class", "$this")
_LOOP = re.compile(rb"\s*\(")
_ASSIGNED = re.compile(rb"\s*=\s*([^;]*)")
_OWN_CLASS = re.compile(rb"shift|@_|\$_\[|ref\b|blessed|__PACKAGE__|\$(?:self|class|proto|this)")
_INDIRECT_NEW = re.compile(rb"\s*=\s*new\s+([\w:]+)\s*(?:\([^()]*\)\s*)?;")


def name_calls(draft: Draft) -> None:
    draft.variables = [_with_indirect_type(draft, variable) for variable in draft.variables]
    subs = _Subs(draft)
    calls: list[Mention] = []
    for call in draft.calls:
        if call.name == "tie" and (tied := _TIE.match(draft.source, call.at)):
            calls.append(call._replace(name=_TIED_BY[tied[1]], detail=tied[2].decode()))
        if not call.detail and _BUILT_IN.fullmatch(call.name):
            continue
        name, receiver = _name_and_receiver(draft, call, subs)
        if name in _LOADERS:
            draft.mark("dynamic", call.at)
        follows_new = calls and (calls[-1].name, calls[-1].line, calls[-1].detail) == ("new", call.line, name)
        if MODULE.fullmatch(name) and not follows_new:
            calls.append(call._replace(name=name, detail=receiver))
    draft.calls = calls


def read_variables(draft: Draft) -> None:
    """Package variables: those that the file declares or imports, and those named with their package."""
    known = {found.name for found in draft.definitions} | {found.name for _, found in draft.imports}
    for found in words_in(draft.root, _VARIABLE, draft.source):
        after = found.at + len(found.name)
        package, _, name = found.name[1:].lstrip("#").rpartition("::")
        sigil = {b"[": "@", b"{": "%"}.get(draft.source[after : after + 1], "@" if "#" in found.name else found.name[0])
        if package or sigil + name in known:
            node = draft.root.descendant_for_byte_range(after - 1, after)
            if node and node.type == "varname":  # not in a comment, in POD or in single quotes
                draft.reads.append(found._replace(name=sigil + name, detail=package))


class _Subs:
    def __init__(self, draft: Draft) -> None:
        self._source = draft.source
        self._named = sorted((found for found in draft.definitions if found.kind in CALLABLE), key=lambda s: s.start)
        self._starts = [found.start for found in self._named]
        self._callbacks = sorted(node.start_byte for node in draft.nodes("anonymous"))
        self._rebound = {
            (self.around(found.at), found.name): found
            for found in sorted(draft.variables, reverse=True)
            if found.name in _INVOCANTS and self._is_rebound(found)
        }

    def around(self, position: int) -> Definition | None:
        index = bisect_right(self._starts, position) - 1
        return self._named[index] if index >= 0 and position < self._named[index].end else None

    def shifts_before(self, position: int) -> int | None:
        """Only the first argument of a named sub is the object; in a callback it may be anything."""
        sub = self.around(position)
        if sub is None or bisect_right(self._callbacks, position) > bisect_right(self._callbacks, sub.body):
            return None
        return self._source.count(b"shift", sub.body, position)

    def rebinding(self, name: str, position: int) -> Mention | None:
        """Where a variable with the usual name of the invocant was given something else: `for my $class (...)`."""
        found = self._rebound.get((self.around(position), name))
        return found if found and found.at < position else None

    def _is_rebound(self, variable: Mention) -> bool:
        after = variable.at + len(variable.name)
        assigned = _ASSIGNED.match(self._source, after)
        if assigned is None:
            return bool(_LOOP.match(self._source, after))
        if variable.name == "$class":
            return not _OWN_CLASS.search(assigned[1])
        sub = self.around(after)
        is_reblessed = sub and self._source.find(b"bless", after, sub.end) >= 0
        return variable.detail[:1].isupper() and not is_reblessed


def _name_and_receiver(draft: Draft, call: Mention, subs: _Subs) -> tuple[str, str]:
    name, receiver = call.name.replace("'", "::").lstrip("&"), call.detail
    if not receiver:
        if name == "new":  # `new Foo(...)`
            after = MODULE.match(draft.source[call.at + 3 : call.at + 200].decode("utf-8", "ignore").lstrip())
            return name, after[0] if after else ""
        return f"main{name}" if name.startswith("::") else name, ""
    if name in ("next::method", "maybe::next::method") and (sub := subs.around(call.at)):
        return sub.name, "SUPER"
    if "::" in name:  # `$self->SUPER::f` and `$self->Other::f` say where the search begins
        package, _, name = name.rpartition("::")
        return name, package
    return name, _invocant(draft, call, subs)


def _invocant(draft: Draft, call: Mention, subs: _Subs) -> str:
    call = call._replace(detail=UNKNOWN) if call.detail == BUILT_IN else call  # a string is a class's name
    head, dot, rest = call.detail.partition(".")
    before = draft.source[max(0, call.at - 120) : call.at]
    if head == "shift":
        return f"$self{dot}{rest}" if subs.shifts_before(call.at) == 1 else UNKNOWN
    if variable := subs.rebinding(head, call.at):
        return f"{variable.detail}{dot}{rest}" if variable.detail else UNKNOWN
    if call.detail not in (UNKNOWN, "ref()"):
        return call.detail
    if _CLASS_OF_SELF.search(before) or (before.endswith(b"$_[0]->") and subs.shifts_before(call.at) == 0):
        return "$self"
    quoted = _QUOTED_CLASS.search(before) if before.rstrip(b"-> ").endswith((b"'", b'"', b"::")) else None
    return (quoted[2] or quoted[3]).decode() if quoted else UNKNOWN


def _with_indirect_type(draft: Draft, variable: Mention) -> Mention:
    made = _INDIRECT_NEW.match(draft.source, variable.at + len(variable.name))
    return variable._replace(detail=f"{made[1].decode()}.new()") if made else variable
