"""Puts what a side did in a form that can be compared, and says where two sides differ."""

import hashlib
import html
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from html.parser import HTMLParser
from itertools import zip_longest

from .cases import Observation, Rules, as_text
from .web import HOST, Response

MASKED = "[masked]"
KEPT_CHARACTERS = 2**18
SHOWN_CHARACTERS = 160
HEADERS = ("Location", "Content-Disposition")
VERBATIM = {"pre", "textarea", "script", "style"}
VOID = re.compile("area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr")
BLOCK = re.compile(
    "address|article|aside|blockquote|body|br|caption|d[dlt]|div|fieldset|figure|footer|form|h[1-6r]|head|header|html"
    "|legend|li|link|main|meta|nav|[ou]l|option|p|pre|section|table|tbody|t[dhr]|tfoot|thead|title"
)
"""Browsers show no white space beside these tags."""


def masked(text: str, rules: Rules) -> str:
    """Of a mask with a group, only the first group is hidden."""

    def hidden(found: re.Match[str]) -> str:
        if not found.re.groups or found.start(1) < 0:
            return MASKED
        return found.string[found.start() : found.start(1)] + MASKED + found.string[found.end(1) : found.end()]

    for mask in rules.masks:
        text = re.sub(mask, hidden, text, flags=re.M)
    return text


def bounded(text: str) -> str:
    if len(text) <= KEPT_CHARACTERS:
        return text
    digest = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
    return f"{text[:KEPT_CHARACTERS]}\n[{len(text):,} characters in all, SHA-256 {digest}]"


def response_text(response: Response, rules: Rules, tokens: Iterable[str]) -> str:
    headers, kind = response.headers, response.headers.get_content_type()
    lines = [f"{name}: {value}" for name in (*HEADERS, *rules.headers) for value in headers.get_all(name, [])]
    lines = [re.sub(rf"^Location: http://(?:{HOST}|127\.0\.0\.1)(?::\d+)?(?=/)", "Location: ", each) for each in lines]
    lines += sorted(_cookie(each) for each in headers.get_all("Set-Cookie", []))
    head = masked("\n".join([f"Status: {response.status}", *lines]), rules)
    if 300 <= response.status < 400 and "Location" in headers:
        return head  # frameworks fill a redirect with a page of their own, which no browser shows
    try:
        body = response.body.decode(headers.get_content_charset("utf-8"), errors="surrogateescape")
    except (LookupError, UnicodeError):
        body = as_text(response.body)
    body = masked(body, rules)
    if kind == "text/html":
        body = page_text(body)
    elif kind.endswith("json"):
        with suppress(ValueError):
            body = json.dumps(json.loads(body), indent=1, sort_keys=True, ensure_ascii=False)
    for token in tokens:
        body = body.replace(f'"{html.escape(token)}"', f'"{MASKED}"')
    return f"{head}\nContent-Type: {kind}\n\n{body}" if body else head


def _cookie(header: str) -> str:
    """Its value is often random. Whether it works shows in the requests that follow."""
    pair, *attributes = (each.strip() for each in header.split(";"))
    flags = [flag for flag in ("HttpOnly", "Secure") if flag.lower() in map(str.lower, attributes)]
    return "; ".join([f"Set-Cookie: {pair.partition('=')[0]}", *flags])


def page_text(markup: str) -> str:
    """One spelling for pages that a browser reads alike, whatever their quotes, entities and indentation."""
    page = _Page()
    page.feed(markup)
    page.close()
    return "".join(page.pieces).strip()


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._verbatim = ""
        self._after_block = True

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        first = dict(reversed(attrs))  # of two attributes with one name, browsers take the first
        attributes = "".join(f' {name}="{html.escape(first[name] or "")}"' for name in sorted(first))
        self._tag(tag, f"<{tag}{attributes}>", "\n")
        self._verbatim = self._verbatim or (tag if tag in VERBATIM else "")

    def handle_endtag(self, tag: str) -> None:
        if not VOID.fullmatch(tag):
            self._tag(tag, f"</{tag}>", "")
        if tag == self._verbatim:
            self._verbatim = ""

    def handle_data(self, data: str) -> None:
        text = data if self._verbatim in ("script", "style") else html.escape(data, quote=False)
        if not self._verbatim:
            text = re.sub(r"[ \t\r\n\f]+", " ", text)
            text = text.lstrip(" ") if self._after_block or self.pieces[-1].endswith(" ") else text
        if text:
            self.pieces.append(text)
            self._after_block = False

    def handle_decl(self, decl: str) -> None:
        self._tag("html", f"<!{decl.lower()}>", "")

    def _tag(self, tag: str, text: str, line_break: str) -> None:
        self._after_block = bool(BLOCK.fullmatch(tag)) and (not self._verbatim or tag == self._verbatim)
        if self._after_block and not self._verbatim and self.pieces:
            self.pieces[-1] = self.pieces[-1].rstrip(" ") + line_break
        self.pieces.append(text)


def differences(expected: Observation, actual: Observation, names: tuple[str, str]) -> dict[str, str]:
    """By part. A part in which the expected side crashed says nothing of the other, and is passed over."""
    if actual.broken:
        return {"run": f"{names[1]} did not run: {actual.broken}"}
    found: dict[str, str] = {}
    for part in {**expected.parts, **actual.parts}:
        one, other = expected.parts.get(part), actual.parts.get(part)
        if part in expected.crashes or (one == other and part not in actual.crashes):
            continue
        if part in actual.crashes:
            found[part] = f"{names[1]} crashed: {actual.crashes[part]}"
        elif one is None or other is None:
            found[part] = f"only {names[one is None]} changed it, to {_excerpt(one or other or '', 0)}"
        else:
            found[part] = _first_difference(one, other, names)
    return found


def _first_difference(one: str, other: str, names: tuple[str, str]) -> str:
    pairs = zip_longest(one.splitlines(keepends=True), other.splitlines(keepends=True), fillvalue="")
    number, (left, right) = next((number, pair) for number, pair in enumerate(pairs, 1) if pair[0] != pair[1])
    column = next(index for index, (a, b) in enumerate(zip_longest(left, right)) if a != b)
    start = max(0, column - SHOWN_CHARACTERS // 2)
    where = f"at line {number} " if "\n" in one or "\n" in other else ""
    return f"{where}{names[0]} has {_excerpt(left, start)}, but {names[1]} has {_excerpt(right, start)}"


def _excerpt(text: str, start: int) -> str:
    end = start + SHOWN_CHARACTERS
    return "..." * bool(start) + repr(text[start:end]) + "..." * (len(text) > end) if text else "nothing"
