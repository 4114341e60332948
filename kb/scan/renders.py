"""Finds where code names a template. Most names are only candidates, which count if such a template exists."""

import re

from ..outline import Import
from ..text import Lines

_NAME = r"""(?P<name>[\w~][\w./-]{0,200}|/[\w./-]{1,200})"""
_BY_ENDING = (
    r"tmpl|tpl|tt2?|html?|jinja2?|j2|jspf?|ftlh?|twig|erb|ep|ejs|cshtml|txt|xml"  # `txt` and `xml` can be Jinja's
)
_FILE_NAME = re.compile(rf"""\.(?:{_BY_ENDING})["']|\.jsp<""")
_RENDER_CALLS = {
    "perl": r"""(?:\brender\w*|\btemplate|\bget_format)[\s(]+(?:=>\s*)?""",
    "php": r"""(?:\bview|View::make|\brender\w*|->layout(?:->\w+)?|->(?:display|fetch|markdown|template))\(\s*""",
    "ruby": r"""\b(?:render\w*|layout|erb)[ (]+(?::?(?:template|partial|action|layout)(?::|\s*=>)\s*)?""",
    "javascript": r"""\.render\(\s*""",
    "csharp": r"""\b(?:Partial)?View\(\s*""",
    "java": r"""(?:\breturn |ModelAndView\(|setViewName\(|\b\w*(?:VIEW|View|PAGE|FORM)\w* = |\? |: )""",
}
_IS_CONTROLLER = re.compile(r"@Controller\b|ModelAndView|setViewName")


def rendered_templates(family: str, text: str) -> tuple[Import, ...]:
    names: dict[int, str] = {}
    for ending in _FILE_NAME.finditer(text):
        opening = ending[0][-1].replace("<", ">")  # Struts has `<result>list.jsp</result>`
        start = max(text.rfind(opening, max(ending.start() - 200, 0), ending.start()), 0)
        if re.fullmatch(_NAME, name := text[start + 1 : ending.end() - 1]):
            names[start] = name
    if family in _RENDER_CALLS and (family != "java" or _IS_CONTROLLER.search(text)):
        for call in re.finditer(rf"""{_RENDER_CALLS[family]}(?:(?P<quote>["'])|:){_NAME}(?(quote)(?P=quote))""", text):
            names[call.start("name") - 1] = call["name"]
    lines = Lines(text) if names else Lines("")
    return tuple(Import(name, lines.number_at(start), kind="render") for start, name in sorted(names.items()))
