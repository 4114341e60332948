"""What every tool returns, and the limits on what may be asked of one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ..kb import InputError
from ..kb.records import Span
from .tokens import count_tokens, fits

DEFAULT_BUDGET = 2_000
MAX_BUDGET = 1_000_000


@dataclass(frozen=True, slots=True)
class Context:
    """Text for a prompt, within a token budget."""

    text: str
    tokens: int
    sources: tuple[Span, ...] = ()
    """The source lines that `text` holds whole, and no others."""
    omitted: int = 0
    """How many passages, rows or lines were left out."""

    @classmethod
    def of(cls, text: str, sources: Iterable[Span] = (), omitted: int = 0) -> "Context":
        return cls(text, count_tokens(text), tuple(sources), omitted)


def check_budget(budget: int) -> None:
    if not 1 <= budget <= MAX_BUDGET:
        raise InputError(f"the budget must be between 1 and {MAX_BUDGET:,} tokens, not {budget}")


def first_that_fits(wordings: Iterable[str], budget: int) -> str:
    """A notice is worded shorter or dropped, never cut: half of one would mislead."""
    return next((wording for wording in wordings if fits(wording, budget)), "")


def notice_only(budget: int, *wordings: str, omitted: int = 0) -> Context:
    return Context.of(first_that_fits(wordings, budget), omitted=omitted)


def citation(span: Span) -> str:
    return f"[{span.path}:{span.start_line}-{span.end_line}]"


def numbered(number: int, line: str) -> str:
    return f"{number}\t{line}" if line else str(number)


def fenced(text: str, language: str) -> str:
    """A Markdown code block that no backticks in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
