import json
import random

import pytest

from codeken.kb.files.decode import decode, text_of
from codeken.kb.files.screening import refusal, screen

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
COMMENTS = {
    "Gebühr für März": ["latin-1", "cp850", "mac-roman", *UNICODE],
    "café": ["latin-1"],
    "Größe": ["latin-1"],
    "configuração não é válida": ["latin-1"],
    "“prix” – 5 €": ["cp1252"],
    "zażółć gęślą jaźń": ["cp1250", "iso8859-2"],
    "Расчёт налога": ["cp1251", "koi8-r", "cp866", "iso8859-5", *UNICODE],
    "привет": ["cp1251", "koi8-r", "cp866"],
    "її рахунок": ["cp1251", "koi8-u"],
    "消費税を計算する": ["shift_jis", "euc_jp", "iso2022_jp", *UNICODE],
    "請求書の表示": ["shift_jis", "euc_jp"],
    "日本語": ["shift_jis", "euc_jp"],
    "你好": ["gbk"],
    "세금 계산": ["euc_kr"],
    "υπολογισμός φόρου": ["cp1253"],
}


@pytest.mark.parametrize(("comment", "encoding"), [(text, name) for text, names in COMMENTS.items() for name in names])
def test_a_short_file_is_read_as_it_was_written(comment, encoding):
    text = f"# {comment}\nsub fee {{ 1 }}\n"
    for ending in ("\n", "\r\n", "\r"):
        data = text.replace("\n", ending).encode(encoding)
        decoded = decode("a.pl", data)
        assert decoded.text == text_of("a.pl", data, decoded.encoding) == text
        assert refusal("a.pl", data) is None


@pytest.mark.parametrize(
    ("data", "ending"),
    [
        (b"# -*- coding: koi8-r -*-\n# \xd1", "я"),
        (b'<?xml version="1.0" encoding="ISO-8859-2"?><a>\xb3', "ł"),
        (b"# coding: latin-1\n# \xc3\xa9", "é"),
        (b"# coding: utf-8\n# caf\xe9", "café"),
        (b"# coding: unicode_escape\n# \\ud800 caf\xe9", "\\ud800 café"),
        (b"# coding: nonsense\n# caf\xe9", "café"),
    ],
)
def test_a_declaration_counts_unless_the_bytes_belie_it(data, ending):
    assert decode("a.py", data).text.endswith(ending)


def test_a_stray_byte_does_not_garble_a_utf8_file():
    assert decode("a", "naïve 日本語 ".encode() + b"caf\xe9").text == "naïve 日本語 café"


def test_the_only_accent_may_come_late():
    assert decode("a", b"x = 1\n" * 50_000 + "# привет".encode()).text.endswith("привет")


def test_ascii_is_read_whatever_it_looks_like():
    for text in ("BMI = 3\n", "MZ = 1\n", "\x1b[31mred\x1b[0m\n", "a ~{b~} c\n", "x +AGE- y\n", ""):
        assert (decode("a", text.encode()).text, decode("a", text.encode()).encoding) == (text, "utf-8")
    for text in ("__DATA__\n\x0c", "# coding: cp037\nx = 1\n"):
        assert decode("a", text.encode()).text == text


def test_any_bytes_decode_to_clean_text():
    chance = random.Random(3)
    for _ in range(200):
        data = chance.choice([b"", b"\xff\xfe", b"\xef\xbb\xbf", b"\x1b$B"]) + chance.randbytes(chance.randrange(40))
        decoded = decode("a", data)
        assert b"\r" not in decoded.text.encode() and decoded.text == text_of("a", data, decoded.encoding)


def test_a_notebook_is_its_cells_without_their_outputs():
    cells = [
        {"cell_type": "markdown", "source": "# Churn \ud83c"},
        {"cell_type": "code", "source": []},
        {"cell_type": "code", "source": ["x = 1\r\n", "y = 2\n"], "outputs": [{"text": "OUTPUT"}]},
    ]
    data = json.dumps({"cells": cells, "metadata": {"kernelspec": {"language": "R"}}}).encode()
    decoded = decode("a.IPYNB", data)
    assert decoded.text == text_of("a.IPYNB", data, "utf-8") == "# Churn \ufffd\n\nx = 1\ny = 2\n"
    assert [(c.kind, c.start_line, c.end_line) for c in decoded.notebook.cells] == [("markdown", 1, 1), ("code", 3, 4)]
    assert decoded.notebook.language == "r"


def test_old_and_broken_notebooks():
    old = {"worksheets": [{"cells": [{"cell_type": "code", "input": ["x = 1"]}]}]}
    assert decode("a.ipynb", json.dumps(old).encode()).text == "x = 1\n"
    for broken in ("<<<<<<< HEAD\n{", "[]", '{"cells": [1]}', "[" * 100_000):
        assert decode("a.ipynb", broken.encode()).text == broken


@pytest.mark.parametrize(
    "data",
    [
        b"\x89PNG\r\n\x1a\n" + bytes(64),
        b"%PDF-1.4\n1 0 obj",
        bytes(100),
        b"abc\0def",
        bytes(range(256)),
        b"\xff\xfe" + random.Random(1).randbytes(5000),
        b"".join(number.to_bytes(2, "little") for number in range(500)),
        random.Random(1).randbytes(5000),
        random.Random(1).randbytes(5000).replace(b"\0", b""),
    ],
    ids=range(9),
)
def test_binary_content_is_refused(data):
    assert refusal("data.txt", data) == "binary"


def test_text_with_a_few_control_characters_is_text():
    for data in (b"", b"\x1b[31mred\x1b[0m\n", b"end\r\n\x1a", b"x = 1\n" * 20 + b"split('\0')"):
        assert refusal("a", data) is None


def test_a_private_key_is_refused_but_code_that_names_one_is_not():
    header, body = "-----BEGIN RSA " + "PRIVATE KEY-----", "QUJD" * 16
    for text in (
        f"{header}\nabc\n",
        json.dumps({"private_key": f"{header}\n{body}"}),
        f'k = "{header}\\n" +\n"{body}"',
    ):
        assert refusal("a", text.encode()) == refusal("a", text.encode("utf-16")) == "secret: holds a private key"
    assert refusal("a.py", f'if pem.startswith("{header}"):\n    load(pem)\n'.encode()) is None
    assert refusal(".npmrc", b"//host/:_authToken=abc") and not refusal(".npmrc", b"//host/:_authToken=${TOKEN}")


def test_secrets_are_told_by_name():
    secret = [".env", "a/.env.production", "prod.env", ".ENV", "id_rsa", "home/.aws/credentials", "a.p12"]
    harmless = [".env.example", "sample.env", "env.py", "id_rsa.pub", "credentials.py", "secrets.md", ".environment"]
    assert [path for path in secret + harmless if screen(path, 1, 10)] == secret
