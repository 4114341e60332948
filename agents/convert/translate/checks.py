"""The checks that need no toolchain. Each returns its complaints, worded for the model and the report alike."""

import re
from collections.abc import Iterator, Sequence

from ....kb.records import SECRET_PLACEHOLDER
from ....tools.tokens import count_tokens
from ..blueprint.names import Definition
from ..plan.plan import FilePlan
from ..plan.units import Unit
from ..sources.source import without_comments
from ..targets.target import Block
from ..workspace import Workspace
from .imports import check_imports

ELISION = re.compile(
    r"(?:^|\s)(?:#|//|/\*|\"\"\")[^\n]*?(?P<words>"
    r"\b(?:rest|remainder|remaining|other|more|additional|existing)\b[^\n]{0,40}"
    r"\b(?:unchanged|omitted|elided|as (?:before|above)|the same|(?:go|goes) here|similarly|not shown)"
    r"|\.\.\. ?\(?(?:rest|remaining|more|other|existing|same|and so on|etc|snip)\b"
    r"|\brest of (?:the )?(?:code|function|method|file|class|implementation|table|entries|logic)\W*$"
    r"|for brevity|(?:code|implementation) goes here|your code here"
    r"|(?:TODO|FIXME)\W+(?:implement|convert|translate|port|finish|complete|fill)"
    r"|not (?:yet )?(?:converted|translated))"
    r"|^\s*(?P<dots>(?:#|//) ?\.\.\.)\s*$",
    re.I | re.M,
)
MAIN_GUARD = r"""^if __name__ == ["']__main__["']:"""
"""Where it only calls `main`, it may need no code; the whole file is checked for a way to start."""
INERT = re.compile(
    r"\b(?:use (?!overload|constant)|no |require |package |import |using |namespace )"
    r"[^;{\n]*(?:[({][^;]*?[)}][^;\n]*)?;?"
    r"|\bfrom \S+ import (?:\([^)]*\)|.*)|(?:our |push )?@(?:ISA|EXPORT\w*)\b[^;]*;|(?:our )?%EXPORT_TAGS[^;]*;"
    r"|^\s*\w+:(?=\s*\{)|(?:our |push )?@[\w:]+::ISA\b[^;]*;"
    rf"|{MAIN_GUARD}\s*(?:main\(\)|sys\.exit\(main\(\)\))\s*\Z"
    r"|__all__ *=\s*[(\[][^)\]]*[)\]]"
    r"|__PACKAGE__->meta->make_immutable|if (?:\w+\.)?TYPE_CHECKING:|[\"']use strict[\"']"
    r"|^\s*(?:\"[^\"\n]*\"|'[^'\n]*')$"
    r"|(?:module\.)?exports\S* *= *(?:\w+|\{[\w\s,]*\})|<\?php|^\s*(?:1|end|BEGIN|__END__|private|public:?)(?=\W*$)",
    re.M,
)
LITERAL = re.compile(r"""(?<![\w\\])(["'])([A-Za-z][\w ]{2,})\1""")
SHORTEST_SHARE = 0.2
JUDGED_BY_SIZE_FROM = 150
JUDGED_BY_LITERALS_FROM = 20
KEPT_LITERALS = 0.8


def may_be_omitted(unit: Unit) -> bool:
    return all(each.kind == "alias" for each in unit.definitions) and _is_inert(unit)


def _is_inert(unit: Unit) -> bool:
    aliases = [each.symbol for each in unit.definitions if each.kind == "alias"]
    lines = enumerate(unit.text.split("\n"), unit.start_line)
    code = "\n".join(line for n, line in lines if not any(each.start_line <= n <= each.end_line for each in aliases))
    return not INERT.sub("", without_comments(code)).strip("{}(); \t\n")


