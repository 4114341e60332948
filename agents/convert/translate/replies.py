"""Finds each unit's code in a reply, in whichever of the usual forms the model chose."""

import html
import re
from dataclasses import dataclass
from itertools import pairwise

_ID = r"(?:unit[ _]?|u)?(?P<number>\d+)"
_TAG = re.compile(
    rf"(?:^|(?<=>))[ \t]*<(?:unit|source|target)\s[^<>\n]*?\bid\s*=\s*[\"']?{_ID}(?P<rest>.*?)(?<![-=])>", re.M | re.I
)
_HEADING = re.compile(
    r"^[ \t]*(?:#+|//|\*\*|-{2,}|={2,})[ \t*`=-]*(?:unit:? u?|u)(?P<number>\d+)\b(?P<rest>.*)$", re.M | re.I
)
_CLOSING = re.compile(r"</(?:unit|source|target)>", re.I)
_FENCE = re.compile(r"^[ \t]*(`{3,}|~{3,})[\w+#. -]*\n(.*?)(?:^[ \t]*\1[ \t]*$|\Z)", re.M | re.S)
_OMITTED = re.compile(r"\bomit(?:ted)?\b\W*(.*?)[\"'\s/)*]*$", re.I)


@dataclass(frozen=True)
class Answer:
    code: str = ""
    omitted: str = ""
    """The reason, when the model says that the unit has no counterpart."""
    cut_off: bool = False


def read_answers(reply: str, cut_off: bool) -> dict[int, Answer]:
    """By unit number. Empty when the reply names no unit; `code_in` is then the way to read it."""
    reply = _without_reasoning(reply)
    marks = list(_TAG.finditer(reply))
    tagged = bool(marks)
    marks = marks or list(_HEADING.finditer(reply))
    answers: dict[int, Answer] = {}
    for mark, following in pairwise([*marks, None]):
        assert mark is not None
        body = reply[mark.end() : following.start() if following else None]
        closings = list(_CLOSING.finditer(body))
        is_empty = tagged and mark["rest"].endswith("/")
        body = "" if is_empty else body[: closings[-1].start()] if closings else body
        if not (tagged and closings) and reply.count("```", 0, mark.start()) % 2:
            body = body.split("```")[0]  # the marks stand inside one fenced block
        omitted = _OMITTED.search(mark["rest"]) or re.fullmatch(r"\W*omit(?:ted)?\b\W*(.*)", body.strip(), re.I)
        if omitted:
            answer = Answer(omitted=omitted[1] if omitted[1].lower() not in ("", "true") else body.strip())
        else:
            answer = Answer(code_in(body), cut_off=cut_off and not (following or closings or is_empty))
        answers[int(mark["number"])] = answer
    return answers


def code_in(text: str) -> str:
    text = _without_reasoning(text)
    if wrapped := re.fullmatch(r"\s*(?:<!\[CDATA\[(.*)\]\]>|<code[^>]*>(.*)</code>)\s*", text, re.S):
        text = wrapped[1] or wrapped[2] or ""
    fenced = list(_FENCE.finditer(text))
    # A fence inside a docstring or a comment belongs to the code.
    if fenced and not re.search(r"\"\"\"|'''|/\*", text[: fenced[0].start()]):
        text = "\n".join(block[2] for block in fenced)
    if re.search(r"-&gt;|=&gt;| &[lg]t;=? | &amp;&amp; ", text) and not re.search(r"[<>]", text):
        text = html.unescape(text)
    return re.sub(r"\A(?:[ \t]*\n)+", "", text).rstrip()


def _without_reasoning(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n").encode(errors="replace").decode()
    return re.sub(r"\A\s*<(think(?:ing)?)>.*?</\1>", "", text, flags=re.S)
