"""What a file, a folder or a project says about itself in its own documentation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import PurePosixPath

from ...kb import Snapshot
from ...kb.records import Span
from ...kb.text import without_licence

_FOLDER_DOCS = ("readme", "__init__", "doc", "package-info", "mod", "lib", "index")
_INLINE_MARKUP = (
    (re.compile(r":(?:\w+:)+`[~!]?\.?([^`<]+?)\s*(?:<[^`>]*>)?`"), r"`\1`"),  # reST roles
    (re.compile(r"`([^`<]+?)\s*(?:<[^`>]*>)?`__?"), r"\1"),  # reST links
    (re.compile(r"``(.+?)``"), r"`\1`"),
    (re.compile(r"\bC<([^<>]+)>"), r"`\1`"),  # POD
    (re.compile(r"\b[LBIF]<([^<>|]+)(?:\|[^<>]*)?>"), r"\1"),
    (re.compile(r'(?<![\w:])(?:[A-Z][\w:]*)?/"([^"`]+)"'), r"`\1`"),
    (re.compile(r"\A[\w:./]+ - (?=\w)"), ""),  # the NAME line of a manual page
    (re.compile(r"\{@(?:link|code) ([^}]+)\}"), r"`\1`"),  # Javadoc
    (re.compile(r"\[([^\[\]]+)\](?:\([^()]*\)|\[[^\[\]]*\])"), r"\1"),  # Markdown links
    (re.compile(r"\*\*(\w[^*]*)\*\*"), r"\1"),
)
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!?](?=\s+[^a-z\s]|$)")
_NO_PURPOSE = re.compile(r"(?i:-\*-|type: ignore|noqa)|\A(?:[A-Z]+|[\w-]+\.\w+)\Z")
"""A directive, a label such as `STABLE`, or a file's name."""
_DESCRIPTION = re.compile(r"^[ \t]*(?:Description|Purpose):[ \t]+(?=\S)", re.MULTILINE)
_PARAGRAPH_END = re.compile(r"\n\s*(?:\n|(?=(?:Args|Inputs?|Notes?|Returns?|Revisions):|[:@](?:param|return)))")
_RULE = re.compile(r"^\s*([=~^*#-])\1{2,}\s*$", re.MULTILINE)
_NOT_PROSE = re.compile(r"\s*(?:[#<|>=:!]|\[!|\.\. |```|[-*+] )|\s{4}|\t|\[[^\]]+\]:")
_LONGEST_PARAGRAPH = 700


@dataclass(frozen=True, slots=True)
class Quote:
    """Plain text, with backticks around code."""

    text: str
    source: Span


def first_paragraph(doc: str) -> str:
    if labelled := _DESCRIPTION.search(doc):
        doc = doc[labelled.end() :]
    paragraphs = _PARAGRAPH_END.split(without_licence(_RULE.sub("", doc)).strip())
    paragraph = " ".join(next((text for text in paragraphs if not _NO_PURPOSE.search(text)), "").split())
    paragraph = paragraph[: 2 * _LONGEST_PARAGRAPH]
    for markup, plain in _INLINE_MARKUP:
        paragraph = markup.sub(plain, paragraph)
    return shorten(re.sub(r"::$", ".", paragraph), _LONGEST_PARAGRAPH)


def first_sentence(doc: str, limit: int = 200) -> str:
    paragraph = first_paragraph(doc)
    end = _SENTENCE_END.search(paragraph)
    return shorten(paragraph[: end.end()] if end else paragraph, limit)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit].rsplit(" ", 1)[0] + "…"


