"""Tying a knowledge base to a project on a Chroma server."""

import logging
from pathlib import Path

from ..errors import InputError
from .server import ChromaServer, default_project
from .store import Store

log = logging.getLogger(__name__)


def join(store: Store, url: str, project: str | None, root: Path | None) -> None:
    """With a `root`, the project is made if need be; without one, it must be there to attach to."""
    server, current = ChromaServer(url, project), store.address()
    is_same_project = current is not None and project in (None, current[1], current[1].rpartition("-")[0])
    if current is not None and is_same_project and current[0] == server.url:
        return
    if current is not None and not is_same_project:
        raise InputError(f"this knowledge base belongs to the project {current[1]}; use another --kb for {project}")
    if root is None and store.exists and current is None:
        log.warning("This knowledge base is local; share it with `codeken index`, or attach with an empty --kb.")
        return

    if root is None and current is None:
        name = server.find_project()
    else:
        server.projects()  # an address is recorded only once it has answered
        name = current[1] if current else project or default_project(root or store.directory)
    with store.locked(wait=True):
        if store.catalog_file.exists():
            store.unsettle()  # the next writer sends all that the catalog holds
        store.set_address(server.url, name)
