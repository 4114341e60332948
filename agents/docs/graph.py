"""The documentation agent: components side by side, then the overview that sums them up, then the site."""

import logging
from dataclasses import dataclass, fields
from itertools import count
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from langgraph.channels import EphemeralValue
from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command, Send
from typing_extensions import TypedDict

from ...kb import CodekenError, InputError, KnowledgeBase
from ..latest import record_folder
from ..model import DEFAULT_MAX_PROMPT_TOKENS, Gateway, Model, Usage
from ..model.errors import INTERRUPTED
from ..runs import Data, Services, compile_agent, from_data, to_data
from ..writing.budget import Budget
from ..writing.writer import DEFAULT_JOBS, Writer
from .cited import CitedLines
from .contents import OVERVIEW, Page
from .documentation import Documentation, PageResult, Problem, Status
from .folder import DocsFolder, sole_writer
from .site.build import build_site, stale_site

log = logging.getLogger(__name__)

Mode = Literal["write", "plan", "check"]


class DocsInput(TypedDict, total=False):
    """Each lasts for one step, so that the next run on a thread does not inherit it."""

    output: Annotated[str | Path, EphemeralValue]
    mode: Annotated[Mode, EphemeralValue]
    """`plan` and `check` write nothing and call no model."""
    html: Annotated[bool | None, EphemeralValue]
    source_url: Annotated[str | None, EphemeralValue]
    """This and `html` are remembered by the folder; None leaves them as they were."""
    force: Annotated[bool, EphemeralValue]
    """Overwrite pages that a person edited or wrote."""
    rewrite: Annotated[bool, EphemeralValue]
    """Ask the model again for text that is still up to date."""


class DocsOutput(TypedDict):
    pages: list[PageResult]
    problems: list[Problem]
    ok: bool
    start: str
    """The file to open first."""
    usage: Usage
    """What was spent; in a plan, what would be."""


def _collect(done: list[Data], more: list[Data] | None) -> list[Data]:
    return [] if more is None else done + more


class _State(DocsInput, DocsOutput):
    job: Data
    done: Annotated[list[Data], _collect]
    """For each finished page, its `result` and `usage`."""


class _Task(TypedDict):
    job: Data
    path: str


@dataclass(frozen=True)
class _Job:
    output: str
    limit: int
    jobs: int
    mode: Mode = "write"
    html: bool | None = None
    source_url: str | None = None
    force: bool = False
    rewrite: bool = False


def docs_agent(
    kb: KnowledgeBase, model: Model = None, *, max_prompt_tokens: int | None = None, jobs: int = DEFAULT_JOBS
) -> CompiledStateGraph[Any, Any, DocsInput, DocsOutput]:
    """Invoke it with `{"output": FOLDER}`. It makes at most `jobs` requests at a time."""
    gateway = Gateway.of(model, max_prompt_tokens)

    def survey(state: _State, runtime: Runtime[Services]) -> Command[Literal["page"]]:
        asked: Data = {field.name: value for field in fields(_Job) if (value := state.get(field.name)) is not None}
        if "output" not in asked or asked.get("mode", "write") not in get_args(Mode):
            raise InputError("give an output folder, and write, plan or check as the mode")
        services = runtime.context
        limit = services.gateway.limit if services.gateway else max_prompt_tokens or DEFAULT_MAX_PROMPT_TOKENS
        # Absolute, because the run may be resumed from another working directory.
        job = asked | {"output": str(Path(asked["output"]).expanduser().absolute()), "limit": limit, "jobs": jobs}
        contents = _run(job, services).docs.contents
        tasks = [Send("page", _Task(job=job, path=page.path)) for page in (*contents.components, *contents.topics)]
        return Command(update={"job": job, "done": None}, goto=tasks)

    builder: Any = StateGraph(_State, input_schema=DocsInput, output_schema=DocsOutput)
    builder.add_node(survey).add_edge(START, "survey")
    builder.add_sequence([("page", _page), ("overview", _overview), ("finish", _finish)])
    return compile_agent(builder, "docs", kb, gateway).with_config(
        max_concurrency=gateway.parallel(jobs) if gateway else 1
    )


def _page(state: _Task, runtime: Runtime[Services]) -> Data:
    return {"done": _run(state["job"], runtime.context).do(state["path"])}


def _overview(state: _State, runtime: Runtime[Services]) -> Data:
    return {"done": _run(state["job"], runtime.context).do(OVERVIEW)}


def _finish(state: _State, runtime: Runtime[Services]) -> DocsOutput:
    services = runtime.context
    run = _run(state["job"], services)
    docs = run.docs
    results = {each["result"]["path"]: from_data(PageResult, each["result"]) for each in state["done"]}
    pages = [
        results.get(page.path) or _result(page, "failed", "its component appeared during the run; run this again")
        for page in docs.contents.pages
    ]
    notices: list[Problem] = []
    failures: list[Problem] = []
    if run.job.mode == "check":
        failures = [Problem(name, "its component is gone; run `codeken docs`") for name in docs.obsolete]
        failures += stale_site(docs)
    elif run.job.mode == "write":
        edited = docs.folder.remove(docs.obsolete)
        notices = [Problem(name, "its component is gone, but it was edited by hand, so it is kept") for name in edited]
        failures = build_site(docs, services.progress, services.stop)
        run.cited.forget_others()
        record_folder(services.kb.directory, "docs", docs.folder.path)
    return {
        "pages": pages,
        "problems": [*(problem for page in pages for problem in page.problems), *notices, *failures],
        "ok": not failures and all(page.status != "failed" for page in pages),
        "start": "index.html" if docs.folder.manifest.html else OVERVIEW,
        "usage": sum((Usage(**each["usage"]) for each in state["done"]), Usage()),
    }


