"""Reads a page's scripts as JavaScript, and its tags for the templates and the members that they name."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from ...outline import UNKNOWN, Call, Import, Outline, Read, Symbol
from ...scan.scanner import Scanned, Scanner, SourceFile, load_scanner
from ...text import Lines
from .. import LANGUAGES
from .dialects import DIALECTS

_SCRIPT = re.compile(r"<script\b([^<>]*)>((?:(?!</?script\b)[\s\S])*+)</script", re.IGNORECASE)
_OTHER_TYPE = re.compile(r"""type=["']?(?!module|\w+/(?:java|ecma|type)script|text/babel)\w""", re.IGNORECASE)
_SOURCE = re.compile(r"""\bsrc=["'](?!\w+:|//)([\w./-]+)["'?]""")
_TYPESCRIPT = re.compile(r"""lang=["']?(?:ts|typescript)\b""")
_STRING = re.compile(r"""'(?:(?!#\{)[^'\\\n]|\\.)*+'|"(?:[^"\\\n$#]|\\.)*+"|(?<=\s)# .*""")
_MEMBER = re.compile(r"(?<![\w/])(\w*)(?:\([^()]{0,200}\)|[)\]}])?(?:\??\.|\??->|::)(?=([a-zA-Z_]\w*[?!]?(?![\w/])))")
_SHORTEST_CHUNK, _LONGEST_CHUNK = 15, 50


def scanner(language: str) -> Scanner:
    return MarkupScanner(language)


class MarkupScanner:
    def __init__(self, language: str) -> None:
        self._dialect = DIALECTS[language]
        self._is_template = bool(LANGUAGES[language].host)
        self._is_component = not LANGUAGES[language].is_markup

    def scan(self, file: SourceFile) -> Scanned:
        text, lines = _blank(self._dialect.comment, file.text), Lines(file.text)
        scanned = self._scripts(replace(file, text=_blank(self._dialect.code, text) if self._is_template else text))
        outline = scanned.outline
        if self._is_template:
            reads, templates = tuple(self._reads(text, lines)), tuple(self._includes(text, lines))
            outline = replace(outline, template_reads=reads, templates=templates)
        else:
            reads = self._reads(_SCRIPT.sub(_spaces, text), lines)
            calls = (Call(name, line, "", UNKNOWN if on else "", is_reference=True) for name, line, _, on in reads)
            outline = replace(outline, calls=(*outline.calls, *calls))
        blocks = list(self._blocks(file.path, text, lines))
        return replace(
            scanned,
            outline=replace(outline, symbols=tuple(sorted([*outline.symbols, *blocks], key=lambda s: s.start_line))),
            is_code=self._is_template or self._is_component or bool(outline.symbols or outline.imports),
            cuts=tuple(_cuts(file.text, {block.start_line for block in blocks}, outline)),
        )

    def _scripts(self, file: SourceFile) -> Scanned:
        """The scripts are read as one file, in which the markup is blank, so that every line stays where it is."""
        parts, sources, position, language = list[str](), list[Import](), 0, "javascript"
        for script in _SCRIPT.finditer(file.text):
            if source := _SOURCE.search(script[1]):
                module = source[1] if source[1].startswith(".") else f"./{source[1].lstrip('/')}"
                sources.append(Import(module, file.text.count("\n", 0, script.start()) + 1, "*", kind="script"))
            if script[2].strip() and not _OTHER_TYPE.search(script[1]):
                parts += [_blanks(file.text[position : script.start(2)]), script[2]]
                position, language = script.end(2), "typescript" if _TYPESCRIPT.search(script[1]) else language
        if not parts:
            return Scanned(Outline(imports=tuple(sources)))
        scanned = load_scanner(language).scan(replace(file, text="".join(parts)))
        outline = replace(scanned.outline, imports=(*sources, *scanned.outline.imports), entry_points=())
        # A template's script is whole only once its tags are filled in, and its tree would not fit the page's text.
        return replace(scanned, outline=outline) if self._is_component else Scanned(outline)

    def _reads(self, text: str, lines: Lines) -> Iterator[Read]:
        """A member has a receiver, which is `UNKNOWN` if it is no plain name. A function has none."""
        found: set[Read] = set()
        for tag in re.finditer(self._dialect.code, text, re.MULTILINE):
            start, code = tag.start(tag.lastindex or 0), _STRING.sub(_spaces, tag[tag.lastindex or 0])
            for member in _MEMBER.finditer(code):
                found.add(Read(member[2], lines.number_at(start + member.end()), "", member[1] or UNKNOWN))
            for function in re.finditer(self._dialect.functions, code):
                found.add(Read(function[1], lines.number_at(start + function.start(1))))
        for attribute in re.finditer(self._dialect.properties, text):
            path, line = [UNKNOWN, *attribute[1].split(".")], lines.number_at(attribute.start(1))
            found.update(Read(name, line, "", receiver) for receiver, name in pairwise(path))
        return iter(sorted(found, key=lambda read: (read.line, read.name, read.receiver)))

    def _includes(self, text: str, lines: Lines) -> Iterator[Import]:
        for rule in self._dialect.includes:
            folder, _, pattern = rule.partition("/=>") if "/=>" in rule else ("", "", rule)
            for found in re.finditer(pattern, text):
                name = f"{folder}/{found[1]}" if folder else found[1]
                yield Import(name, lines.number_at(found.start(1)), kind="include")

    def _blocks(self, path: str, text: str, lines: Lines) -> Iterator[Symbol]:
        for found in re.finditer(self._dialect.blocks, text):
            line = lines.number_at(found.start())
            yield Symbol(found[1], found[1], "section", path, line, line, line)


def _cuts(text: str, blocks: set[int], outline: Outline) -> Iterator[int]:
    """At each named block, and else after a blank line that is outside any script's definitions."""
    inside = {line for symbol in outline.symbols for line in range(symbol.lead_line + 1, symbol.end_line + 1)}
    last, after_blank = 1, False
    for number, line in enumerate(text.split("\n"), 1):
        is_shallow = len(line) - len(line.lstrip()) <= 4
        is_due = number - last >= (_SHORTEST_CHUNK if after_blank and is_shallow else _LONGEST_CHUNK)
        if number not in inside and (number in blocks or is_due):
            yield (last := number)
        after_blank = not line.strip()


def _blank(pattern: str, text: str) -> str:
    return re.sub(pattern, _spaces, text, flags=re.MULTILINE)


def _spaces(found: re.Match[str]) -> str:
    return "\n".join(" " * len(line) for line in found[0].split("\n"))


def _blanks(text: str) -> str:
    """As many bytes as the text has, so that the syntax tree's offsets hold."""
    return "\n".join(" " * len(line.encode()) for line in text.split("\n"))
