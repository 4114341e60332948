"""Has the model improve the drafted blueprint, a page at a time. Code checks every change before it is saved."""

import logging
import re
from collections import Counter

from ....kb import InputError
from ....kb.records import Progress
from ....prompts import render
from ....tools.tokens import count_tokens, fit
from ...model import ModelError, StoppedError
from ..blueprint.blueprint import BLUEPRINT, blueprint_text, edited, keys_by_line, parse
from ..lookups import ask_with_lookups
from ..plan.plan import make_plan
from ..workspace import Workspace

log = logging.getLogger(__name__)

REJECTION_TOKENS = 150


def review_page(work: Workspace, start: int, progress: Progress) -> int | None:
    """Reviews the page that begins at line `start`, counted from 0, and gives the start of the next."""
    if work.output.is_edited(BLUEPRINT) or work.output.ledger.keys("units"):
        log.warning("%s has been edited or converted from, so the model was not asked to change it", BLUEPRINT)
        return None
    text = blueprint_text(work.output.path)
    page, end = _page(text, start, work.plan.sizes.batch_tokens)
    system, rejected = render("convert/blueprint_system", target=work.plan.target), ""
    for attempt in range(work.job.repairs + 1):
        task = render("convert/blueprint", project=work.snapshot.name, page=page, rejected=rejected)
        try:
            said = ask_with_lookups(
                work, system, task, lambda room: _overview(work, room), work.job.max_output_tokens, attempt
            )
            _apply(work, text, said.text, said.cut_off)
            break
        except StoppedError:
            return None
        except (ModelError, InputError) as error:
            rejected = fit(str(error), REJECTION_TOKENS)
    else:
        log.warning("lines %d-%d of %s stay as drafted: %s", start + 1, end, BLUEPRINT, rejected)
    progress("Reviewing the blueprint", end, total := len(text.splitlines()))
    return end if end < total else None


def _page(text: str, start: int, tokens: int) -> tuple[str, int]:
    lines, keys = text.splitlines(), list(keys_by_line(text))
    header = next((line for line in reversed(lines[: start + 1]) if line.startswith("[")), "")
    page, end = [header] if header and header != lines[start] else [], start
    while end < len(lines) and (tokens > 0 or not page):
        if keys[end]:
            page.append(lines[end])
            tokens -= count_tokens(lines[end]) + 1
        end += 1
    return "\n".join(page), end


def _overview(work: Workspace, budget: int) -> str:
    folders = Counter(("/".join(p.split("/")[:-1][:2]) or ".", e.action) for p, e in work.plan.draft.files.items())
    rows = (f"- {folder}: {count} {action}" for (folder, action), count in sorted(folders.items()))
    return fit("\n".join(["## The project's files, by folder and drafted action", *rows]), budget)


def _apply(work: Workspace, text: str, reply: str, cut_off: bool) -> None:
    """Raises InputError unless the blueprint is sound with the reply's changes."""
    if cut_off:
        raise InputError("the reply was cut off; give fewer changes")
    blocks = re.findall(r"^```(?:toml)?\n(.*?)^```", reply, re.M | re.S) or re.findall(r"\A\s*\[.*", reply, re.S)
    if changes := {key: value for block in blocks for key, value in parse(block).entries().items()}:
        plan = make_plan(work.snapshot, work.job, work.caller.gateway.limit, edited(text, changes))
        for source in {key[1] for key in changes if key[0] == "names"} & plan.project.keys():
            plan.draft.mapped(source)
        plan.draft.save(work.output, plan.blueprint())
