"""What Perl keeps elsewhere than other languages do: descriptions in POD, and parameters in the body."""

import re
from collections.abc import Sequence

from ...kb.outline import Symbol

_UNPACKING = re.compile(r"\s*my\s*(?P<names>\([^()]*\)|[$@%]\w+)\s*=\s*(?P<source>[^;]*);")
_SHIFTS = re.compile(r"\(?(?:\s*shift\s*(?:,|\)?$))*")
_ARGUMENTS = re.compile(r"@_|\$_\[|\b(?:shift|pop)\b(?!\s*\(?\s*@\S)")


def pod_section(lines: Sequence[str], title: str) -> range:
    """The lines under a first-level heading, counted from 0, without the blank ones around them."""
    heading = next((index for index, line in enumerate(lines) if line.rstrip() == f"=head1 {title}"), len(lines))
    end = next((index for index in range(heading + 1, len(lines)) if lines[index].startswith("=")), len(lines))
    written = [index for index in range(heading + 1, end) if lines[index].strip()]
    return range(written[0], written[-1] + 1) if written else range(0)


def with_parameters(lines: Sequence[str], sub: Symbol) -> str:
    """`sub add($self, $item)` for a sub that begins by unpacking `@_`."""
    body = re.sub(r"(?m)(?:^|\s)# .*", "", "\n".join(lines[sub.start_line - 1 : sub.end_line])).partition("{")[2]
    body = re.sub(r"\A\s*local [^;]*;", "", body)
    names: list[str] = []
    while unpacking := _UNPACKING.match(body):
        declared, source = re.findall(r"[$@%]\w+|undef", unpacking["names"]), unpacking["source"].strip()
        if source == "@_" and unpacking["names"][0] != "$":
            names, body = names + declared, ""
            break
        shifts = _SHIFTS.match(source)
        assert shifts is not None
        names += declared[: shifts[0].count("shift")]
        if shifts[0] != source:
            break
        body = body[unpacking.end() :]
    bare = re.sub(r"\s*\([$@%;&*\\]*\)$", "", sub.signature)
    rest = ", …" if _ARGUMENTS.search(body) else ""
    return f"{bare}({', '.join(names)}{rest})" if names and "(" not in bare else sub.signature
