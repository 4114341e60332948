"""SQL in a base class whose table each subclass names, as in `"DELETE FROM " . $class->DB_TABLE`."""

import re
from collections.abc import Iterator

from ...graph.names import CONTAINERS
from ...outline import CallSite, Symbol
from ...paths import is_test
from .. import Role
from ..records import Access
from .index import FactIndex, Found

_SELF = r"\$?(?:self|this|class|cls|static|invocant|proto)"
_OWN_TABLE = re.compile(rf"(?:\x02[^\x03]*\x03)?\x02{_SELF}\.(\w+)\x03")
_OWN_CALL = re.compile(rf"{_SELF}|parent|super(?:\(\))?|SUPER|")


def inherited_accesses(facts: FactIndex) -> Iterator[Found[Access]]:
    """At each call that runs such SQL on a known subclass."""
    pending: list[tuple[Symbol, str, Role, str]] = [
        (method, named[1], access.role, framework)
        for path, framework, access in facts.of(Access)
        if (named := _OWN_TABLE.fullmatch(access.table)) and (method := facts.holder(path, access.line))
    ]
    seen = set(pending)
    callers: dict[Symbol, list[tuple[CallSite, Symbol, bool]]] = {}
    for method, attribute, role, framework in pending:
        if method not in callers:
            callers[method] = list(_calls_on_classes(facts, method))
        for site, owner, is_own in callers[method]:
            member = facts.member(owner, attribute) or facts.member(owner, f"${attribute}")
            if table := member and facts.literal(member):
                yield Found(site.path, framework, Access(site.line, table, role))
            elif is_own and (outer := facts.holder(site.path, site.line)):
                step = (outer, attribute, role, framework)
                pending += [step] * (step not in seen)
                seen.add(step)


def _calls_on_classes(facts: FactIndex, method: Symbol) -> Iterator[tuple[CallSite, Symbol, bool]]:
    """Each call with the class that it is made on, and whether that is the caller's own."""
    for site in (site for site in facts.graph.callers(method) if site.certain and not is_test(site.path)):
        calls = (c for c in facts.project.outline(site.path).calls if c.line == site.line)
        call = next((call for call in calls if call.name.rpartition(":")[2] == method.name), None)
        if call is None:
            continue
        is_own = _OWN_CALL.fullmatch(call.receiver) is not None
        owner = facts.class_at(site.path, site.line) if is_own else facts.resolve(site.path, site.line, call.receiver)
        if isinstance(owner, Symbol) and owner.kind in CONTAINERS:
            yield site, owner, is_own
