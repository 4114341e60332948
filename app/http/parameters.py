"""What the routes share: the knowledge base, the snapshot that a request picks, and the limits on text."""

from typing import Annotated

from fastapi import Depends, HTTPException, Query, Request

from ...agents.model import Gateway
from ...kb import InputError, KnowledgeBase, Snapshot

MAX_QUERY_CHARS = 4_000
MAX_NAME_CHARS = 1_000

Name = Annotated[str, Query(min_length=1, max_length=MAX_NAME_CHARS)]
OptionalName = Annotated[str | None, Query(max_length=MAX_NAME_CHARS)]
Words = Annotated[str, Query(min_length=1, max_length=MAX_QUERY_CHARS)]


def _knowledge_base(
    request: Request,
    target: Annotated[bool | None, Query(description="Read the target project")] = None,
    rev: Annotated[str | None, Query(max_length=250, description="An indexed git revision")] = None,
) -> KnowledgeBase:
    kb: KnowledgeBase = request.app.state.kb
    if target is None and rev is None:
        return kb
    return kb.at(target=kb.snapshot(rev=rev or None).is_target if target is None else target, rev=rev or None)


Base = Annotated[KnowledgeBase, Depends(_knowledge_base)]


def _snapshot(request: Request, kb: Base) -> Snapshot:
    snapshot = kb.snapshot()
    request.state.digest = snapshot.digest
    return snapshot


View = Annotated[Snapshot, Depends(_snapshot)]


def _masked(request: Request, kb: Base) -> Snapshot:
    return _snapshot(request, kb.masked())


Masked = Annotated[Snapshot, Depends(_masked)]


def _model(request: Request) -> Gateway | None:
    return request.app.state.model


Model = Annotated[Gateway | None, Depends(_model)]


def stored_path(snapshot: Snapshot, typed: str) -> str:
    try:
        return snapshot.resolve(typed)
    except InputError as error:
        raise HTTPException(404, str(error)) from error
