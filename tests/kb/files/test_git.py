import contextlib
import os

import pytest

from codeken.kb.errors import InputError
from codeken.kb.files.git import GitRevision, git_root, is_tracked
from codeken.kb.settings import Limits, Selection

from .folders import commit, git, paths, reasons, tree, write


def revision(root, rev="HEAD", exclude=(), **limits):
    return contextlib.closing(GitRevision(root, rev, Selection((), exclude), Limits(**limits)))


def contents(source):
    return {candidate.path: source.read(candidate) for candidate in source.list().candidates}


def test_a_commit_is_read_as_it_was_also_from_a_subfolder(tmp_path):
    commit(tmp_path, {"top": "1", "lib/a.py": b"old\r\n", "lib/empty": "", os.fsdecode(b"lib/\xe9\tx"): "odd"})
    git(tmp_path, "tag", "-am", "First", "v1")
    commit(tmp_path, {"lib/a.py": "new"})
    with revision(tmp_path / "lib", "v1") as source:
        assert source.commit == git(tmp_path, "rev-parse", "HEAD~").strip()
        assert contents(source) == {"a.py": b"old\r\n", "empty": b"", "%E9\tx": b"odd"}


def test_a_commit_is_screened_like_a_folder(tmp_path):
    commit(tmp_path / "module", ["m"])
    commit(tmp_path, {".env": "A=1", "big": "x" * 99, "a": "1", "no/b": "1", "x/c": "1", "x/.codekenignore": "*"})
    (tmp_path / "link").symlink_to("a")
    git(tmp_path, "add", "link", "module")
    commit(tmp_path, ["private", ".codeken/db"])
    write(tmp_path, {".codekenignore": "private"})
    with revision(tmp_path, exclude=("no",), max_file_bytes=50) as source:
        assert paths(source) == ["a"]
        assert reasons(source) == {".env": "secret", "big": "too large", "link": "link", "module": "submodule"}


@pytest.mark.parametrize("rev", ["nothing", "", "--all", "HEAD:a", "HEAD..HEAD", "^HEAD", "a\0b"])
def test_what_is_no_commit_is_refused(tmp_path, rev):
    with pytest.raises(InputError, match="no commit named"):
        revision(commit(tmp_path, ["a"]), rev)


def test_a_revision_needs_a_repository_that_had_the_folder(tmp_path):
    with pytest.raises(InputError, match="needs a git repository"):
        revision(tmp_path)
    write(commit(tmp_path, ["a"]), ["new/b"])
    with revision(tmp_path / "new") as source, pytest.raises(InputError, match="has no files"):
        source.list()


def test_git_root_and_is_tracked(tmp_path):
    root = write(commit(tmp_path / "p", ["sub/.codeken/db"]), [".codeken/db", "*/db"])
    assert (git_root(root / "sub"), git_root(tmp_path)) == (root, None)
    assert [is_tracked(root / name) for name in ("sub/.codeken", ".codeken", "*", "none")] == [True] + [False] * 3


@pytest.fixture
def tripwire(tmp_path):
    """A program that leaves a mark when it is run."""
    program = write(tmp_path, {"tripwire": f"#!/bin/sh\ntouch '{tmp_path}/ran'\nexit 1\n"}) / "tripwire"
    program.chmod(0o755)
    return program


def test_a_repository_cannot_have_a_program_run(tmp_path, tripwire):
    root = commit(tmp_path / "p", {".gitattributes": "* filter=x diff=x", ".gitignore": "*.o", "a.o": "1"})
    for key in ("core.fsmonitor", "core.pager", "filter.x.clean", "filter.x.smudge", "diff.x.textconv"):
        git(root, "config", key, tripwire)
    for hook in ("post-index-change", "reference-transaction"):
        (root / ".git/hooks" / hook).symlink_to(tripwire)
    with revision(root) as source:
        assert contents(source) == contents(tree(root))
    assert is_tracked(root / "a.o")
    assert not (tmp_path / "ran").exists()
    git(root, "ls-files")
    assert (tmp_path / "ran").exists(), "plain git does run it"


def test_a_partial_clone_is_never_made_to_fetch(tmp_path, tripwire):
    origin = commit(commit(tmp_path / "origin", {"a": "old", "b": "same"}), {"a": "new"})
    git(origin, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--filter=blob:none", "--no-checkout", origin.as_uri(), "clone")
    git(tmp_path / "clone", "config", "remote.origin.uploadpack", tripwire)
    with revision(tmp_path / "clone", "HEAD~") as source:
        try:
            assert reasons(source) == {"a": "unreadable", "b": "unreadable"}
        except InputError as error:  # which of the two depends on git's version
            assert "partial clone" in str(error)
    assert not (tmp_path / "ran").exists()
