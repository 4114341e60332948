"""Checks that a converted template parses, and has lost none of its source's text, values, branches or escaping."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from jinja2 import Environment, TemplateSyntaxError

from ..blueprint.paths import ENGINE_SUFFIX

SHOWN = 6
LIKE_JINJA = ("jinja2", "nunjucks")
"""Engines whose templates Jinja's parser can read."""
_STRING = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)\"""", re.S)
TARGET_DIRECTIVE = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}", re.S)
_ESCAPES = re.compile(r"(?:\||\bfilter\s)\s*(?:e|escape|forceescape|html\w*)\b|\b(?:e|escape\w*)\(|autoescape\s+true")


@dataclass(frozen=True)
class Dialect:
    """Each field after the name is a regular expression."""

    name: str
    directive: str
    value: str
    """In a directive with its strings emptied: a name whose value comes from the application."""
    loop: str
    branch: str
    escape: str = r"(?!)"
    comment: str = r"(?!)"


_DIALECTS = (
    Dialect(
        "Template Toolkit",
        r"\[%.*?%\]",
        r"(?<![\w.|$])(?<!\| )(?<!FILTER )(?<!WRAPPER )(?<!INCLUDE )(?<!PROCESS )(?<!BLOCK )(?<!USE )(?<!/)"
        r"(?!(?:loop|and|or|not|mod|div|template|component)\b)([a-z]\w*)(?![\w/-])"
        r"|(?<=\w\.)(?!(?:size|length|count|index|first|last|max|defined|keys|values|join|exists|push|list|item|sort"
        r"|nsort|replace|match|search|lower|upper|reverse|substr|split|pairs|key|value|tt2?|tmpl|html|txt|none)\b)([a-z]\w*)",
        r"\b(?:FOREACH|FOR)\b",
        r"\b(?:IF|UNLESS|ELSIF)\b",
        r"(?:\||FILTER)\s*html\b",
        r"\[%-?#.*?%\]|(?<=\s)#\s[^\n'\"%]*$",
    ),
    Dialect(
        "PHP",
        r"<\?(?!xml).*?(?:\?>|\Z)",
        r"(?<!->)\$(?!this\b)(\w+)",
        r"\b(?:foreach|for)\s*\(",
        r"\b(?:if|elseif)\s*\(",
        r"\b(?:htmlspecialchars|htmlentities|e)\(",
        r"/\*.*?\*/",
    ),
    Dialect(
        "Thymeleaf",
        r"""\s(?:data-th-|th:|xmlns:th)[\w-]*\s*=\s*(?:"[^"]*"|'[^']*')|\[\[.*?\]\]|</?th:block""",
        r"[$*]\{\s*([a-z]\w*)",
        r"th[:-]each",
        r"th[:-](?:if|unless)",
        comment=r"<!--/\*.*?\*/-->",
    ),
    Dialect(
        "JSP, ERB or a kin",
        r"<%.*?%>|\$\{.*?\}|</?(?:c|fmt|fn|jsp|form|spring|stripes):\w+(?:\"[^\"]*\"|[^>\"])*>|^[ \t]*%[^\n]*",
        r"(?:\$\{\s*(?!empty|not)|[$@](?!self\b|c\b))([a-z]\w*)",
        r"<c:forEach|\bforeach\b",
        r"<c:(?:if|when)|\b(?:if|unless)\b",
        r"<c:out|fn:escapeXml",
        r"<%--.*?--%>|<%#.*?%>",
    ),
    Dialect(
        "HTML::Template", r"(?i:</?TMPL_\w+[^>]*>)", r"(?i:NAME=)(\w+)", "(?i:<TMPL_LOOP)", "(?i:<TMPL_(?:IF|UNL))"
    ),
    Dialect(
        "Twig or Blade",
        r"\{\{.*?\}\}|\{%.*?%\}|\{!!.*?!!\}|(?<!\w)@(?:\w+\s*\([^\n]*\)|end\w+|else|stop|csrf)",
        r"(?:\$|\{\{\s*)([a-z]\w*)\b(?!\()",
        r"\{%-?\s*for\b|@for",
        r"\{%-?\s*(?:if|elseif)\b|@(?:if|elseif|unless)",
        comment=r"\{#.*?#\}|\{\{--.*?--\}\}",
    ),
)
_UNKNOWN = Dialect("a template language", r"(?!)", r"(?!)", r"(?!)", r"(?!)")


