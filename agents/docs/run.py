"""What a run does to one page: write it, plan it or check it."""

from itertools import count
from typing import Literal

from ...kb import CodekenError, InputError
from ...kb.records import Progress
from ..model import Usage
from ..summary.allowance import Allowance
from ..summary.writer import Writer
from .contents import Page
from .edition import Edition
from .folder import fingerprint
from .report import PageResult, Problem, Status

Mode = Literal["write", "plan", "check"]


class Run:
    def __init__(self, edition: Edition, mode: Mode, writer: Writer | None, limit: int, progress: Progress) -> None:
        self.edition = edition
        self.mode = mode
        self.writer = writer
        self.progress = progress
        self._limit = limit
        self._done = count(1)
        progress("Pages", 0, len(edition.contents.pages))

    def do(self, page: Page) -> PageResult:
        result = {"write": self._write, "plan": self._plan, "check": self._check}[self.mode](page)
        self.progress("Pages", next(self._done), len(self.edition.contents.pages))
        return result

    def _write(self, page: Page) -> PageResult:
        edition, folder = self.edition, self.edition.folder
        objection = folder.objection(page.path)
        # A page that says just what it should is ours: a run was killed before it could note that.
        if objection and folder.read(page.path) != edition.markdown(page):
            return _result(page, "failed" if edition.staleness(page) else "unchanged", objection)
        removed: list[str] = []
        failures: list[str] = []
        if objection:
            folder.write(page.path, edition.markdown(page))
        try:
            removed = self._write_prose(page)
        except InputError:
            raise
        except CodekenError as error:
            failures.append(str(error))
        changed = False
        try:
            # Without the model's text the page is still true, and links to it still work.
            changed = folder.write(page.path, edition.markdown(page))
            folder.save()
        except CodekenError as error:
            failures.append(str(error))
        return _result(page, "failed" if failures else "written" if changed else "unchanged", *failures, *removed)

    def _write_prose(self, page: Page) -> list[str]:
        """Returns what had to be removed from it."""
        edition = self.edition
        if self.writer is None or not edition.lacks_prose(page):
            return []
        # A page that a person has taken over will never get its text, so it is not waited for.
        awaited = () if page.component else filter(edition.lacks_prose, edition.contents.components)
        if not all(edition.folder.objection(each.path) for each in awaited):
            raise CodekenError("its text waits for that of the components; run this again")
        review = self.writer.write(edition.assignment(page, self._limit))
        edition.keep_prose(page, review.text)
        return [f"removed {fault}" for fault in review.faults]

    def _plan(self, page: Page) -> PageResult:
        """The estimate is given with no model too, since it is wanted before one is set up."""
        edition, folder = self.edition, self.edition.folder
        objection = folder.objection(page.path)
        estimate = Usage()
        if edition.lacks_prose(page) and not objection:
            estimate = Allowance.of(edition.assignment(page, self._limit), self._limit).estimate(edition.snapshot)
        is_untouched = fingerprint(folder.read(page.path) or "") == folder.manifest.files.get(page.path)
        is_overruled = not objection and not is_untouched
        is_due = (self.writer and estimate.requests) or is_overruled or edition.staleness(page)
        problems = (Problem(page.path, objection),) if objection else ()
        return PageResult(page.path, page.files, "planned" if is_due else "unchanged", problems, estimate)

    def _check(self, page: Page) -> PageResult:
        staleness = self.edition.staleness(page)
        reasons = [*([f"{staleness}; run `codeken docs`"] if staleness else []), *self.edition.dead_links(page.path)]
        return _result(page, "failed" if reasons else "unchanged", *reasons)


def _result(page: Page, status: Status, *reasons: str) -> PageResult:
    return PageResult(page.path, page.files, status, tuple(Problem(page.path, reason) for reason in reasons))
