"""Where code is used, what a change would affect, and who changed it. The JSON is that of the commands."""

from typing import Annotated

from fastapi import APIRouter, Query

from ....kb import InputError
from ....tools import uses
from ...shapes import Json, callees_json, callers_json, history_json, impact_json, matches_json, unused_json
from ..parameters import Name, OptionalName, View, Words

MOST_MATCHES = 10_000

router = APIRouter(tags=["uses"])


@router.get("/grep")
def grep(
    snapshot: View,
    pattern: Words,
    regex: bool = False,
    ignore_case: bool = False,
    word: bool = False,
    file: OptionalName = None,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=0, le=MOST_MATCHES)] = MOST_MATCHES,
) -> Json:
    """One page of the lines that match. `total` and `files` count them all."""
    matches = snapshot.grep(pattern, file or None, regex=regex, ignore_case=ignore_case, word=word)
    return matches_json(snapshot, uses.count_matches(snapshot, matches, offset, limit))


@router.get("/callers")
def callers(snapshot: View, symbol: Name) -> Json:
    """Every use of a definition, and the other lines that spell its name."""
    return callers_json(uses.callers(snapshot, symbol))


@router.get("/callees")
def callees(snapshot: View, symbol: Name) -> Json:
    """The project's definitions that a definition, or a file's top level, calls or names."""
    return callees_json(uses.callees(snapshot, symbol))


@router.get("/impact")
def impact(
    snapshot: View,
    symbol: Annotated[OptionalName, Query(description="A definition or a file")] = None,
    diff: Annotated[OptionalName, Query(description="A git revision, such as HEAD")] = None,
    depth: Annotated[int | None, Query(ge=1)] = None,
) -> Json:
    """What depends on a definition, a file or a diff, nearest first."""
    if (symbol is None) == (diff is None):
        raise InputError("give either symbol or diff")
    found = uses.impact_of_diff(snapshot, diff or "HEAD") if symbol is None else uses.impact(snapshot, symbol)
    return impact_json(found, depth)


@router.get("/unused")
def unused(snapshot: View, file: OptionalName = None) -> Json:
    """The definitions that have no use and no mention, and are no entry point, override or export."""
    return unused_json(uses.unused(snapshot, file or None))


@router.get("/history")
def history(snapshot: View, place: Name) -> Json:
    """The commits that changed a file, `FILE:START-END` or a definition, newest first."""
    return history_json(uses.history(snapshot, place))
