"""Discovery is compared with git itself."""

import random
import shutil
import time

import pytest

from codeken.kb.files.patterns import Patterns

from .folders import commit, git, paths, reasons, tree, write

NAMES = ["a", "b", "ab", "A", "a.c", "b.o", ".h", "a b", "c ", "é", "#x", "!y", "[a]", "a-", "*", "1", "]", "\\"]
GLOBS = [
    *["*", "*", "**", "**", "***", "?", "??", "*.c", "*.[co]", "a*", "*b", "*a*b*", "**b", "c\\ ", "\\#x", "\\!y"],
    *["[a-b]", "[!a]", "[^a]*", "[]]", "[!]]", "a[-x]", "a[x-]", "[[:upper:]]", "[[:digit:]a]", "[[:no:]]"],
    *["[a", "\\[a]", "\\*", "\\\\", "[\\]]", "[a/]", "[[:]", "[A-\\]]", "[é][é]", "[a-b-1]"],
]


def as_git_lists(root):
    return sorted(git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")[:-1])


def random_rules(chance):
    def line():
        glob = "/".join(chance.choices(NAMES + GLOBS + ["a", "b", "**"] * 5, k=chance.choice([1, 1, 1, 2, 2, 3])))
        return chance.choice(["", "", "", "!", "!", "/", "!/"]) + glob + chance.choice(["", "", "", "/", "  ", "\r"])

    return chance.choice(["", "\ufeff"]) + "\n".join(line() for _ in range(chance.randint(1, 7)))


def test_random_rules_leave_out_what_git_does(tmp_path):
    chance = random.Random(7)
    folders = ["", "a/", "b/", "a/a/", "a/b/", "a/b/a/", "é/", "b/a b/"]
    root = write(tmp_path / "p", [f + name for f in folders for name in NAMES if f"{f}{name}/" not in folders])
    commit(root, ["a/b/b.o", "b/A"])
    for _ in range(150):
        rules = {f"{folder}.gitignore": random_rules(chance) for folder in ("", "a/", "a/b/")}
        rules[".git/info/exclude"] = random_rules(chance)
        write(root, rules)
        assert paths(tree(root)) == as_git_lists(root), rules
        assert paths(tree(root / "a")) == as_git_lists(root / "a"), rules


def test_the_same_rules_hold_outside_a_checkout(tmp_path):
    rules = {".gitignore": "plugins/*\n!plugins/app\nlogs/\n!logs/kept\n*.o", "src/.gitignore": "!main.o"}
    write(tmp_path, ["plugins/app/a", "plugins/other/b", "logs/kept", "src/main.o", "src/x.o", "src/build/plan.py"])
    git(write(tmp_path, rules), "init", "-q")
    expected = as_git_lists(tmp_path)
    shutil.rmtree(tmp_path / ".git")
    assert paths(tree(tmp_path)) == expected
    assert expected == [".gitignore", "plugins/app/a", "src/.gitignore", "src/build/plan.py", "src/main.o"]


@pytest.mark.parametrize("setting", [("core.ignoreCase", "true"), ("core.excludesFile", "rules"), ("a.b", "c")])
def test_git_settings_count(tmp_path, setting):
    write(tmp_path, {"config/git/ignore": "*.swp"})
    root = commit(tmp_path / "p", {".gitignore": "*.log\nOut/\nt?p", "rules": "*.bak"})
    write(root, ["a.LOG", "out/x", "TMP", "a.bak", "a.swp"])
    git(root, "config", *setting)
    assert paths(tree(root)) == as_git_lists(root)


def test_a_tracked_file_is_kept_whatever_its_folder_is_called(tmp_path):
    commit(tmp_path, {".gitignore": "dist/", "dist/kept.js": "1", "node_modules/own/x.js": "1"})
    write(tmp_path, ["dist/built.js", "web/node_modules/y.js"])
    assert paths(tree(tmp_path)) == [".gitignore", "dist/kept.js", "node_modules/own/x.js"]
    assert reasons(tree(tmp_path)) == {"web/node_modules": "not the project's own"}


def test_submodules_and_nested_repositories_follow_their_own_rules(tmp_path):
    library = commit(tmp_path / "library", {".gitignore": "*.tmp", "forced.tmp": "1"})
    root = commit(tmp_path / "p", {".gitignore": "*.gen\nvendor/\nscratch/"})
    git(root, "submodule", "add", "-f", library, "vendor/library")
    commit(root / "nested", ["b.gen"])
    commit(root / "scratch", ["c"])
    write(root, ["vendor/library/a.gen", "vendor/library/junk.tmp", "vendor/loose"])
    git(root, "worktree", "add", "-q", "second")
    inner = [f"vendor/library/{name}" for name in (".gitignore", "a.gen", "forced.tmp")]
    assert paths(tree(root)) == [".gitignore", ".gitmodules", "nested/b.gen", *inner]
    assert reasons(tree(root)) == {"second": "not the project's own"}


@pytest.mark.parametrize("rule", ["*", "third/", "third/lib/*"])
def test_a_root_that_an_outer_repository_ignores_stands_alone(tmp_path, rule):
    commit(tmp_path, {".gitignore": f"{rule}\n*.py"})
    root = write(tmp_path / "third/lib", {"a.py": "1", "b.o": "1", ".gitignore": "*.o"})
    assert paths(tree(root)) == [".gitignore", "a.py"]


def test_without_git_the_rules_still_hold_and_the_gap_is_reported(tmp_path, monkeypatch, caplog):
    commit(tmp_path, {".gitignore": "*.o", "a.c": "1", "forced.o": "1"})
    monkeypatch.setenv("PATH", ".")
    assert paths(tree(tmp_path)) == [".gitignore", "a.c"]
    assert len(caplog.messages) == 1 and "not on the PATH" in caplog.text


def test_variables_set_inside_a_git_hook_do_not_redirect_discovery(tmp_path, monkeypatch):
    root = commit(tmp_path / "p", {".gitignore": "*.o", "forced.o": "1"})
    monkeypatch.setenv("GIT_DIR", str(commit(tmp_path / "other", ["x"]) / ".git"))
    assert paths(tree(root)) == [".gitignore", "forced.o"]


def test_no_pattern_takes_exponential_time():
    patterns = Patterns(b"*a" * 30 + b"*b\n" + b"**/a/" * 30 + b"b")
    started = time.process_time()
    assert patterns.verdict("a/" * 100 + "a" * 200, False) is None
    assert time.process_time() - started < 1
