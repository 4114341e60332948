"""Checks a model's text against the code, and takes out what the code does not bear out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ...kb import Snapshot
from ...kb.records import Span
from ..citations import check_citations, find_citations
from .names import Names

CODE_SPAN = re.compile(r"(?<!`)(?P<ticks>`+)(?!`)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)")

_FENCE = re.compile(r"^[ \t>]*(?P<fence>`{3,}|~{3,})[^`\n]*\n(?P<body>.*?)(?:^[ \t>]*(?P=fence).*?$|\Z)", re.M | re.S)
_WRAPPED = re.compile(r"\s*```(?:markdown|md)\n(.*)\n```\s*", re.DOTALL)
_SOFT_BREAK = re.compile(r"^(?![#|])(.*\S) *\n *(?![-*+#|>\s]|\d+[.)] |\Z)", re.MULTILINE)
_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)]|#+) +|")
_SENTENCE_BREAK = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?](?: *\[[^\]]*\d\])*\s+(?=[A-Z`*])")
_ARROW = r"\s*(?:→|⟶|⇒|-+>|=+>)\s*"
_BARE_CODE = re.compile(
    r"(?<![\w/.:-])(?:[\w./-]+\.[a-z]\w*\b(?!\()|[^\W\d][\w.:]*\(\)|\w+(?:::\w+)+|[^\W_]+(?:_[^\W_]+)+)"
)
_BARE_ARROW = re.compile(r"(?<![\w./])(?=(\w[\w./]*) (?:→|⟶|⇒|-+>) ([\w./]*\w))")
_LOOSE_CITATION = re.compile(r"(?<![^\s(])(`?)\[?([\w./-]+\.[A-Za-z]\w*):(L?\d+(?:-L?\d+)?)\]?\1(?![\w\]:-])")
_LIBRARY_NAME = re.compile(r"[A-Z]\w+\.js")


@dataclass(frozen=True, slots=True)
class Fault:
    claim: str
    reason: str

    def __str__(self) -> str:
        return f"{self.claim}: {self.reason}"


@dataclass(frozen=True, slots=True)
class Review:
    text: str
    """Without the faults: a wrong citation is dropped, and so is a sentence with a wrong name or arrow."""
    faults: tuple[Fault, ...]


class Reviewer:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._names = Names(snapshot)

    def review(self, text: str, paths: Sequence[str] = ()) -> Review:
        """A shortened path in a citation is looked for among `paths`."""
        review = self._once(wrapped[1] if (wrapped := _WRAPPED.fullmatch(text)) else text, paths)
        # What closes over a gap can read as a new citation or arrow.
        while review.faults and (again := self._once(review.text, paths)).faults:
            review = Review(again.text, review.faults + again.faults)
        return review

    def _once(self, text: str, paths: Sequence[str]) -> Review:
        faults: list[Fault] = []
        for block in _FENCE.finditer(text):
            opening = " ".join(block["body"].split())[:80]
            faults.append(Fault(f'the block "{opening}"', "code and diagrams come only from the scan"))
        text = self._keep_real_citations(_unwrap(_FENCE.sub("", text)), paths, faults)
        lines = [kept for line in text.split("\n") if (kept := self._keep_true_sentences(line, faults)) is not None]
        return Review(_tidy("\n".join(lines)), tuple(dict.fromkeys(faults)))

    def _keep_real_citations(self, text: str, paths: Sequence[str], faults: list[Fault]) -> str:
        files = self._snapshot.files
        bracketed = [range(mention.start, mention.end) for mention in find_citations(text, files)]

        def bracket(loose: re.Match[str]) -> str:
            is_loose = self._names.is_path(loose[2]) and not any(loose.start(2) in span for span in bracketed)
            return f"[{loose[2]}:{loose[3]}]" if is_loose else loose[0]

        text = _LOOSE_CITATION.sub(bracket, text)
        for mention in reversed(list(find_citations(text, files))):
            known = {*paths, *(span.path for span in mention.spans if span.path in files)}
            whole_files = [Span(path, 1, files[path].lines) for path in known]
            checked = check_citations(text[mention.start : mention.end], self._snapshot, whole_files)
            faults[:0] = [Fault(str(citation), citation.problem) for citation in checked.wrong]
            kept = " ".join(str(citation) for citation in checked.citations if citation.verified)
            before, after = text[: mention.start], re.sub(r"\A\([^()\s]*\)", "", text[mention.end :])
            if before.endswith("`") and after.startswith("`") and before.rpartition("\n")[2].count("`") % 2:
                before, after = before[:-1], after[1:]
            if not kept and before.endswith("(") and after.startswith(")"):
                before, after = before[:-1], after[1:]
            text = (before + kept if kept else before.rstrip(" ")) + after
        return text

    def _keep_true_sentences(self, line: str, faults: list[Fault]) -> str | None:
        marker = _MARKER.match(line)
        assert marker is not None
        kept: list[str] = []
        sentences = _sentences(line[marker.end() :])
        for sentence in sentences:
            found = list(self._faults(sentence))
            faults += found
            kept += [] if found else [sentence]
        return marker[0] + "".join(kept).rstrip() if kept else None

    def _faults(self, sentence: str) -> Iterator[Fault]:
        for mention in reversed(list(find_citations(sentence, self._snapshot.files))):
            sentence = sentence[: mention.start] + sentence[mention.end :]
        quoted = list(CODE_SPAN.finditer(sentence))
        plain = CODE_SPAN.sub("``", sentence)
        bare = [word for word in _BARE_CODE.findall(plain) if self._is_code(word)]
        for written in [*(span["code"].strip() for span in quoted), *bare]:
            if reason := self._names.lacks(written):
                yield Fault(f"`{written}`", reason)
        arrows = [
            (a["code"], b["code"]) for a, b in pairwise(quoted) if re.fullmatch(_ARROW, sentence[a.end() : b.start()])
        ]
        arrows += [ends for ends in _BARE_ARROW.findall(sentence.replace("`", " ")) if all(map(self._is_code, ends))]
        for source, target in arrows:
            if not self._names.has_arrow(source, target):
                yield Fault(f"`{source}` → `{target}`", "the scan has no such call or import")

    def _is_code(self, word: str) -> bool:
        """Of a word outside backticks, where most dots are only abbreviations."""
        if self._names.is_path(word):
            return not _LIBRARY_NAME.fullmatch(word)
        return any(mark in word for mark in ("_", "::", "()"))


def _sentences(line: str) -> list[str]:
    code = [range(*span.span()) for span in CODE_SPAN.finditer(line)]
    ends = [end.end() for end in _SENTENCE_BREAK.finditer(line) if not any(end.start() in span for span in code)]
    return [line[start:end] for start, end in pairwise([0, *ends, len(line)])]


def _unwrap(text: str) -> str:
    """One line for each paragraph or item, so that a sentence is never split between two."""
    joins = 1
    while joins:
        text, joins = _SOFT_BREAK.subn(r"\1 ", text)
    return text


def _tidy(text: str) -> str:
    """Drops the headings that were left with nothing under them."""
    text = re.sub(r"^#+ .*\n*\Z|^(#+) .*\n+(?=\1 )", "", text.strip(), flags=re.MULTILINE)
    return re.sub(r"\n{3,}", "\n\n", text).strip()
