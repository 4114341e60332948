"""Folders and repositories for the discovery tests."""

import os
import subprocess

from codeken.kb.files.tree import WorkingTree
from codeken.kb.settings import Limits, Selection


def write(root, files):
    """`files` maps paths to contents, or lists paths whose content does not matter."""
    for path, content in (files if isinstance(files, dict) else dict.fromkeys(files, "text\n")).items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def git(folder, *arguments):
    settings = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"]
    done = subprocess.run(["git", *settings, *map(str, arguments)], cwd=folder, check=True, capture_output=True)
    return os.fsdecode(done.stdout)


def commit(root, files):
    """Track `files`, even those that an ignore rule matches."""
    write(root, files)
    git(root, "init", "-q")
    git(root, "add", "-f", "--", *files)
    git(root, "commit", "-qm", "A change")
    return root


def tree(root, include=(), exclude=(), kb=None, **limits):
    return WorkingTree(root, Selection(include, exclude), Limits(**limits), kb)


def paths(source):
    return [candidate.path for candidate in source.list().candidates]


def reasons(source):
    return {skip.path: skip.reason.partition(":")[0] for skip in source.list().skipped}