def _run(job: Data, services: Services) -> "_Run":
    return services.shared(_Run, lambda: _Run(from_data(_Job, job), services))


class _Run:
    """Writes, plans or checks pages. It keeps nothing that the job and the folder cannot give again."""

    def __init__(self, job: _Job, services: Services) -> None:
        if job.mode == "write":
            services.hold(sole_writer(services.kb.directory, Path(job.output)))
        folder = DocsFolder(Path(job.output), force=job.force)
        if job.html is not None:
            folder.manifest.html = job.html
        if job.source_url is not None:
            folder.manifest.source_url = job.source_url
        self.job, self._services = job, services
        self.docs = docs = Documentation(services.kb.snapshot(), folder)
        if docs.snapshot.rev and not folder.manifest.source_url:
            log.warning("links lead to the working tree, not to %s; --source-url mends that", docs.snapshot.rev)
        self._writer = services.gateway and Writer(services, services.gateway, docs.snapshot, docs.reviewer, job.jobs)
        self.cited = CitedLines(services.kb.directory, folder)
        self._pages = {page.path: page for page in docs.contents.pages}
        self._finished = count(1)
        services.progress("Pages", 0, len(self._pages))

    def do(self, path: str) -> list[Data]:
        if (page := self._pages.get(path)) is None:  # its component went while the run was interrupted
            return []
        result, usage = {"write": self._write, "plan": self._plan, "check": self._check}[self.job.mode](page)
        self._services.progress("Pages", next(self._finished), len(self._pages))
        return [{"result": to_data(result), "usage": to_data(usage)}]

    def _write(self, page: Page) -> tuple[PageResult, Usage]:
        docs, folder = self.docs, self.docs.folder
        if self._services.stop.is_set():
            return _result(page, "failed", INTERRUPTED), Usage()
        if protected := folder.why_protected(page.path):
            if folder.read(page.path) != docs.markdown(page):
                return _result(page, "failed" if docs.staleness(page) else "unchanged", protected), Usage()
            folder.update(page.path, docs.markdown(page))  # it is ours: a run was killed before it could record that
        removed: list[str] = []
        failures: list[str] = []
        usage, changed = Usage(), False
        if self._writer and self._wants_prose(page):
            if self._waits_for_components(page):
                failures.append("its text waits for that of the components; run this again")
            else:
                written = self._writer.write(docs.task(page, self.job.limit))
                usage = written.usage
                if written.review is None:
                    failures.append(written.failure)
                else:
                    docs.keep_prose(page, written.review.text)
                    removed = [f"removed {fault}" for fault in written.review.faults]
        try:
            # Without the model's text the page is still true, and links to it still work.
            changed = folder.update(page.path, markdown := docs.markdown(page))
            folder.save()
            self.cited.keep(docs.snapshot, docs.links.on(page.path), markdown)
        except CodekenError as error:
            failures.append(str(error))
        status = "failed" if failures else "written" if changed else "unchanged"
        return _result(page, status, *failures, *removed), usage

    def _plan(self, page: Page) -> tuple[PageResult, Usage]:
        """The estimate is given with no model too, since it is wanted before one is set up."""
        docs, folder = self.docs, self.docs.folder
        protected, estimate = folder.why_protected(page.path), Usage()
        if self._wants_prose(page) and not protected:
            estimate = Budget.of(docs.task(page, self.job.limit), self.job.limit).estimate(docs.snapshot)
        is_forced = not protected and not folder.is_ours(page.path, folder.read(page.path) or "")
        is_due = (self._writer and estimate.requests) or is_forced or docs.staleness(page)
        problems = (Problem(page.path, protected),) if protected else ()
        return PageResult(page.path, page.files, "planned" if is_due else "unchanged", problems, estimate), estimate

    def _check(self, page: Page) -> tuple[PageResult, Usage]:
        staleness = self.docs.staleness(page)
        reasons = [*([f"{staleness}; run `codeken docs`"] if staleness else []), *self.docs.dead_links(page.path)]
        return _result(page, "failed" if reasons else "unchanged", *reasons), Usage()

    def _wants_prose(self, page: Page) -> bool:
        return self.docs.lacks_prose(page) or bool(self.job.rewrite and self._writer and page.sources)

    def _waits_for_components(self, page: Page) -> bool:
        """A page that a person has taken over will never get its text, so the overview does not wait for it."""
        lacking = () if page.component else filter(self.docs.lacks_prose, self.docs.contents.components)
        return not all(self.docs.folder.why_protected(each.path) for each in lacking)


def _result(page: Page, status: Status, *reasons: str) -> PageResult:
    return PageResult(page.path, page.files, status, tuple(Problem(page.path, reason) for reason in reasons))
