"""The answer when there is no model to write one: the best passages, quoted."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...kb.records import Span
from ..citations import CheckedText, Citation

if TYPE_CHECKING:
    from ...kb.snapshot import Snapshot

PASSAGE_TOKENS = 1_500
MOST_PASSAGES = 6


def quote_passages(snapshot: "Snapshot", spans: Sequence[Span]) -> CheckedText:
    citations = tuple(Citation(each.path, each.start_line, each.end_line, True) for each in spans[:MOST_PASSAGES])
    quotes: list[str] = []
    for citation in citations:
        code = snapshot.excerpt(citation.path, citation.start_line, citation.end_line)
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
        quotes.append(f"{citation}\n{fence}{snapshot.files[citation.path].language}\n{code}\n{fence}")
    return CheckedText("\n\n".join(quotes) or "Nothing matches. Try other words, or a name from the code.", citations)
