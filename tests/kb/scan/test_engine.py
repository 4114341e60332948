import json

import pytest
from tree_sitter import Parser

from codeken.kb.languages import language_of
from codeken.kb.scan.engine import scan_file
from codeken.kb.scan.scanner import load_scanner
from codeken.kb.scan.syntax import node_pieces, read_tree
from codeken.kb.settings import Limits
from codeken.kb.store.chunks import tree_parts

SOURCE = "import os\n\n@cache\ndef größe(x):\n" + "    x += 1  # 🎉\n" * 20 + "def (((\n"


@pytest.mark.parametrize(
    ("path", "text", "language"),
    [
        ("OLD.PM", "", "perl"),
        ("bin/tool", "#!/usr/bin/env -S python3.12 -u\n", "python"),
        ("bin/tool", "#! /bin/sh\n", "bash"),
        ("form.cgi", "#!/usr/bin/python\n", "python"),
        ("form.cgi", "print 1;\n", "perl"),
        ("Rakefile", "", "ruby"),
        ("a.h", "struct a;\n", "c"),
        ("a.h", "namespace a {\n", "cpp"),
        ("notes", "perl is fine\n", "text"),
    ],
)
def test_language_is_told_by_name_or_first_line(path, text, language):
    assert language_of(path, text) == language


@pytest.mark.parametrize(
    ("text", "limits", "reason"),
    [("def f(): pass;" * 1000, Limits(), "minified"), ("def f(): pass\n" * 9, Limits(max_parse_bytes=99), "over 99")],
    ids=["minified", "large"],
)
def test_what_is_not_parsed_gets_windows_and_a_notice(text, limits, reason):
    scan = scan_file("a.py", text.encode(), limits)
    assert scan.file.notice.startswith(reason)
    assert (scan.file.parsed, scan.tree, scan.outline.symbols) == (False, None, ())
    assert [piece.chunk_type for piece in scan.pieces] == ["code", "file_overview"]


def test_deep_nesting_keeps_its_tree_and_symbols():
    scan = scan_file("a.py", b"def f(): pass\nx = " + b"[\n" * 5000 + b"]\n" * 5000, Limits())
    assert [symbol.name for symbol in scan.outline.symbols] == ["f", "x"]
    assert scan.tree


def test_packed_tree_has_every_node():
    def nodes(node, depth=0, field=None):
        yield node.type, node.is_named, field or "", depth, node.start_byte, node.end_byte
        for index, child in enumerate(node.children):
            yield from nodes(child, depth + 1, node.field_name_for_child(index))

    root = Parser(load_scanner("python").grammar).parse(SOURCE.encode()).root_node
    unpacked = read_tree(scan_file("a.py", SOURCE.encode(), Limits()).tree, SOURCE)
    assert [(n.type, n.named, n.field, n.depth, n.start_byte, n.end_byte) for n in unpacked] == list(nodes(root))


def test_tree_and_nodes_are_split_and_never_cut():
    limits = Limits(max_chunk_chars=200)
    scan = scan_file("a.py", SOURCE.encode(), limits)
    parts, nodes = tree_parts(scan.tree, scan.file, limits), node_pieces(scan.tree, SOURCE, limits)
    assert max(len(piece.text) for piece in parts + nodes) <= 200
    assert len(json.loads("".join(part.text for part in parts))["type"]) == len(list(read_tree(scan.tree, SOURCE)))
    function = [piece for piece in nodes if piece.node_index == 1]
    assert [piece.node_chunk_index for piece in function] == list(range(len(function)))
    assert "".join(piece.text for piece in function).startswith(
        "Type: decorated_definition\nName: größe\n" + SOURCE[SOURCE.index("@") : SOURCE.index("\ndef (((")]
    )


def test_ir_names_roles_signatures_docs_and_calls():
    text = 'class Lost(KeyError):\n    def hint(self, to: str):\n        """Say where."""\n        log.warn(to)\n'
    texts = {piece.chunk_type: piece.text for piece in scan_file("a.py", text.encode(), Limits()).pieces}
    assert "class Lost (lines 1-4; role: exception; parents: KeyError): 1 method" in texts["file_overview"]
    assert "methods: hint" in texts["semantic_ir_overview"]
    assert texts["semantic_ir_detail"].endswith("def hint(self, to: str)\n  Say where.\n  calls: log.warn")


def test_pod_of_an_event_is_not_the_doc_of_a_sub():
    pod = "=head1 EVENTS\n\n=head2 go\n\nFired.\n\n=head1 METHODS\n\n=item go\n\n=item $x = stop($y)\n\nMoves.\n"
    scan = scan_file("a.pm", f"sub go {{}}\nsub stop {{}}\n1;\n\n{pod}".encode(), Limits())
    assert [symbol.doc for symbol in scan.outline.symbols] == ["Moves.", "Moves."]


def test_a_python_body_ends_at_its_last_statement():
    scan = scan_file("a.py", b"def f():\n    pass  # x\n\n    # y\n    # z\n", Limits())
    assert scan.outline.symbols[0].end_line == 2


def test_the_preprocessor_does_not_derail_c():
    text = (
        "enum code {\n#define XX(name) E_##name,\n  CODES(XX)\n#undef XX\n  LAST\n};\n"
        "#ifdef WIDE\nint open(long n) {\n#else\nint open(int n) {\n#endif\n  return n;\n}\n"
        "#if A\nvoid one(void) {}\n#else\nvoid other(void) {}\n#endif\n"
    )
    scan = scan_file("a.c", text.encode(), Limits())
    assert scan.file.notice == ""
    found = [(symbol.name, symbol.start_line) for symbol in scan.outline.symbols]
    assert found == [("code", 1), ("LAST", 5), ("open", 8), ("one", 15), ("other", 17)]


def test_perl_subs_survive_a_spaced_anchor_and_leave_out_phase_blocks():
    scan = scan_file("a.pl", b"sub BEGIN { 1 }\nsub a {\n  qr{ ^ (x) $ }x;\n}\nsub b { 1 }\n", Limits())
    assert [(symbol.name, symbol.end_line) for symbol in scan.outline.symbols] == [("a", 4), ("b", 5)]
