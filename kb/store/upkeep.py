"""Looking after the store: repairing it, dropping snapshots and giving disk back."""

import shutil
from contextlib import closing
from dataclasses import dataclass

from ..errors import StoreError
from .checks import examine
from .derive import check_whole
from .rebuild import rebuild_catalog
from .session import changing, publish, realign, writer
from .store import Store


@dataclass(frozen=True)
class Verdict:
    problems: tuple[str, ...]
    repaired: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return not self.problems


def verify(store: Store, *, repair: bool) -> Verdict:
    """Whatever keeps the check or the repair from its end, such as a server that is down, is a problem too."""
    store.require()
    try:
        with store.locked(wait=True):
            in_catalog, in_chroma = examine(store)
            found = (*in_catalog, *in_chroma)
            if not (repair and found):
                return Verdict(found)
            lost = rebuild_catalog(store) if in_catalog else []
            with closing(store.read()) as catalog:
                realign(store, catalog, afresh=True, rewrite=True)
            shutil.rmtree(store.cache, ignore_errors=True)
            left = [problem for problems in examine(store) for problem in problems]
            return Verdict((*lost, *left), repaired=found)
    except StoreError as error:
        return Verdict((str(error),))


def drop_snapshot(store: Store, key: str) -> None:
    with writer(store) as catalog, changing(store) as mirror:
        mirror.delete("files", [key])
        catalog.drop_snapshot(key)
        publish(catalog, mirror, None)
    shutil.rmtree(store.cache / key, ignore_errors=True)


def collect_garbage(store: Store) -> None:
    """Deleting from Chroma frees no disk, so embedded Chroma is written anew."""
    store.require()
    with writer(store) as catalog:
        catalog.sweep()
        catalog.commit()
        check_whole(catalog)
        kept = {key for key, header in catalog.headers().items() if header.commit is None}
        for folder in store.cache.glob("*-*"):
            if folder.name not in kept:
                shutil.rmtree(folder, ignore_errors=True)
        realign(store, catalog, afresh=True)
        catalog.compact()
