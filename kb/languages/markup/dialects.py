"""Where each template language keeps its code, and how it names other templates."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Dialect:
    code: str
    """Matches each tag that holds code. The code is the one group that took part."""
    includes: tuple[str, ...] = ()
    """Each finds the name of another template, as its group. A pattern after `PREFIX=>` gives a name in that folder."""
    comment: str = r"(?!)"
    functions: str = r"(?<![\w$.>])([a-zA-Z_]\w*)\("
    """Finds, in code, the functions that the application lends to its templates."""
    properties: str = r"(?!)"
    """Finds, in markup, attributes whose value is a path of properties."""
    blocks: str = r"(?!)"
    """Finds the name of a part that begins here."""


def _between(opening: str, closing: str) -> str:
    """Bounded, so that openings with no closing don't make a file quadratic."""
    return rf"{opening}((?:(?!{closing}|{opening})[\s\S]){{0,20000}}+){closing}"


_QUOTED = r"""["']([^"'\n]+)["']"""
_PERCENT_TAG = _between("<%", "%>")
_EXPRESSION = r"[$#*]\{([^{}]{0,2000})\}"
_BARE_WORD = r"(?<![\w$@.>:])([a-z_]\w*[?!]?)(?!\w|\s*=>|:)"
_JINJA = Dialect(
    code=_between(r"\{\{", r"\}\}") + "|" + _between(r"\{%", r"%\}"),
    includes=(rf"\{{[%{{]-?\s*(?:extends|include|import|from|embed|use)[\s(]+{_QUOTED}",),
    comment=_between(r"\{#", r"#\}") + "|" + _between(r"\{% comment", r"endcomment %\}"),
    functions=r"(?:\|\s*|\A-?\s*|(?<![\w.])(?=\w+\())([a-zA-Z_]\w*)(?![\w.])",
    blocks=r"\{%-?\s*(?:block|macro)\s+(\w+)",
)

DIALECTS = {
    "template-toolkit": Dialect(
        code=_between(r"\[%", r"%\]"),
        includes=(
            r"""\b(?:PROCESS|INCLUDE|WRAPPER|INSERT)\s+["']?([\w/.-]++)(?![${])""",
            r"""(?i:<TMPL_INCLUDE\s+(?:NAME=)?)["']?([\w/.-]+)""",
        ),
        comment=_between(r"\[%#", r"%\]"),
        functions=r"(?:FILTER\s+|(?<![\w$.])(?=\w+\())([a-zA-Z_]\w*)",
        blocks=r"\[%-?\s*BLOCK\s+(\w+)",
    ),
    "jinja": _JINJA,
    "twig": _JINJA,
    "thymeleaf": Dialect(
        code=_EXPRESSION,
        includes=(r"""(?:th:(?:replace|insert|include)|layout:decorate)=["']\s*(?:~\{)?\s*([\w/.-]+)""",),
        comment=_between(r"<!--/\*(?!/)", "-->"),
        properties=r"\*\{([\w.]+)\}",
        blocks=r'th:fragment="(\w+)',
    ),
    "mojo-template": Dialect(
        code=rf"{_PERCENT_TAG}|^[ \t]*%(.*)",
        includes=(rf"\b(?:include|extends)[\s(]+{_QUOTED}", rf"layouts/=>\blayout[\s(=>]+{_QUOTED}"),
        comment=_between("<%#", "%>") + r"|^[ \t]*%#.*",
        functions=_BARE_WORD,
    ),
    "jsp": Dialect(
        code=_between("<%(?!@)", "%>") + f"|{_EXPRESSION}",
        includes=(rf"(?:<%@\s*include\s+file|<jsp:(?:include|forward)\s+page|<c:import\s+url)\s*=\s*{_QUOTED}",),
        comment=_between("<%--", "--%>"),
        properties=r'<\w+:\w+\s[^<>]{0,300}?\b(?:path|property)="([\w.]+)"',
    ),
    "freemarker": Dialect(
        code=rf"{_EXPRESSION}|<[#@]([^<>]*)>",
        includes=(rf"<#(?:include|import)\s+{_QUOTED}",),
        comment=_between("<#--", "-->"),
        blocks=r"<#macro\s+(\w+)",
    ),
    "blade": Dialect(
        code="|".join(
            [
                _between(r"\{\{", r"\}\}"),
                _between(r"\{!!", r"!!\}"),
                _between(r"@php\b(?!\s?\()", "@endphp"),
                _between(r"<\?(?:php|=)", r"\?>"),
                r'@\w+ ?(\(.*\))|\s:[\w-]+="([^"]*)"',
            ]
        ),
        includes=(
            rf"@(?:extends|include|includeIf|each|component)\(\s*{_QUOTED}",
            rf"@include(?:When|Unless)\([^,\n]*,\s*{_QUOTED}",
            r"components/=><x-([\w.-]+)",
        ),
        comment=_between(r"\{\{--", r"--\}\}"),
        blocks=r"""@section\(["']([\w-]+)["']\)""",
    ),
    "erb": Dialect(
        code=_PERCENT_TAG,
        includes=(rf"\brender[\s(]+(?::?(?:partial|template|layout)(?::|\s*=>)\s*)?{_QUOTED}",),
        comment=_between("<%#", "%>"),
        functions=_BARE_WORD,
    ),
    "razor": Dialect(
        code=r"@(?:code|functions)?\s*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*+\}){0,20000}+)\}|(?<!\w)@([\w(](?:[^<@\n])*)",
        includes=(rf"(?:<partial\s+name=|Partial(?:Async)?\(\s*|\bLayout\s*=\s*){_QUOTED}",),
        comment=_between(r"@\*", r"\*@"),
        properties=r'\basp-(?:validation-)?for="@?([\w.]+)"',
        blocks=r"@section\s+(\w+)",
    ),
    "ejs": Dialect(code=_PERCENT_TAG, includes=(r"""\binclude[\s(]+["']?([\w/.-]+)""",), comment=_between("<%#", "%>")),
    "html": Dialect(code=r"""\son[a-z]+="([^"]*)\"""", comment=_between("<!--", "-->")),
    "vue": Dialect(
        code=_between(r"\{\{", r"\}\}") + r"""|\s(?:[:@#]|v-)[\w:.-]*="([^"]*)"|<([A-Z]\w*)""",
        comment=_between("<!--", "-->"),
        functions=r"(?<![\w$.])([a-zA-Z_$][\w$]*)",
    ),
    "svelte": Dialect(
        code=r"\{([^{}]{0,2000})\}|<([A-Z]\w*)",
        comment=_between("<!--", "-->") + "|" + _between("<style", "</style>"),
        functions=r"(?<![\w$.])([a-zA-Z_$][\w$]*)",
    ),
}