def dialect_of(text: str) -> Dialect | None:
    """None if the text has no directive of any dialect known here."""
    return next((each for each in _DIALECTS if _marks(each, text)), None)


def _marks(dialect: Dialect, text: str) -> bool:
    opening = {"Template Toolkit": r"\[%", "PHP": r"<\?(?!xml)", "Thymeleaf": r"\s(?:data-th-|th:)\w"}
    return bool(re.search(opening.get(dialect.name, dialect.directive), text, re.S | re.M))


def parse_problem(text: str, engine: str) -> str:
    try:
        if engine.lower() in LIKE_JINJA:
            Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols", "jinja2.ext.i18n"]).parse(text)
    except TemplateSyntaxError as error:
        return f"it does not parse, at line {error.lineno}: {error.message}"
    except RecursionError:
        return "it is nested too deeply to parse"
    return ""


def losses(source: str, converted: str, dialect: Dialect | None) -> Iterator[str]:
    dialect = dialect or _UNKNOWN
    source = re.sub(dialect.comment, " ", source, flags=re.S | re.M)
    live = re.sub(r"\{#.*?#\}", " ", converted, flags=re.S)
    directives = re.findall(dialect.directive, source, re.S | re.M)
    theirs, ours = "\n".join(directives), "\n".join(TARGET_DIRECTIVE.findall(live))
    is_attribute_based = dialect.name == "Thymeleaf"

    text = re.sub(dialect.directive, " ", _without_samples(source) if is_attribute_based else source, flags=re.S | re.M)
    if lost := _words(text) - _words(live):
        yield f"it lost text of the page: {_listed(lost)}"
    if not is_attribute_based:
        strings = _words(" ".join(ENGINE_SUFFIX.sub("", a or b) for a, b in _STRING.findall(theirs)))
        if lost := [word for word in strings if _plain(word) not in _plain(live)]:
            yield f"it lost words of the source's strings: {_listed(lost)}"
    code = theirs if is_attribute_based or dialect.name.startswith("JSP") else _STRING.sub("''", theirs)
    values = (next(filter(None, found.groups()), "") for found in re.finditer(dialect.value, code))
    used = {_plain(word) for word in re.findall(r"\w+", ours)}
    if lost := [name for name in dict.fromkeys(values) if _plain(name) not in used]:
        yield f"it no longer uses these values: {_listed(lost)}"
    for what, before, after in (
        ("loops", dialect.loop, r"\bfor\b|\|\s*(?:join|map)\b"),
        ("conditions", dialect.branch, r"\b(?:if|elif|elseif)\b"),
        ("escaped values", dialect.escape, _ESCAPES),
    ):
        if (had := len(re.findall(before, code))) > (has := len(re.findall(after, _STRING.sub("''", ours)))):
            yield f"the source has {had} {what}, and it has {has}"
    outside = TARGET_DIRECTIVE.sub(" ", live)
    if dialect is not _UNKNOWN and dialect.name != "Twig or Blade" and _marks(dialect, outside.replace("${", " ")):
        yield f"it still has directives of {dialect.name}"


def _without_samples(source: str) -> str:
    """In Thymeleaf an element's own text and attributes are only samples where a `th:` attribute sets them."""
    tag = r"""<[\w:]+(?:"[^"]*"|'[^']*'|[^>"'])*>"""
    if fragment := re.search(r"<[\w:]+[^<>]*\sth[:-]fragment", source):
        source = source[fragment.start() :]  # what comes before it is there only so that a browser can show the file

    def emptied(found: re.Match[str]) -> str:
        opening = found[1]
        if re.search(r"th[:-](?:replace|remove|fragment)", opening):
            return ""
        for name in re.findall(r"th[:-]([\w-]+)", opening):
            opening = re.sub(rf"""\s{name}\s*=\s*(?:"[^"]*"|'[^']*')""", "", opening)
        return opening + ("" if re.search(r"th[:-](?:u?text|insert)", opening) else found[2])

    return re.sub(
        f"({tag})([^<]*)", emptied, re.sub(r"</[\w:]+>|<!DOCTYPE[^>]*>|</?(?:html|body)>", "<i>", source)
    ).replace("<i>", " ")


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", html.unescape(text)))


def _plain(name: str) -> str:
    """So that a name may follow the target's conventions."""
    return name.lower().replace("_", "")


def _listed(words: "Counter[str] | list[str]") -> str:
    return ", ".join(list(words)[:SHOWN]) + (f" and {len(words) - SHOWN} more" if len(words) > SHOWN else "")
