"""A summary with no model, from the code's own docs and its outline."""

from collections import Counter
from collections.abc import Sequence

from ...kb.outline import Symbol
from ...kb.text import counted
from ...tools.rendered import citation
from .purpose import described, file_purpose, first_sentence, group_purpose
from .survey import Survey

_ACRONYMS = "bms cobol css erb hlasm html jcl json jsp php pod rst sql svg toml tsx xml yaml"


def plain_summary(survey: Survey, subject: str, paths: Sequence[str]) -> str:
    snapshot, inside = survey.snapshot, set(paths)
    brief = group_purpose(snapshot, paths)
    purpose = brief and described(snapshot, brief)
    types = survey.key_types(paths)[:6]
    used = Counter(target for path in paths for target in sorted(survey.used(path)) if target not in inside)
    users = Counter(user for path in paths for user in sorted(survey.users(path)) if user not in inside)
    headings = [s for s in snapshot.outline(paths[0]).symbols if s.kind == "section"] if len(paths) == 1 else []
    parts = [
        f"`{subject}`: {extent(survey, paths)}.",
        f"{purpose.text} {citation(purpose.source)}" if purpose else "",
        _list("Main files", [_file(survey, path) for path in survey.key_files(paths)[:6]] if len(paths) > 1 else []),
        _list("Main types", [_definition(symbol, survey.key_members(symbol)[:5]) for symbol in types]),
        _list("Main functions", [_definition(symbol) for symbol in survey.key_functions(paths)[:8]]),
        _list("Sections", [f"{heading.name} {citation(heading.span)}" for heading in headings[:12]]),
        _files("Uses", used),
        _files("Used by", users),
        *(() if any(map(snapshot.is_analysed, paths)) else ["It was not analysed, so its uses may be missing."]),
    ]
    return "\n\n".join(part for part in parts if part)


def extent(survey: Survey, paths: Sequence[str]) -> str:
    """Such as `12 files, 3,400 lines, code mostly in Perl`."""
    files = [survey.snapshot.files[path] for path in paths]
    code = [file for file in files if file.parsed]
    lines = Counter[str]()
    for file in code or files:
        lines[file.language] += file.lines
    language, total = language_name(lines.most_common(1)[0][0]), sum(file.lines for file in files)
    size = (f"{len(files):,} files, " if files[1:] else "") + f"{total:,} {'line' if total == 1 else 'lines'}"
    if len({file.language for file in files}) == 1:
        return f"{size} of {language}"
    return f"{size}, code mostly in {language}" if code else f"{size}, mostly {language}"


def language_name(language: str) -> str:
    spellings = {"cpp": "C++", "csharp": "C#", "javascript": "JavaScript", "typescript": "TypeScript", "text": "text"}
    is_acronym = language in _ACRONYMS.split()
    return spellings.get(language) or (language.upper() if is_acronym else language.replace("-", " ").title())


def _file(survey: Survey, path: str) -> str:
    purpose = file_purpose(survey.snapshot, path)
    return f"`{path}`" + (f": {first_sentence(purpose.text)} {citation(purpose.source)}" if purpose else "")


def _definition(symbol: Symbol, members: Sequence[Symbol] = ()) -> str:
    doc = f": {first_sentence(symbol.doc)}" if symbol.doc else ""
    names = f" ({', '.join(f'`{member.name}`' for member in members)})" if members else ""
    return f"`{symbol.qualified_name}`{names}{doc} {citation(symbol.span)}"


def _list(title: str, items: Sequence[str]) -> str:
    return "\n".join([f"{title}:", *(f"- {item}" for item in items)]) if items else ""


def _files(title: str, files: Counter[str]) -> str:
    names = ", ".join(f"`{path}`" for path, _ in files.most_common(6))
    return f"{title} {counted(len(files), 'file')}{', chiefly' if len(files) > 6 else ':'} {names}." if files else ""
