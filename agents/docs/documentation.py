"""One project's documentation in one folder: what each page should say today, and how the folder differs."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ...kb import InputError, Snapshot
from ...tools.rendered import citation
from ...tools.tokens import fit
from ..model import Usage
from ..writing.material import Note, WritingTask, source_note
from ..writing.plain import extent, plain_summary
from ..writing.purpose import project_purpose
from ..writing.review import Reviewer
from ..writing.selection import key_code, plan_task
from ..writing.survey import Survey
from . import html
from .contents import Contents, Page
from .folder import DocsFolder
from .links import Links, source_base
from .pages.application import data_page, entries_page, settings_page
from .pages.component import component_page
from .pages.entry_points import package_roots, reading_order
from .pages.overview import overview_page
from .pages.parts import PageContext
from .pages.risks import risks_page
from .prose import follow, pin

_OVERVIEW_EXCERPTS = 8

Status = Literal["written", "unchanged", "failed", "planned"]


@dataclass(frozen=True, slots=True)
class Problem:
    page: str
    reason: str


@dataclass(frozen=True, slots=True)
class PageResult:
    path: str
    files: tuple[str, ...]
    status: Status
    problems: tuple[Problem, ...] = ()
    estimate: Usage = Usage()  # noqa: RUF009 (it is frozen)
    """In a plan: what a model would read and write for it."""


class Documentation:
    def __init__(self, snapshot: Snapshot, folder: DocsFolder) -> None:
        if not snapshot.files:
            raise InputError("the knowledge base has no files to document; index a folder that has some")
        manifest = folder.manifest
        manifest.project = manifest.project or snapshot.name  # a checkout in CI may have another name
        self.snapshot = snapshot
        self.folder = folder
        self.links = Links(source_base(snapshot.root, folder.path, manifest.source_url), "")
        self.survey = Survey(snapshot)
        self.reviewer = Reviewer(snapshot)
        self.contents = Contents(self.survey, manifest.project)
        self.prose = {page.path: text for page in self.contents.pages if (text := self._kept_prose(page)) is not None}
        """The model's text for each page whose sources have not changed since."""

    @property
    def obsolete(self) -> list[str]:
        """Pages of components that are gone."""
        current = {page.path for page in self.contents.pages}
        return [name for name in self.folder.manifest.files if name.endswith(".md") and name not in current]

    def lacks_prose(self, page: Page) -> bool:
        return bool(page.sources) and page.path not in self.prose

    def keep_prose(self, page: Page, text: str) -> None:
        self.folder.keep_prose(page.path, pin(self.snapshot, text, page.sources))
        self.prose[page.path] = text

    def markdown(self, page: Page) -> str:
        contents = self.contents
        writers = {
            contents.overview: overview_page,
            contents.entries: entries_page,
            contents.data: data_page,
            contents.settings: settings_page,
            contents.risks: risks_page,
        }
        write = component_page if page.component else writers[page]
        return write(PageContext(self.survey, self.contents, self.links.on(page.path), self.prose), page) + "\n"

    def staleness(self, page: Page) -> str | None:
        """A page that a person edited is not stale until what it was made from changes."""
        if self.folder.read(page.path) is None:
            return "is missing"
        if not self.folder.is_ours(page.path, self.markdown(page)):
            return "is stale" if page.path in self.folder.manifest.files else "was not written by codeken"
        return None

    def dead_links(self, name: str) -> Iterator[str]:
        """In the page as it is on disk, a person's additions included."""
        links = self.links.on(name)
        pages = {page.path for page in self.contents.pages}  # one that is missing is reported once, not at each link
        for href in dict.fromkeys(html.links(self.folder.read(name) or "")):
            local, span = links.local_target(href), links.source_target(href)
            if span and span.path in self.snapshot.files:
                lines = self.snapshot.files[span.path].lines
                if not span.start_line <= span.end_line <= lines:
                    yield f"dead citation {span.path}:{span.start_line}-{span.end_line}: the file ends at line {lines}"
            elif span and span.end_line:
                yield f"dead citation {span.path}:{span.start_line}-{span.end_line}: there is no such file"
            elif local and local not in pages and not os.path.exists(self.folder.path / local):
                yield f"dead link {href}"

    def task(self, page: Page, limit: int) -> WritingTask:
        if page.component:
            return plan_task(self.survey, "docs/component", page.title, page.files, limit)
        notes = tuple(map(self._component_note, self.contents.components))
        paths = tuple(self.snapshot.files)
        code = key_code(self.survey, paths)[:_OVERVIEW_EXCERPTS]
        return WritingTask("docs/overview", page.title, paths, notes, self._project_facts(), code)

    def _component_note(self, page: Page) -> Note:
        text = self.prose.get(page.path) or plain_summary(self.survey, page.title, page.files)
        return Note.of(page.path, f"Component {page.title} ({extent(self.survey, page.files)})\n{text}")

    def _project_facts(self) -> str:
        facts = [f"Most central files: {', '.join(reading_order(self.survey, self.contents))}"]
        for purpose in project_purpose(self.snapshot, package_roots(self.survey)):
            span = purpose.source
            is_readme = not self.snapshot.files[span.path].parsed
            own_words = source_note(self.snapshot, span.path).text if is_readme else f"{purpose.text} {citation(span)}"
            facts.append(fit(own_words, 1_200))
        application = self.snapshot.application
        if self.contents.entries:
            facts.append(fit(f"Entry points: {', '.join(entry.name for entry in application.entries)}", 300))
        if self.contents.data:
            facts.append(fit(f"Tables: {', '.join(table.name for table in application.tables)}", 150))
        return "\n".join(facts)

    def _kept_prose(self, page: Page) -> str | None:
        kept = self.folder.manifest.prose.get(page.path)
        text = follow(self.snapshot, kept) if kept and kept.sources == page.sources else None
        # It may name something in another component that has since gone.
        return None if text is None or self.reviewer.review(text).faults else text
