"""Shows an answer as it is written, and again once its citations are checked."""

import json
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ...agents.chat.events import Answer, Discard, Event, Token, ToolUse
from ...agents.citations import Citation
from .output import harmless, print_code, print_line

if TYPE_CHECKING:
    from rich.console import RenderableType

    from ...kb import Snapshot

DRAFT_LINES = 12
MAX_WIDTH = 110


def watch_answer(events: Iterable[Event], *, live: bool) -> Answer:
    """The answer that the events end with. A draft is shown only where it can be taken back: on a terminal."""
    if live and sys.stdout.isatty():
        events = _shown_live(events)
    *_, answer = events
    assert isinstance(answer, Answer)
    return answer


def print_answer(answer: Answer, snapshot: "Snapshot") -> None:
    if not sys.stdout.isatty():
        print_line(answer.answer)
    elif answer.model is None and answer.citations:
        for citation in answer.citations:
            print_line(str(citation), "bold cyan")
            print_code(
                snapshot.excerpt(citation.path, citation.start_line, citation.end_line),
                citation.path,
                citation.start_line,
            )
            print_line()
        print_line(answer.answer.splitlines()[-1], "dim")
    else:
        from rich.console import Console

        console = Console()
        console.print(_markdown(answer), width=min(console.width, MAX_WIDTH))
    if answer.model is not None:
        print_line()
        for citation in answer.citations:
            print_line(_source_line(citation, snapshot), "cyan" if citation.verified else "red")
        print_line(f"{answer.model}: {answer.usage}", "dim")


def _source_line(citation: Citation, snapshot: "Snapshot") -> str:
    place = f"{citation.path}:{citation.start_line}-{citation.end_line}"
    if not citation.verified:
        return f"unverified  {place}  {citation.problem}"
    opening = snapshot.excerpt(citation.path, citation.start_line, citation.end_line).strip().partition("\n")[0]
    return f"verified    {place}  {opening if len(opening) <= 60 else opening[:57] + '...'}"


def _shown_live(events: Iterable[Event]) -> Iterable[Event]:
    from rich.console import Group
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    draft, spinner = "", Spinner("dots", "reading")
    with Live(spinner, transient=True, refresh_per_second=12) as live:
        for event in events:
            match event:
                case Token(text):
                    draft += text
                    spinner.update(text="writing")
                case Discard(reason):
                    draft = ""
                    spinner.update(text=reason)
                case ToolUse(name, arguments):
                    call = f"{name} {' '.join(json.dumps(each, ensure_ascii=False) for each in arguments.values())}"
                    live.console.print(Text(harmless(call), "dim"), no_wrap=True, overflow="ellipsis")
                case _:
                    pass
            tail = Text(harmless(draft[-2_000:]), "dim").wrap(live.console, min(live.console.width, MAX_WIDTH))
            live.update(Group(*tail[-DRAFT_LINES:], spinner))
            yield event


def _markdown(answer: Answer) -> "RenderableType":
    """Links, HTML and entities stay as they were written, so that nothing is hidden and no control gets back in."""
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from rich.markdown import Markdown

    cited = [harmless(str(citation)) for citation in answer.citations]

    def citation_as_code(state: StateInline, silent: bool) -> bool:
        # Otherwise [pkg/__init__.py:1-2] would lose its underscores to bold.
        found = next((each for each in cited if state.src.startswith(each, state.pos)), "")
        if found and not silent:
            state.push("code_inline", "code", 0).content = found
        state.pos += len(found)
        return bool(found)

    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.inline.ruler.before("link", "citation", citation_as_code)
    parser.disable(["link", "image", "reference", "autolink", "entity"])
    rendered = Markdown("", code_theme="ansi_dark")
    rendered.parsed = parser.parse(harmless(answer.answer))
    return rendered