def file_purpose(snapshot: Snapshot, path: str) -> Quote | None:
    """The file's own doc, else that of the type that makes up most of it."""
    if PurePosixPath(path).stem.lower() == "readme" or path.endswith((".md", ".rst")):
        return _opening_prose(snapshot, path)
    outline = snapshot.outline(path)
    if text := first_paragraph(outline.doc):
        place = _where_written(snapshot, path, outline.doc)
        below = "".join(snapshot.lines(path)[place.start_line : place.start_line + 1]).strip()
        is_about_command = snapshot.files[path].language == "bash" and below[:1] not in ("", "#")
        is_heading = below.startswith("####") and len(text.split()) <= 2
        return None if is_about_command or is_heading else Quote(text, place)
    if path.endswith(".pm") and (manual := f"{path.removesuffix('.pm')}.pod") in snapshot.files:
        return file_purpose(snapshot, manual)
    types = [symbol for symbol in outline.symbols if symbol.kind in ("class", "module") and symbol.doc]
    main = max(types, key=lambda symbol: symbol.length, default=None)
    if main and 2 * main.length >= snapshot.files[path].lines and (text := first_paragraph(main.doc)):
        return Quote(text, main.span)
    return None


def described(snapshot: Snapshot, purpose: Quote) -> Quote:
    """The same, followed by the start of the file's DESCRIPTION if it has one."""
    lines = snapshot.lines(purpose.source.path)
    section = pod_section(lines, "DESCRIPTION")
    paragraph = list(takewhile(str.strip, lines[section.start : section.stop]))
    if not paragraph:
        return purpose
    source = Span(purpose.source.path, section.start + 1, section.start + len(paragraph))
    return Quote(f"{purpose.text.rstrip('.')}. {first_paragraph(' '.join(paragraph))}", source)


def pod_section(lines: Sequence[str], title: str) -> range:
    """The lines under a first-level heading of Perl's POD, counted from 0, without blank ones at the ends."""
    heading = next((index for index, line in enumerate(lines) if line.rstrip() == f"=head1 {title}"), len(lines))
    end = next((index for index in range(heading + 1, len(lines)) if lines[index].startswith("=")), len(lines))
    written = [index for index in range(heading + 1, end) if lines[index].strip()]
    return range(written[0], written[-1] + 1) if written else range(0)


def group_purpose(snapshot: Snapshot, paths: Sequence[str]) -> Quote | None:
    """From the file that speaks for the group: a README, a package's doc, or the module named like its folder."""
    if len(paths) == 1:
        return file_purpose(snapshot, paths[0])
    stems = {path: PurePosixPath(path).with_suffix("") for path in paths}
    top = min(len(stem.parts) for stem in stems.values())
    folders = {folder for stem in stems.values() for folder in stem.parents}
    highest = [path for path, stem in stems.items() if len(stem.parts) == top]
    speakers = [path for name in _FOLDER_DOCS for path in highest if stems[path].name.lower() == name]
    heads = [path for path in highest if stems[path] in folders]
    # One of many modules that each have a folder does not speak for them all.
    namesakes = [
        path for path in heads if 2 * sum(other.startswith(f"{stems[path]}/") for other in paths) + 2 >= len(paths)
    ]
    return next((quote for path in speakers + namesakes if (quote := file_purpose(snapshot, path))), None)


def project_purpose(snapshot: Snapshot, package_roots: Sequence[str]) -> list[Quote]:
    """From its README, else from each of its top packages."""
    readmes = [path for path in snapshot.files if re.fullmatch(r"readme(\.\w+)?", path, re.IGNORECASE)]
    for paths in (readmes[:1], package_roots):
        if quotes := [quote for path in paths if (quote := file_purpose(snapshot, path))]:
            return quotes
    return [quote] if (quote := group_purpose(snapshot, list(snapshot.files))) else []


def _where_written(snapshot: Snapshot, path: str, doc: str) -> Span:
    opening = doc.strip().split("\n", 1)[0][:30]
    line = next((number for number, text in enumerate(snapshot.lines(path), 1) if opening in text), 1)
    return Span(path, line, line)


def _opening_prose(snapshot: Snapshot, path: str) -> Quote | None:
    """The first paragraph that is not a title, a badge or a list."""
    lines = [*snapshot.lines(path)[:200], ""]
    start = 0
    for end, line in enumerate(lines):
        if line.strip() and not line.startswith("#"):
            continue
        block = "\n".join(lines[start:end])
        is_prose = not _NOT_PROSE.match(block) and not _RULE.search(block)
        if is_prose and len((text := first_paragraph(block)).split()) >= 3:
            return Quote(text, Span(path, start + 1, end))
        start = end + 1
    return None
