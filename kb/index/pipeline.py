"""Indexing, from a folder or a commit to a stored snapshot: list, scan, link, commit, index the words, embed.

A reading command stops before the scan if nothing has changed. So the other steps are imported when needed.
"""

import logging
import re
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from ..errors import BusyError, CodekenError, InputError, StoreError
from ..files.git import GitRevision
from ..files.observed import Observed
from ..files.source import Listing, Source
from ..files.tree import WorkingTree
from ..languages import PACKAGES
from ..records import IndexReport, Progress, silent
from ..scan.result import SCAN_VERSION
from ..search.embeddings.choice import EmbedderChoice
from ..settings import Limits, Selection, read_encodings, read_languages, read_section
from ..store.catalog import Catalog, Entry
from ..store.codec import read_cache, write_cache
from ..store.contents import Contents
from ..store.manifest import Header, snapshot_key
from ..store.store import Store
from ..store.transaction import Transaction

log = logging.getLogger(__name__)

MANY_FILES = 500
"""From here on, what a listing observed is kept for the next command."""

Embed = Callable[[list[str]], object]


class Indexing:
    """One run. Making it writes nothing."""

    def __init__(self, store: Store, root: Path, is_target: bool, rev: str | None, selection: Selection) -> None:
        if not root.is_dir():
            problem = "is a file" if root.exists() else "does not exist"
            raise InputError(f"{root} {problem}; name the project's folder")
        if root.is_relative_to(store.directory):
            raise InputError(f"{store.directory} can't hold both the knowledge base and the project; change --kb")
        spelled = store.spell_root(root)
        _refuse_unless_text(root.name, spelled, rev or "", *selection.include, *selection.exclude)
        self._store = store
        self._root = root
        limits, encodings = read_section(root, "limits", Limits), read_encodings(root)
        languages = read_languages(root, {*PACKAGES, "text"})
        self._source, commit = self._open(root, rev, self._narrowed(root, is_target, selection), limits)
        revs = () if rev is None else (rev,)
        header = Header(
            is_target, root.name, spelled, commit, revs, selection, limits, encodings=encodings, languages=languages
        )
        self.header = header.for_scanner(SCAN_VERSION)
        self._parsed = self._removed = 0

    def close(self) -> None:
        self._source.close()

    def run(self, embedders: EmbedderChoice | None, progress: Progress = silent) -> IndexReport:
        """All the steps, after any other writer has finished."""
        from .embedding import EarlyEmbedding, embed_missing
        from .lexical import build_lexical_index

        if self._is_empty and not self._repeats(self._stored()):
            raise self._nothing_to_index()
        self._store.check_chroma()
        with EarlyEmbedding(self._store, embedders) as early:
            if self._store.is_remote or not self._is_sound() or not self._current_digest():
                self._write_in_turn(progress, early.add if embedders else None)
            with closing(self._store.read()) as catalog:
                contents = Contents(catalog, catalog.headers()[self.header.key])
                if self.header.commit is None:  # most commits are never searched, so theirs waits for the first query
                    build_lexical_index(contents, self._parsed)
                files, skipped, chunks = dict(contents.files), contents.skipped, catalog.chunk_counts(self.header.key)
        self._keep_observed()
        embedded = 0
        try:
            embedded = embed_missing(self._store, embedders, progress, early=early) if embedders else 0
        except StoreError:
            raise
        except CodekenError as error:
            log.warning("Going on with lexical search alone: %s", error)
        return IndexReport(
            files=len(files),
            parsed=self._parsed,
            unchanged=len(files) - self._parsed,
            removed=self._removed,
            chunks=sum(chunks.values()),
            embedded=embedded,
            skipped=tuple(skipped),
            notices=tuple(file for file in files.values() if file.notice),
            commit=self.header.commit,
        )

    def follow(self, earlier: Header) -> None:
        """Take in what has changed since an earlier run, without waiting."""
        is_sound = self._is_sound()
        if is_sound and self._is_as_observed():
            return
        digest = self._current_digest() if is_sound else None
        try:
            if digest is None:
                self._write_now(earlier)
        except BusyError:
            if not self._current_digest():  # a writer that only adds vectors leaves no answer out of date
                raise
        self._keep_observed(digest)

    def _write_now(self, earlier: Header) -> None:
        if self._is_empty and self._stored_entries():
            raise self._nothing_to_index()  # an unmounted disk looks like this, so only `run` may empty a snapshot

        from .recovery import writer

        with writer(self._store, wait=False) as catalog:
            stored = catalog.headers().get(earlier.key)
            # Another process may have indexed another folder since, and a reader must not undo that.
            if stored is not None and stored.root == earlier.root:
                self._write(catalog, silent)

    def _write_in_turn(self, progress: Progress, embed: Embed | None) -> None:
        from .recovery import writer

        with suppress(BusyError), writer(self._store, wait=False) as catalog:
            return self._write(catalog, progress, embed)
        with writer(self._store, wait=True) as catalog:
            self._listing = self._source.list()  # the folder may have changed during the wait
            return self._write(catalog, progress, embed)

    def _write(self, catalog: Transaction, progress: Progress, embed: Embed | None = None) -> None:
        from ..store.sync import changing, publish, sync_chroma
        from ..store.update import Update
        from .lexical import build_lexical_index, needs_children
        from .linking import link
        from .scanning import scan

        stored = catalog.headers().get(self.header.key)
        touched = self._touched_files(catalog.entries(self.header.key))
        with changing(self._store, touched, len(self._listing.candidates)) as chroma:
            update = Update(catalog, chroma, self._succeeding(stored))
            self._parsed = scan(update, self._source, self._listing, progress, embed)
            link(update, progress)
            header, self._removed = update.finish(), update.removed
            if stored is not None and replace(header, written_at=stored.written_at) == stored:
                catalog.commit(announce=False)  # only stamps moved
                return
            chroma.send()
            if header.commit is None and not needs_children(contents := Contents(catalog, header), self._parsed):
                build_lexical_index(contents, self._parsed)  # while Chroma catches up
            publish(catalog, chroma, header)
        if stored is not None and stored.root is None:  # the server may hold another version's chunks
            sync_chroma(self._store, catalog, afresh=False)

    @cached_property
    def _listing(self) -> Listing:
        return self._source.list()

    @property
    def _is_empty(self) -> bool:
        return not self._listing.candidates and not self._listing.skipped

    def _nothing_to_index(self) -> InputError:
        return InputError(f"{self._root} has no files to index: it is empty, or all of them are ignored or excluded")

    def _stored(self) -> Header | None:
        if not self._store.catalog_file.exists():
            return None
        with closing(self._store.read()) as catalog:
            return catalog.headers().get(self.header.key)

    def _stored_entries(self) -> int:
        with closing(self._store.read()) as catalog:
            return len(catalog.entries(self.header.key))

    def _repeats(self, stored: Header | None) -> bool:
        return stored is not None and (stored.root, stored.selection) == (self.header.root, self.header.selection)

    def _is_sound(self) -> bool:
        return not self._store.needs_healing and not is_outdated(self._store)

    def _is_as_observed(self) -> bool:
        """Whether neither the folder nor its snapshot has changed since they were last found to agree."""
        kept = read_cache(self._observed_file, tuple[str, str, Observed])
        if kept is None or not isinstance(self._source, WorkingTree):
            return False
        digest, setting, observed = kept
        with closing(self._store.read()) as catalog:
            is_same = (digest, setting) == (self._stored_digest(catalog), self._source.setting)
        return is_same and observed.is_unchanged()

    def _keep_observed(self, digest: str | None = None) -> None:
        """`digest` is the current one, if that is known."""
        tree = self._source
        if not isinstance(tree, WorkingTree) or len(self._listing.candidates) < MANY_FILES:
            return
        if digest := digest or self._current_digest():
            write_cache(self._observed_file, (digest, tree.setting, tree.observed))

    @property
    def _observed_file(self) -> Path:
        return self._store.cache / self.header.key / "observed"

    def _current_digest(self) -> str | None:
        """Of the stored snapshot, if it agrees with the listing. Told from names and stamps, with no file read."""
        if not self._store.catalog_file.exists():
            return None
        with closing(self._store.read()) as catalog:
            digest = self._stored_digest(catalog)
            return digest if digest and self._agrees(catalog) else None

    def _stored_digest(self, catalog: Catalog) -> str | None:
        """Of the stored snapshot, if it has this run's settings."""
        stored = catalog.headers().get(self.header.key)
        return stored.digest if stored and replace(stored, digest="", written_at=0.0) == self.header else None

    def _agrees(self, catalog: Catalog) -> bool:
        entries = catalog.entries(self.header.key)
        candidates, skipped = self._listing.candidates, self._listing.skipped
        return (
            len(entries) == len(candidates) + len(skipped)
            and not self._touched_files(entries)
            and all((e := entries.get(s.path)) and (e.reason, e.oversize) == (s.reason, s.oversize) for s in skipped)
        )

    def _touched_files(self, entries: Mapping[str, Entry]) -> int:
        stamps = {path: entry.stamp for path, entry in entries.items()}
        return sum(not file.stamp or file.stamp != stamps.get(file.path) for file in self._listing.candidates)

    def _succeeding(self, stored: Header | None) -> Header:
        if stored is not None and stored.commit is None and stored.root not in (None, self.header.root):
            log.warning("This replaces %s in the knowledge base.", self._store.root_of(stored))
        revs = tuple(dict.fromkeys((*(stored.revs if stored else ()), *self.header.revs)))
        return replace(self.header, revs=revs, written_at=time.time())

    def _open(self, root: Path, rev: str | None, selection: Selection, limits: Limits) -> tuple[Source, str | None]:
        if rev is None:
            return WorkingTree(root, selection, limits, self._store.directory), None
        revision = GitRevision(root, rev, selection, limits)
        return revision, revision.commit

    def _narrowed(self, root: Path, is_target: bool, selection: Selection) -> Selection:
        """Add the project's settings, and keep the other side out if it lies within this one."""
        configured = read_section(root, "index", Selection)
        exclude = (*configured.exclude, *selection.exclude)
        if self._store.catalog_file.exists():
            with closing(self._store.read()) as catalog:
                other = catalog.headers().get(snapshot_key(not is_target))
            inner = self._store.root_of(other) if other else None
            if inner is not None and inner != root and inner.is_relative_to(root):
                literal = re.sub(r"[][*?\\]", r"\\\g<0>", inner.relative_to(root).as_posix())
                exclude += (f"/{literal}/",)
        return Selection(selection.include or configured.include, exclude)


def is_outdated(store: Store) -> bool:
    """Whether another version scanned some snapshot. A writer's turn begins by scanning those again."""
    if not store.catalog_file.exists():
        return False
    with closing(store.read()) as catalog:
        return not all(header.is_scanned_by(SCAN_VERSION) for header in catalog.headers().values())


def _refuse_unless_text(*stored: str) -> None:
    for text in stored:
        if any("\ud800" <= character <= "\udfff" for character in text):
            raise InputError(f"{text!a} is not valid UTF-8, so it can't be stored; use another name")
