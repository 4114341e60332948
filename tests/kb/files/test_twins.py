"""However a file was saved, it gives what its clean twin in UTF-8 with LF gives."""

from dataclasses import replace

import pytest

SOURCES = {
    "py": "import os\n\n# {0}\ndef fee():\n    return '{0}'\n",
    "pm": "package Fee;\n\n# {0}\nsub fee {{\n    '{0}';\n}}\n",
    "java": 'class Fee {{\n  // {0}\n  String fee() {{\n    return "{0}";\n  }}\n}}\n',
    "cs": 'class Fee {{\n  /// {0}\n  string Of() =>\n    "{0}";\n}}\n',
    "php": "<?php\n// {0}\nfunction fee() {{\n  return '{0}';\n}}\n",
    "md": "# {0}\n\ntext\n\n## Fee\n{0}\n",
}
PHRASES = {
    "Gebühr für März": ["utf-8-sig", "utf-16", "cp1252"],
    "Расчёт налога": ["utf-16-be", "cp1251", "koi8-r"],
    "請求書を表示する": ["shift_jis", "euc_jp"],
    "计算订单总价": ["gbk"],
    "세금 계산": ["euc_kr"],
}
SAVED = [(phrase, encoding) for phrase, encodings in PHRASES.items() for encoding in encodings]


def saved(number, extension):
    phrase, encoding = SAVED[number]
    return SOURCES[extension].format(phrase).replace("\n", ["\r\n", "\r", "\n"][number % 3]).encode(encoding)


@pytest.fixture(scope="module")
def snapshot(make_kb):
    files = {}
    for number, (phrase, _) in enumerate(SAVED):
        for extension, source in SOURCES.items():
            files[f"clean/{number}/fee.{extension}"] = source.format(phrase)
            files[f"saved/{number}/fee.{extension}"] = saved(number, extension)
    return make_kb(files).snapshot()


@pytest.mark.parametrize("number", range(len(SAVED)), ids=[encoding for _, encoding in SAVED])
def test_symbols_chunks_and_hits_equal_the_twins(snapshot, number):
    def seen(path):
        hits = snapshot.search(SAVED[number][0], within=path, mode="lexical")
        return (
            [replace(symbol, path="") for symbol in snapshot.symbols(path)],
            [(chunk.start_line, chunk.end_line, chunk.text) for chunk in snapshot.chunks(path, "code")],
            [(hit.start_line, hit.end_line, hit.text) for hit in hits],
        )

    for extension in SOURCES:
        path, expected = f"saved/{number}/fee.{extension}", seen(f"clean/{number}/fee.{extension}")
        assert all(expected) and seen(path) == expected
        assert snapshot.data(path) == saved(number, extension)
