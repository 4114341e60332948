"""Converts a template to the target's engine. It keeps its variables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath

from ....kb.records import text_hash
from ....prompts import render
from ....tools.tokens import count_tokens, fit
from ...model import ModelError, StoppedError
from ..blueprint.blueprint import USUAL_STACK
from ..translate.attempts import output_room
from ..workspace import Workspace
from .markup import TARGET_DIRECTIVE, dialect_of, losses, parse_problem

CODE_TOKENS = 700
FEEDBACK_TOKENS = 150
NOT_AT_FAULT = "the model found no fault to mend"
"""It is then not asked about that file again."""
_REPLY = re.compile(r"<converted>\n?(.*)</converted>", re.S)
_SETS_UP_ENGINE = re.compile(
    r"\bEnvironment\(|\.configure\(|PebbleEngine|\.(?:filters|globals)\b|\.add(?:Filter|Global)\("
)


@dataclass(frozen=True)
class Template:
    made_from: str = ""
    """A digest of the source and the engine, as they were when `text` was written."""
    text: str = ""
    problem: str = ""
    """Why the last try failed. Any `text` is then an earlier run's."""
    run: str = ""


def engine(work: Workspace) -> str:
    return work.plan.libraries.stack["templates"] or USUAL_STACK[work.plan.target.name]["templates"]


def stored(work: Workspace, source: str) -> Template:
    return work.output.ledger.get("template", source, Template) or Template()


def delivered(work: Workspace, source: str) -> str:
    """The converted text, with the secrets' values back in it."""
    return work.snapshot.reveal(stored(work, source).text)


def is_current(work: Workspace, source: str) -> bool:
    return stored(work, source).made_from == _digest(work, source)


def convert_template(work: Workspace, source: str) -> None:
    entry = stored(work, source)
    if not is_current(work, source) and entry.run != work.run:
        try:
            text, problem = _translated(work, source)
        except (StoppedError, ModelError) as error:
            text, problem = "", str(error)
        entry = replace(entry, problem=problem, run=work.run) if problem else Template(_digest(work, source), text)
    keep_template(work, source, entry)


def keep_template(work: Workspace, source: str, entry: Template) -> None:
    work.output.ledger.put("template", source, entry)
    path = work.plan.draft.files[source].target
    # Only the file has the secrets of an outdated template, if they have since left the source.
    if is_current(work, source) or (entry.made_from and work.output.read_bytes(path) is None):
        work.output.write(path, delivered(work, source))


def mended_template(work: Workspace, source: str, differences: str, round_: int) -> tuple[str, str]:
    """A new text for a template whose pages differ from the original's, or else why there is none."""
    old, original = stored(work, source).text, work.snapshot.text(source)
    if count_tokens(old) > work.plan.sizes.batch_tokens:
        return "", "it is too long to mend in one reply"
    problems = fit(differences, work.plan.sizes.batch_tokens // 2)
    task = render("convert/template_repair", source=source, text=original, converted=old, problems=problems)
    try:
        said = work.ask(
            _system(work), task, partial(_context, work, source), output_room(work, count_tokens(old)), round_
        )
    except (StoppedError, ModelError) as error:
        return "", str(error)
    text = found[1].removesuffix("\n") + "\n" * original.endswith("\n") if (found := _REPLY.search(said.text)) else old
    problem = NOT_AT_FAULT if text == old else "; ".join(template_problems(work, source, text))
    return ("", problem) if problem else (text, "")


def _system(work: Workspace) -> str:
    return render("convert/template_system", engine=engine(work), rules=work.plan.conventions.rules)


def template_problems(work: Workspace, source: str, text: str) -> list[str]:
    original = work.snapshot.text(source)
    problems = [*filter(None, [parse_problem(text, engine(work))]), *losses(original, text, dialect_of(original))]
    return [*problems, *work.plan.moved_templates.old_names_in("\n".join(TARGET_DIRECTIVE.findall(text)))]


def _digest(work: Workspace, source: str) -> str:
    return text_hash(f"{engine(work)}\n{work.snapshot.text(source)}")


def _translated(work: Workspace, source: str) -> tuple[str, str]:
    """The text, or else the problem."""
    original = work.snapshot.text(source)
    dialect = dialect_of(original)
    if dialect is None and not re.search(r"\{[{%#]|[$#]\w|<[#@]", original):
        return original, ""
    parts, problem = list(_parts(original, work.plan.sizes.batch_tokens)), ""
    for attempt in range(work.job.repairs + 1):
        written: list[str] = []
        for number, part in enumerate(parts, 1):
            task = render(
                "convert/template",
                source=source,
                dialect=dialect.name if dialect else "",
                engine=engine(work),
                text=part.removesuffix("\n"),
                part=number,
                parts=len(parts),
                so_far="".join(written)[-600:],
                problem=fit(problem, FEEDBACK_TOKENS),
            )
            room = output_room(work, count_tokens(part))
            said = work.ask(_system(work), task, partial(_context, work, source), room, attempt)
            if not (found := _REPLY.search(said.text)):
                problem = "the reply was cut off" if said.cut_off else "the reply had no <converted> element"
                break
            written.append(found[1].removesuffix("\n") + "\n" * part.endswith("\n"))
        else:
            if not (problem := "; ".join(template_problems(work, source, "".join(written)))):
                return "".join(written), ""
    return "", problem


def _parts(text: str, limit: int) -> Iterator[str]:
    """Whole lines, and where it can be, whole directives."""
    part, size, depth = "", 0, 0
    for line in text.splitlines(keepends=True):
        tokens = count_tokens(line)
        if part and size + tokens > (limit if depth else limit * 3 // 4):
            yield part
            part, size = "", 0
        part, size = part + line, size + tokens
        for mark in re.findall(r"\[%|<[%?]|%\]|[%?]>", line):
            depth = mark[0] in "[<"
    yield part


def _context(work: Workspace, source: str, budget: int) -> str:
    """The converted code that sets the engine up or names this template, and the members that the template uses."""
    name, words = PurePosixPath(source).name.partition(".")[0], set(re.findall(r"\w+", work.snapshot.text(source)))
    names_it = re.compile(rf"""['"/]{re.escape(name)}(?:\.[\w.]+)?['"]""")
    setting_up, members, rendering = list[str](), list[str](), list[str]()
    for file in work.plan.files:
        members += [
            f"- {each.name} is now {'the method' if each.kind == 'function' else 'the attribute'} {each.full_target}"
            for each in file.definitions
            if each.owner and not each.constructor and each.symbol.name in words
        ]
        for block in work.blocks(file):
            found = setting_up if _SETS_UP_ENGINE.search(block.text) else rendering
            if found is setting_up or names_it.search(block.text):
                found.append(f"From {file.target}:\n{fit(block.text, CODE_TOKENS)}")
    lists = ("\n".join(lines) for lines in (work.plan.moved_templates.notes, members) if lines)
    entries = [*setting_up[:3], *lists, *rendering[:3]]
    return fit("\n\n".join(["## The converted application", *entries]), budget) if entries and budget > 50 else ""
