"""Rewrites the Perl that its grammar misreads. No byte moves, and names are still read from the original."""

import re
from collections.abc import Callable

from tree_sitter import Tree

_RESPELLINGS: tuple[tuple[bytes, bytes | Callable[[re.Match[bytes]], bytes]], ...] = (
    (rb"\$(?=\s+[}/][a-z]*x[a-z]*\b)", b" "),  # the anchor of `qr{ a $ }x` is no variable
    (rb"\[@#\]", b"[__]"),  # nor is this class of characters
    (rb"\[[{}]\]", b"[_]"),  # in `s{[{]a[}]}{b}`, the grammar takes these for delimiters
    (  # Function::Parameters, Method::Signatures and their like, whose parameters may have types and names
        rb"(?m)^([ \t]*)(func?|(?:class)?method|(?:async|multi) +(?:sub|method))(\s+\w+\s*)(\([^{};]*\))?(?=\s*\{)",
        lambda found: _as_sub(*found.groups(b"")),
    ),
    (rb"while \(\)", b"while(1)"),
    (  # until Perl 5.18, a loop's `qw` needed no parentheses
        rb"(for(?:each)?(?: +my)?(?: +\$\w+)? +)qw(\([^()]*\)|/[^/]*/)(?=\s*\{)",
        lambda found: found[1] + b"(1" + re.sub(rb".", b" ", found[2][:-1]) + b")",
    ),
    (rb"(tru|fals)e(?=\()", rb"\1_"),  # keywords to the grammar, but subs to Perl
    (rb"(?m)^([ \t]*)(?:AUTO(?=LOAD\s*\{)|DEST(?=ROY\s*\{))", rb"\1sub "),
    (
        rb"(?m)(?:^[ \t]*(?:sub|package)[ \t]+|&)\w+(?:'[A-Za-z_]\w*)+(?=\s*[({;])",  # `Old'name`
        lambda found: found[0].replace(b"'", b"_"),
    ),
)
_SUB = re.compile(rb"^(sub [\w:]+[^{};]*\{[ \t]*(?:#.*)?\n)((?:(?!\}|sub ).*\n)*+)\}", re.MULTILINE)
_BETWEEN_SLASHES = re.compile(rb"/.*/")


def _as_sub(indent: bytes, keyword: bytes, name: bytes, parameters: bytes) -> bytes:
    plain = b"method" if keyword.endswith(b"method") else b"sub"
    if not re.fullmatch(rb"[\s(),]*(?:[$@%]\w+[\s(),]*)*", parameters):
        parameters = re.sub(rb".", b" ", parameters)
    return indent + plain.ljust(len(keyword)) + name + parameters


def prepare(source: bytes) -> bytes:
    for pattern, replacement in _RESPELLINGS:
        source = re.sub(pattern, replacement, source)
    return source


def repair(source: bytes, parse: Callable[[bytes], Tree]) -> bytes:
    """A misread quote swallows the subs after it. Hide the patterns of the sub that it is in, or else its body."""

    def ends_in_place(sub: bytes) -> bool:
        ends = [node.end_byte for node in parse(sub + b"\nsub next { 1 }").root_node.children]
        return ends[:1] == [len(sub)] and len(ends) == 2

    def mended(sub: re.Match[bytes]) -> bytes:
        head, body = sub.groups()
        without_patterns = _BETWEEN_SLASHES.sub(lambda found: re.sub(rb"[^/]", b"x", found[0]), body)
        attempts = (head + text + b"}" for text in (body, without_patterns))
        return next(filter(ends_in_place, attempts), head + re.sub(rb".", b" ", body) + b"}")

    return _SUB.sub(mended, source)
