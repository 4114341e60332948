"""Which pages there are, and which files each one covers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ...kb.paths import RESERVED_ON_WINDOWS
from ...kb.records import text_hash
from ...tools.structure import Component, components
from ..writing.survey import Survey

OVERVIEW = "README.md"
RISKS = "risks.md"
_OF_LIBRARIES = ("scripts", "Python packaging")


@dataclass(frozen=True, slots=True)
class Page:
    path: str
    title: str
    sources: str = ""
    """A digest of what its prose is written from; empty if it has none."""
    component: Component | None = None

    @property
    def files(self) -> tuple[str, ...]:
        return self.component.files if self.component else ()


class Contents:
    def __init__(self, survey: Survey, project: str) -> None:
        found = sorted(components(survey.snapshot), key=lambda each: ("code", "tests", "other").index(each.kind))
        slugs = _slugs(component.name for component in found)
        self.components = [
            Page(f"components/{slug}.md", component.name, survey.digest(component.files), component)
            for slug, component in zip(slugs, found, strict=True)
        ]
        self.overview = Page(OVERVIEW, project, text_hash("".join(page.sources for page in self.components))[:12])
        self.risks = Page(RISKS, "Risks for a migration")
        application = survey.snapshot.application
        is_application = any(e.kind == "cgi" or e.framework not in _OF_LIBRARIES for e in application.entries)
        self.entries = Page("entries.md", "Entry points") if is_application else None
        self.data = Page("data.md", "Data") if application.tables else None
        self.settings = Page("settings.md", "Settings") if application.settings else None
        self.topics = [page for page in (self.entries, self.data, self.settings, self.risks) if page]
        """The pages on the whole project, which have no prose."""
        self.pages = [self.overview, *self.components, *self.topics]
        self.page_of = {path: page for page in self.components for path in page.files}


def _slugs(names: Iterable[str]) -> list[str]:
    """File names that are distinct and legal on every system."""
    slugs: list[str] = []
    for name in names:
        slug = re.sub(r"[\W_]+", "-", name.lower())[:50].strip("-")
        if not slug or slug in slugs or RESERVED_ON_WINDOWS.fullmatch(slug):
            slug = f"{slug}-{text_hash(name)[:6]}".lstrip("-")
        slugs.append(slug)
    return slugs
