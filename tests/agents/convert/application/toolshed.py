"""A scripted model that converts the tool shed: code from a file of replies, and templates by rule."""

import re
import tomllib
from pathlib import Path

from ..scripted import task

FIXTURES = Path(__file__).with_name("fixtures")
CODE = tomllib.loads((FIXTURES / "toolshed_replies.toml").read_text("utf-8"))
EXPRESSIONS = {
    r"(\S+) \? ('[^']*') : ('[^']*')": r"\2 if \1 else \3",
    r"loop.count % 'odd' if 2": "'odd' if loop.index % 2",
    r"(\w+)\.size": r"\1 | length",
    r"\.price": ".price()",
    r"ucfirst": "capitalize",
    r"\.tt\b": ".jinja",
    r"\|\|": "or",
    r" IF ": " if ",
    r" UNLESS ": " if not ",
}
STATEMENTS = {
    r"# (.*)": r"{# \1 #}",
    r"IF (.*)": r"{% if \1 %}",
    r"ELSIF (.*)": r"{% elif \1 %}",
    r"ELSE": "{% else %}",
    r"FOREACH (\w+) IN (.*)": r"{% for \1 in \2 %}",
    r"WRAPPER \S+ (.*)": r"{% set \1 %}{% set content %}",
    r"INCLUDE (\S+) (.*)": r"{% with \2 %}{% include '\1' %}{% endwith %}",
    r"(.*)": r"{{ \1 }}",
}
ENDS = {"IF": "{% endif %}", "FOREACH": "{% endfor %}", "WRAPPER": "{% endset %}{% include 'layout.jinja' %}"}


def files():
    root = FIXTURES / "toolshed"
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def as_jinja(template):
    ends = []

    def directive(found):
        text = found[1].strip()
        if text == "END":
            return ends.pop()
        ends.extend(filter(None, [ENDS.get(text.split()[0])]))
        for old, new in EXPRESSIONS.items():
            text = re.sub(old, new, text)
        text = re.sub(r"' (\w+ =)", r"', \1", text)
        return next(match.expand(new) for old, new in STATEMENTS.items() if (match := re.fullmatch(old, text)))

    return re.sub(r"\[%(.*?)%\]", directive, template)


def reply(request):
    text = task(request)
    if template := re.search(r"<source>\n(.*)\n</source>", text, re.S):
        return f"<converted>\n{as_jinja(template[1])}\n</converted>"
    return f"```python\n{next(code for path, code in CODE.items() if path in text.splitlines()[0])}```"
