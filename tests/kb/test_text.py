import hashlib
import random

import pytest

from codeken.kb.errors import InputError
from codeken.kb.text import chunk_text, split_lines, without_licence


def numbered(count):
    return "".join(f"line {number}\n" for number in range(1, count + 1))


def spans(text, **options):
    return [(chunk.start_line, chunk.end_line) for chunk in chunk_text("a.txt", text, **options)]


def test_windows_overlap_and_the_last_ends_at_the_last_line():
    assert spans(numbered(300), max_lines=100, overlap=20) == [(1, 100), (81, 180), (161, 260), (241, 300)]
    assert spans(numbered(120)) == [(1, 120)]
    assert spans(numbered(121)) == [(1, 120), (105, 121)]


def test_blank_text_and_blank_windows_give_no_chunk():
    assert spans("") == spans(" \n\t\r\n") == []
    assert spans("a\n" + "\n" * 5 + "b", max_lines=2, overlap=0) == [(1, 2), (7, 7)]


@pytest.mark.parametrize("overlap", [2, 3, 50])
def test_an_overlap_as_large_as_the_window_still_advances(overlap):
    assert spans(numbered(4), max_lines=2, overlap=overlap) == [(1, 2), (2, 3), (3, 4)]


def test_equal_text_has_an_equal_hash_in_any_file():
    (one,), (other,) = chunk_text("a", "é\r\nb\r\n"), chunk_text("b", "é\nb")
    assert (one.file, one.text) == ("a", "é\nb")
    assert one.content_hash == other.content_hash == hashlib.sha256("é\nb".encode()).hexdigest()


@pytest.mark.parametrize("options", [{"max_lines": 0}, {"overlap": -1}])
def test_impossible_sizes_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        chunk_text("a", "text", **options)


def test_only_lf_crlf_and_cr_end_a_line():
    assert split_lines("a\x0cb\u2028c\x85d\r\ne\rf\n\n") == ["a\x0cb\u2028c\x85d", "e", "f", ""]


def test_windows_cover_every_non_blank_line_of_any_text():
    chance = random.Random(2)
    for _ in range(500):
        lines = ["".join(chance.choices("ab \t\x0c\u2028é🎉\0", k=chance.randrange(4))) for _ in range(60)]
        del lines[chance.randrange(60) :]
        ending = chance.choice(["\n", "\r\n", "\r"])
        size, overlap = chance.randint(1, 20), chance.randint(0, 25)
        chunks = chunk_text("a", ending.join(lines) + chance.choice(["", ending]), size, overlap)

        covered = {line for chunk in chunks for line in range(chunk.start_line, chunk.end_line + 1)}
        assert covered >= {number for number, line in enumerate(lines, 1) if line.strip()}
        starts = [chunk.start_line for chunk in chunks]
        assert starts == sorted(set(starts))
        for chunk in chunks:
            assert chunk.text.strip() and chunk.end_line - chunk.start_line < size
            assert chunk.text == "\n".join(lines[chunk.start_line - 1 : chunk.end_line])


def test_a_licence_is_taken_out_of_a_comment_but_talk_of_licences_stays():
    header = (
        "Copyright 2020 Example Ltd.\n\n   https://example.com/terms\n\nProvided AS IS, without warranty.\n\nA basket."
    )
    assert without_licence(header) == "A basket."
    assert without_licence("Renews a licence.\n\nChecks its warranty.") == "Renews a licence.\n\nChecks its warranty."
