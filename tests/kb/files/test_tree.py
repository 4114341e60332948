import errno
import os
import time

import pytest

from codeken.kb.errors import InputError
from codeken.kb.files.scope import printable

from .folders import commit, paths, reasons, tree, write

PROJECT = ["a.py", "a.md", "src/b.py", "src/gen/c.py", "tests/src/d.py"]


@pytest.mark.parametrize(
    ("include", "exclude", "expected"),
    [
        (("*.md",), (), ["a.md"]),
        (("./src",), (), ["src/b.py", "src/gen/c.py"]),
        (("src/",), ("gen",), ["src/b.py", "tests/src/d.py"]),
        (("src/*.py", "*.md"), (), ["a.md", "src/b.py"]),
        (("src/**", "!c.py"), (), ["src/b.py"]),
        ((), ("*.py", "!b.py"), ["a.md", "src/b.py"]),
    ],
)
def test_include_and_exclude(tmp_path, include, exclude, expected):
    assert paths(tree(write(tmp_path, PROJECT), include, exclude)) == expected


def test_codekenignore_outranks_git_in_both_directions(tmp_path):
    commit(tmp_path, {".gitignore": "gen/", "private.py": "1"})
    write(tmp_path, {".codekenignore": "private.py\r\n!gen/\r\n.*".encode("utf-16"), "gen/a.py": "1", "gen/.env": ""})
    assert paths(tree(tmp_path)) == ["gen/a.py"]


def test_only_what_is_plainly_foreign_is_skipped_and_it_is_reported(tmp_path):
    own = ["build/a.py", "env/b.py", "vendor/c.go", "venv/d.py"]
    write(tmp_path, [*own, "node_modules/x/i.js", "py311/pyvenv.cfg", "py311/lib/x.py", "target/CACHEDIR.TAG"])
    assert paths(tree(tmp_path)) == own
    assert list(reasons(tree(tmp_path))) == ["node_modules", "py311", "target"]
    assert paths(tree(tmp_path / "node_modules")) == ["x/i.js"]


def test_our_own_output_is_never_listed(tmp_path):
    write(tmp_path, [".codeken/db", "store/db", "docs/index.md", "docs/site/a.html", "docs/mine.md", "bad/index.md"])
    manifest = '{"files": {"index.md": "", "site/a.html": ""}}'
    write(tmp_path, {"docs/.codeken-docs.json": manifest, "bad/.codeken-docs.json": manifest[:-1]})
    source = tree(tmp_path, kb=tmp_path / "store")
    assert (paths(source), reasons(source)) == (["bad/index.md", "docs/mine.md"], {})


def test_links_and_special_files_are_reported_and_never_opened(tmp_path):
    write(tmp_path, {"outside/rules": "a.py", "p/a.py": "1"})
    links = {"up": "..", "loop": "loop", "alias.py": "a.py", "gone": "nowhere", ".gitignore": "../outside/rules"}
    for name, target in links.items():
        (tmp_path / "p" / name).symlink_to(target)
    os.mkfifo(tmp_path / "p/.codekenignore")
    assert paths(tree(tmp_path / "p")) == ["a.py"]
    assert reasons(tree(tmp_path / "p")) == dict.fromkeys(links, "link") | {".codekenignore": "special file"}


@pytest.mark.parametrize("swap", [os.mkfifo, lambda file: file.symlink_to("b"), lambda file: file.write_text("x" * 99)])
def test_a_file_swapped_after_the_listing_is_not_read(tmp_path, swap):
    source = tree(write(tmp_path, ["a", "b"]), max_file_bytes=10)
    candidate = source.list().candidates[0]
    (tmp_path / "a").unlink()
    swap(tmp_path / "a")
    with pytest.raises(OSError):
        source.read(candidate)


def test_size_is_checked_before_reading(tmp_path):
    write(tmp_path, {"at_limit": "x" * 10, "sparse": ""})
    os.truncate(tmp_path / "sparse", 15 * 10**9)
    listing = tree(tmp_path, max_file_bytes=10).list()
    assert [candidate.path for candidate in listing.candidates] == ["at_limit"]
    assert [(skip.path, skip.oversize) for skip in listing.skipped] == [("sparse", 15 * 10**9)]


def test_an_unreadable_folder_is_reported_and_stops_nothing(tmp_path, monkeypatch):
    def scandir(folder, real=os.scandir):
        if "locked" in folder:
            raise PermissionError(errno.EACCES, "Permission denied")
        return real(folder)

    source = tree(write(tmp_path, ["locked/a", "open/b"]))
    monkeypatch.setattr(os, "scandir", scandir)
    assert (paths(source), reasons(source)) == (["open/b"], {"locked": "unreadable"})


def test_a_missing_root_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="could not be read as a folder"):
        tree(tmp_path / "missing").list()


def test_any_name_is_listed_and_read(tmp_path):
    names = ["-rf", "a\nb", "a\\b", 'q"uote', "данные/表.py", os.fsdecode(b"caf\xe9/\xff.py")]
    source = tree(write(tmp_path, {name: os.fsencode(name) for name in names}))
    read = {candidate.path: source.read(candidate) for candidate in source.list().candidates}
    assert read == {name: name.encode() for name in names[:-1]} | {"caf%E9/%FF.py": b"caf\xe9/\xff.py"}


def test_names_do_not_depend_on_the_locale():
    assert printable("é/表".encode().decode("ascii", "surrogateescape")) == "é/表"


def test_an_escaped_name_never_hides_a_real_one(tmp_path):
    source = tree(write(tmp_path, {os.fsdecode(b"\xff"): "odd", "%FF": "real"}))
    assert [source.read(candidate) for candidate in source.list().candidates] == [b"real"]
    assert reasons(source) == {"%FF": "unreadable"}


def test_a_stamp_gives_away_an_edit_of_the_same_size_and_time(tmp_path, monkeypatch):
    def stamp(nanoseconds_later):
        monkeypatch.setattr(time, "time_ns", lambda: file.stat().st_ctime_ns + nanoseconds_later)
        return tree(tmp_path).list().candidates[0].stamp

    file = write(tmp_path, {"a": "1"}) / "a"
    status, before = file.stat(), stamp(10**10)
    assert stamp(10**6) == "" != before == stamp(10**11)
    while file.stat().st_ctime_ns == status.st_ctime_ns:
        file.write_text("2")
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert stamp(10**10) not in ("", before)
