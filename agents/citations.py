"""Finds the citations in a model's text, and checks each against the code and against what the model was shown."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..kb import Snapshot
from ..kb.records import Span

UNVERIFIED = "(unverified)"

# A path may hold brackets of its own, as in app/[id]/page.tsx.
_BRACKETS = re.compile(r"\[((?:[^\[\]\n]|\[{1,2}[^\[\]\n:]{1,80}\]{1,2}){3,600})\]")
_LINES = r"L?(?P<start>\d{1,12})(?: ?[-\u2013\u2014] ?L?(?P<end>\d{1,12}))?"
_ITEM = re.compile(rf"\s*(?:`?(?P<path>[^:`]+?)`?: ?)??{_LINES}`?\s*(?:[,;]|$)")
_ENDING = re.compile(rf":{_LINES}\]")
_LONGEST_PATH = 600
_CODE = re.compile(r"^ *(?P<fence>`{3,}|~{3,})[^`\n]*\n.*?(?:^ *(?P=fence)|\Z)|`[^`\n]+`", re.MULTILINE | re.DOTALL)
_FILE_LIKE = re.compile(r"\w/\S|\.[A-Za-z]\w*$")


@dataclass(frozen=True, slots=True)
class Citation:
    path: str
    start_line: int
    end_line: int
    verified: bool
    problem: str = ""

    def __str__(self) -> str:
        return f"[{self.path}:{self.start_line}-{self.end_line}]"


@dataclass(frozen=True, slots=True)
class Mention:
    """One pair of brackets at `text[start:end]`, which may list several places."""

    start: int
    end: int
    spans: tuple[Span, ...]


@dataclass(frozen=True, slots=True)
class CheckedText:
    text: str
    """Each citation is in the form `[path:start-end]`, and a wrong one is followed by `(unverified)`."""
    citations: tuple[Citation, ...]
    """In order of first appearance, each once."""

    @property
    def wrong(self) -> tuple[Citation, ...]:
        return tuple(citation for citation in self.citations if not citation.verified)

    @property
    def supported(self) -> bool:
        return any(citation.verified for citation in self.citations)


def check_citations(text: str, snapshot: Snapshot, shown: Iterable[Span]) -> CheckedText:
    """A citation is verified only if its lines exist and all of them are among those `shown`."""
    shown = sorted(shown, key=lambda span: span.start_line)
    citations: list[Citation] = []
    parts: list[str] = []
    position = 0
    for mention in find_citations(text, snapshot.files):
        checked = [_verify(span, snapshot, shown) for span in mention.spans]
        marked = " ".join(str(each) if each.verified else f"{each} {UNVERIFIED}" for each in checked)
        parts += [text[position : mention.start], marked]
        citations += checked
        position = mention.end
        if text.startswith(f" {UNVERIFIED}", position):
            position += len(UNVERIFIED) + 1
    return CheckedText("".join(parts) + text[position:], tuple(dict.fromkeys(citations)))


def find_citations(text: str, files: Collection[str] = ()) -> Iterator[Mention]:
    """Also reads the forms that models slip into: `[a.py:7]`, `[a.py:L1-L2]` and `[a.py:1-2, 9-12; b.py:3-4]`."""
    exact = list(_exact_mentions(text, files))
    taken = {position for mention in exact for position in range(mention.start, mention.end)}
    others = [each for each in _loose_mentions(text, files) if taken.isdisjoint(range(each.start, each.end))]
    return iter(sorted([*exact, *others], key=lambda mention: mention.start))


def _exact_mentions(text: str, files: Collection[str]) -> Iterator[Mention]:
    """A file of the project is known by its name, even if that holds a colon, a backtick or a lone bracket."""
    position = 0
    for ending in _ENDING.finditer(text):
        start = ending.start()
        earliest = max(position, start - _LONGEST_PATH)
        while (start := text.rfind("[", earliest, start)) >= 0:
            if (path := text[start + 1 : ending.start()]) in files:
                position = ending.end()
                yield Mention(start, position, (_span(path, ending),))
                break


def _loose_mentions(text: str, files: Collection[str]) -> Iterator[Mention]:
    code = [range(*match.span()) for match in _CODE.finditer(text)]
    for match in _BRACKETS.finditer(text):
        items = _items(match[1])
        if not items:
            continue
        path, is_range = items[0]["path"].strip(), items[0]["end"] is not None
        follows_name = re.match(r"[\w)]", text[max(0, match.start() - 1) : match.start()]) is not None
        in_code = any(match.start() in block for block in code)
        if path in files:
            is_citation = True
        elif in_code:  # most likely a slice, such as data[self.start:10]
            is_citation = is_range and not follows_name and _FILE_LIKE.search(path) is not None
        else:
            is_plain_name = is_range and not follows_name and path.isidentifier()
            is_citation = is_plain_name or _FILE_LIKE.search(path) is not None
        if is_citation:
            yield Mention(match.start(), match.end(), tuple(_spans(items)))


def _items(listed: str) -> list[re.Match[str]]:
    items: list[re.Match[str]] = []
    position = 0
    while position < len(listed):
        item = _ITEM.match(listed, position)
        if item is None or not (items or item["path"]):
            return []
        items.append(item)
        position = item.end()
    return items


def _spans(items: Iterable[re.Match[str]]) -> Iterator[Span]:
    path = ""
    for item in items:
        path = (item["path"] or path).strip()
        yield _span(path, item)


def _span(path: str, lines: re.Match[str]) -> Span:
    return Span(path, int(lines["start"]), int(lines["end"] or lines["start"]))


def _verify(span: Span, snapshot: Snapshot, shown: Sequence[Span]) -> Citation:
    path = _full_path(span.path, snapshot.files, shown)
    if path not in snapshot.files:
        problem = "there is no such file"
    elif not 1 <= span.start_line <= span.end_line:
        problem = "that is not a range of lines"
    elif span.end_line > snapshot.files[path].lines:
        problem = f"the file ends at line {snapshot.files[path].lines}"
    else:
        unseen = span.start_line
        for each in shown:
            if each.path == path and each.start_line <= unseen <= each.end_line:
                unseen = each.end_line + 1
        problem = "" if unseen > span.end_line else f"line {unseen} was not shown to the model"
    return Citation(path, span.start_line, span.end_line, verified=not problem, problem=problem)


def _full_path(written: str, files: Collection[str], shown: Iterable[Span]) -> str:
    """Models shorten paths. A tail is taken for the one shown file that ends so."""
    if written in files:
        return written
    tail = "/" + written.replace("\\", "/").removeprefix("./")
    matches = {span.path for span in shown if f"/{span.path}".endswith(tail)}
    return matches.pop() if len(matches) == 1 else written