def check_unit(work: Workspace, file: FilePlan, unit: Unit, blocks: Sequence[Block]) -> list[str]:
    code = "\n".join(block.text for block in blocks if block.kind != "comment")
    problems = [problem for each in unit.definitions for problem in _counterpart(each, file, blocks, code, unit.text)]
    problems += check_abridged(unit.text, "\n".join(block.text for block in blocks))
    problems += work.plan.moved_templates.old_names_in(without_comments(code))
    # A package line has no body of its own, so anything beside it is top-level code.
    is_top_level = all(file.source_language.has_packages and each.kind == "class" for each in unit.definitions)
    if is_top_level and not (any(map(_does_something, blocks)) or _is_inert(unit)):
        problems.append("its source does something, but the reply has no code that does")
    return [*problems, *check_imports(work, file, blocks, unsettled=file.cycle or {file.source})]


def _does_something(block: Block) -> bool:
    """A word or two of prose can parse as a statement."""
    if block.kind == "statement":
        return bool(
            re.search(r"[(=:{]|\+\+|--|\b(?:raise|throw|del|assert|export|let)\b", without_comments(block.text))
        )
    return block.kind in ("function", "type") and not block.hollow


def _counterpart(
    definition: Definition, file: FilePlan, blocks: Sequence[Block], code: str, source: str
) -> Iterator[str]:
    def raises(text: str) -> bool:
        return bool(re.search(r"\b(?:die|croak|confess|throw|raise|abstract(?:method)?)\b", without_comments(text)))

    name, symbol = definition.target, definition.symbol
    if definition.kind == "alias":
        return
    if definition.nested or definition.kind in ("variable", "accessor"):
        if not (definition.constructor or re.search(rf"(?<!\w){re.escape(name)}(?!\w)", without_comments(code))):
            yield f"{symbol.name} has no counterpart: define `{definition.full_target}`"
    elif definition.kind == "function":
        names = (name, "__new__") if definition.constructor else (name,)
        found = [b for b in blocks if b.kind == "function" and b.name in names and b.owner == definition.owner]
        place = f"in class {definition.owner}" if definition.owner else "outside any class"
        if not found:
            yield f"{symbol.name} has no counterpart: define the function `{name}` {place}"
        elif all(block.hollow for block in found) and not (definition.trivial and raises(code) >= raises(source)):
            yield f"`{name}` has a placeholder for a body: convert all of {symbol.name}"
    else:
        kinds = ("header",) if definition.kind == "class" else ("header", "type")
        headers = [block.signature for block in blocks if block.kind in kinds and block.name == name]
        bases = [target for target in file.bases.get(name, ())[:1] if not re.search(rf"{target}\b", "".join(headers))]
        if not (headers or any(block.owner == name for block in blocks)):
            yield f"{symbol.name} has no counterpart: define the {definition.kind} `{name}`"
        elif headers and bases:
            yield f"`{name}` must inherit from `{bases[0]}`, as {symbol.name} does"


def check_abridged(source: str, code: str) -> Iterator[str]:
    """Signs that some of the source was left out."""
    for match in ELISION.finditer(code):
        if (match["words"] or match["dots"]).lower() not in source.lower():
            yield f"a comment stands in for code (`{match[0].strip()[-80:]}`): write all of it out"
            return
    source = without_comments(re.sub(r"^=[a-z].*?^=cut", "", source, flags=re.S | re.M))
    if secret := next((each for each in SECRET_PLACEHOLDER.findall(source) if each not in code), None):
        yield f"{secret} is gone: it stands for a secret, which is put back later, so copy it exactly"
    size, kept = count_tokens(" ".join(INERT.sub("", source).split())), count_tokens(" ".join(code.split()))
    if size >= JUDGED_BY_SIZE_FROM and kept < SHORTEST_SHARE * size:
        yield f"it has {kept} tokens for {size} of source, so code was dropped: convert all of it"
        return
    literals, squeezed = dict.fromkeys(found[2] for found in LITERAL.finditer(source)), _squeezed(code)
    lost = [literal for literal in literals if _squeezed(literal) not in squeezed]
    if len(literals) >= JUDGED_BY_LITERALS_FROM and len(lost) > (1 - KEPT_LITERALS) * len(literals):
        yield f"{len(lost)} of its {len(literals)} strings are gone, such as {lost[0]!r}: keep every entry"


def _squeezed(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).lower()
