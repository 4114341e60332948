"""Reads a file that holds only constants, in PHP, Perl, JavaScript or Python, whose literals are much alike."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

Value: TypeAlias = "str | int | float | bool | list[Value] | dict[str, Value] | None"

_TOKEN = r"""(?P<space>\s+|<\?php|\?>)|(?P<comment>{comment})|qw\s*[(/\[{{](?P<words>[^)/\]}}]*)[)/\]}}]
    |u?(?P<string>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|(?P<number>-?(?:0|[1-9][\d_]*)(?:\.\d+)?(?:[eE][-+]?\d+)?(?!\w))
    |(?P<name>(?:[$@%](?:::)?)?[^\W\d]\w*(?:(?:::|\.(?=exports))\w+)*)|(?P<mark>=>|.)"""
_COMMENTS = {
    "php": r"(?://|\#)[^\n]*|/\*.*?\*/",
    "perl": r"\#[^\n]*|^=[a-z].*?(?:^=cut|\Z)|^__END__.*",
    "python": r"\#[^\n]*|\A\s*\"\"\".*?\"\"\"",
    "javascript": r"//[^\n]*|/\*.*?\*/",
}
_CONSTANTS: dict[str, Value] = {"true": True, "false": False, "null": None, "none": None, "undef": None}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "f": "\f", "\\": "\\", '"': '"', "$": "$"}
_ESCAPE = re.compile(r"\\(?:[ux]\{([0-9a-fA-F]+)\}|u([0-9a-fA-F]{4})|x([0-7][0-9a-fA-F])|(.))", re.S)
_HEREDOC = re.compile(r"""<<(['"]?)(?P<end>\w+)\1(?P<rest>,?[ \t]*)\n(?P<body>.*?)^(?P=end)$""", re.M | re.S)
_INTERPOLATES = {"php": re.compile(r"\$[^\W\d]|\$\{|\{\$"), "perl": re.compile(r"\$\S|@[\w{$]")}


@dataclass(frozen=True)
class Table:
    value: Value
    """What the file returns or exports, or else its variables by name."""
    comments: int


class NotATableError(ValueError):
    """The file has something that would need running to be known."""


def read_table(text: str, language: str) -> Table:
    if language not in _COMMENTS:
        raise NotATableError(f"tables cannot be read from {language}")
    try:
        return _Reader(_HEREDOC.sub(_as_string, text) if language == "perl" else text, language).table()
    except RecursionError:
        raise NotATableError("it is nested too deeply") from None


def _as_string(heredoc: re.Match[str]) -> str:
    if heredoc[1] == "'":
        return "'" + re.sub(r"[\\']", r"\\\g<0>", heredoc["body"]) + f"'{heredoc['rest']}\n"
    return (
        '"'
        + re.sub(r'\\.|(")', lambda found: r"\"" if found[1] else found[0], heredoc["body"])
        + f'"{heredoc["rest"]}\n'
    )


class _Reader:
    def __init__(self, text: str, language: str) -> None:
        self._text, self._language, self._comments = text, language, 0
        self._tokens = self._scan()
        self._next = next(self._tokens, None)

    def table(self) -> Table:
        variables: dict[str, Value] = {}
        while self._next:
            if self._language == "perl" and self._accept("use", "package", "1"):
                while self._next and not self._accept(";"):
                    self._take()
            elif self._accept("return", "module.exports", "default"):
                self._accept("=")
                variables[""] = self._value()
            elif not self._accept(";", "my", "our", "var", "let", "const", "export"):
                self._assign(variables)
        if not variables or ("" in variables and len(variables) > 1):
            raise NotATableError("it has no one table")
        return Table(variables.get("", variables), self._comments)

    def _assign(self, variables: dict[str, Value]) -> None:
        """`$words['a']['b'] = 1` makes the tables that it passes through."""
        name = self._take("name")[0]
        table, key = variables, name.lstrip("$@%:")
        while self._accept("[", "{"):
            inner = table[key] = table.get(key) or {}
            if not isinstance(inner, dict):
                raise self._error()
            table, key = inner, self._key()
            self._expect("]", "}")
        self._expect("=")
        table[key] = self._value(as_pairs=name.startswith("%"))

    def _value(self, as_pairs: bool = False) -> Value:
        if self._language == "php":
            self._accept("array")
        if opener := self._accept(*_CLOSERS):
            return self._collection(_CLOSERS[opener], as_pairs or opener == "{")
        if self._next and self._next[0].lower() in _CONSTANTS:
            return _CONSTANTS[self._take()[0].lower()]
        token = self._take("string", "number", "words")
        if token.lastgroup == "words":
            return self._paired(list(token["words"].split())) if as_pairs else list(token["words"].split())
        if token.lastgroup == "number":
            return float(token[0]) if re.search("[.eE]", token[0]) else int(token[0])
        text = self._string(token)
        while self._accept("." if self._language in _INTERPOLATES else "+"):
            text += self._string(self._take("string"))
        return text

    def _collection(self, closer: str, as_pairs: bool) -> Value:
        items: list[Value] = []
        table: dict[str, Value] = {}
        while not self._accept(closer):
            is_bare_key = self._next and self._next.lastgroup == "name" and self._language in ("perl", "javascript")
            is_flat = self._language == "perl" and self._next and self._next[0].startswith(("(", "qw"))
            item = self._key() if is_bare_key and as_pairs and len(items) % 2 == 0 else self._value()
            if self._language != "perl" and self._accept("=>", ":"):
                table[self._as_key(item)] = self._value()
            else:
                items += item if is_flat and isinstance(item, list) else [item]
            if not self._accept(",", "=>"):
                self._expect(closer)
                break
        if items and (table or (as_pairs and self._language != "perl")):
            raise NotATableError("one of its tables has values with no key")
        return self._paired(items) if as_pairs and items else table if table or as_pairs else items

    def _paired(self, items: list[Value]) -> Value:
        if len(items) % 2:
            raise NotATableError("one of its tables has a key with no value")
        return {self._as_key(key): value for key, value in zip(items[::2], items[1::2], strict=True)}

    def _key(self) -> str:
        is_word = self._next and self._next.lastgroup == "name" and self._next[0].isidentifier()
        return self._take()[0] if is_word and self._language != "php" else self._as_key(self._value())

    def _as_key(self, value: Value) -> str:
        if isinstance(value, bool) or not isinstance(value, str | int):
            raise self._error()
        return str(value)

    def _string(self, token: re.Match[str]) -> str:
        quote, body = token["string"][0], token["string"][1:-1]
        interpolation = _INTERPOLATES.get(self._language)
        if interpolation and quote == "'":
            return re.sub(r"\\([\\'])", r"\1", body)
        if interpolation and interpolation.search(re.sub(r"\\.", " ", body)):
            raise self._error(token)

        def unescaped(escape: re.Match[str]) -> str:
            if code := escape[1] or escape[2] or escape[3]:
                return chr(min(int(code, 16), 0x10FFFF))
            if escape[4] not in _ESCAPES and (escape[4].isalnum() or escape[4] == "\n"):  # the languages disagree here
                raise self._error(token)
            keeps_backslash = self._language == "php" or (self._language == "python" and escape[4] not in "'\"\\ntrf")
            return escape[0] if keeps_backslash and escape[4] not in _ESCAPES else _ESCAPES.get(escape[4], escape[4])

        return _ESCAPE.sub(unescaped, body).encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _scan(self) -> Iterator[re.Match[str]]:
        for token in re.finditer(_TOKEN.format(comment=_COMMENTS[self._language]), self._text, re.S | re.M | re.X):
            self._comments += token.lastgroup == "comment"
            if token.lastgroup not in ("space", "comment"):
                yield token

    def _take(self, *kinds: str) -> re.Match[str]:
        if (token := self._next) is None or (kinds and token.lastgroup not in kinds):
            raise self._error()
        self._next = next(self._tokens, None)
        return token

    def _accept(self, *texts: str) -> str:
        return self._take()[0] if self._next and self._next[0] in texts else ""

    def _expect(self, *texts: str) -> None:
        if not self._accept(*texts):
            raise self._error()

    def _error(self, token: re.Match[str] | None = None) -> NotATableError:
        if (token := token or self._next) is None:
            return NotATableError("it ends inside a table")
        line = self._text.count("\n", 0, token.start()) + 1
        return NotATableError(f"line {line} has more than constants, at `{token[0][:40]}`")
