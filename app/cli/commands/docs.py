"""`docs` and `summarize`."""

import logging
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from ....kb import InputError
from ..model_options import Batch, ModelOptions, spending_told
from ..options import AsJson, Where
from ..output import print_json, print_line, print_table, progress_bars

if TYPE_CHECKING:
    from ....agents.docs.graph import DocsOutput, Mode

log = logging.getLogger(__name__)


def summarize(
    where: Where,
    model: ModelOptions,
    scope: Annotated[
        str | None, Argument(metavar="[FILE_OR_FOLDER]", help="The whole project, if left out.", show_default=False)
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Summarise a file, a folder or the project, with citations."""
    kb = where.open()
    kb.snapshot().select(scope)  # a wrong path is refused before the slow imports
    gateway = model.gateway(kb.snapshot().root)

    from ....agents.summary import SummaryOutput, summary_agent

    with spending_told(gateway):
        result: SummaryOutput = _invoke(summary_agent(kb, gateway), {"scope": scope})
    for problem in result["problems"]:
        log.warning("%s", problem)
    if as_json:
        print_json({**result, "model": gateway and gateway.name})
    else:
        print_line(result["summary"])
        if result["usage"].requests:
            log.warning("%s", result["usage"])


def docs(
    where: Where,
    model: ModelOptions,
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="The folder for the pages.")],
    html: Annotated[
        bool | None, Option("--html/--no-html", help="Also write a site that opens offline. The folder remembers this.")
    ] = None,
    plan: Annotated[bool, Option("--plan", help="Show the pages and what they would cost; write nothing.")] = False,
    check: Annotated[bool, Option("--check", help="Exit 1 on a stale page or a dead citation; write nothing.")] = False,
    force: Annotated[bool, Option("--force", help="Overwrite pages that a person edited or wrote.")] = False,
    rewrite: Annotated[bool, Option("--rewrite", help="Ask the model again for text that is up to date.")] = False,
    source_url: Annotated[
        str | None, Option(metavar="URL", help="Link citations to a code host. The folder remembers this.")
    ] = None,
    jobs: Annotated[int, Option(metavar="N", min=1, max=64, help="Requests to the model at one time.")] = 4,
    batch: Batch = False,
    as_json: AsJson = False,
) -> None:
    """Write documentation for a new maintainer: an overview, entry points, data, settings, components and risks."""
    if plan and check:
        raise InputError("choose one of --plan and --check")
    mode = "plan" if plan else "check" if check else "write"
    kb = where.open(create=True)
    root = kb.snapshot().root
    gateway = None if check else model.gateway(root, kb.directory if batch and not plan else None)

    from ....agents.docs.graph import DocsInput, docs_agent

    agent = docs_agent(kb, gateway, max_prompt_tokens=model.max_prompt_tokens, jobs=jobs)
    request = DocsInput(output=output, mode=mode, html=html, source_url=source_url, force=force, rewrite=rewrite)
    with spending_told(gateway):
        result: DocsOutput = _invoke(agent, request)
    if plan:
        result["usage"] = model.priced(root, result["usage"], is_batch=batch)
    if as_json:
        print_json(result)
    else:
        _report(result, mode, output)
    if not result["ok"]:
        raise Exit(1)


def _invoke(agent: Any, request: object) -> Any:
    from ....agents.runs import run_stoppable  # imports LangGraph

    with progress_bars() as progress:
        return run_stoppable(agent, request, progress)


def _report(result: "DocsOutput", mode: "Mode", output: Path) -> None:
    pages, usage = result["pages"], result["usage"]
    counts = ", ".join(f"{count} {status}" for status, count in Counter(page.status for page in pages).most_common())
    if mode == "plan":
        rows = [(p.path, p.status, len(p.files), p.estimate.requests, p.estimate.input_tokens) for p in pages]
        print_table(("Page", "Status", "Files", "Requests", "Tokens in"), rows)
        print_line(f"Pages: {counts}. With a model: {usage}.", "bold")
    elif mode == "write":
        print_table(("Page", "Status", "Files"), [(page.path, page.status, len(page.files)) for page in pages])
        spent = f" {usage}." if usage.requests else ""
        print_line(f"Pages: {counts}.{spent} Start at {output / result['start']}", "bold")
    elif result["ok"]:
        print_line(f"All {len(pages)} pages are up to date, and every citation resolves.", "green")
    places: dict[str, list[str]] = {}
    for problem in result["problems"]:
        places.setdefault(problem.reason, []).append(problem.page)
    for reason, names in places.items():
        log.warning("%s%s: %s", ", ".join(names[:5]), f" and {len(names) - 5} more" if names[5:] else "", reason)
