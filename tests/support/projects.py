"""Small projects on disk, and an embedder that needs no model."""

import subprocess
from pathlib import Path

from langchain_core.embeddings import Embeddings

from codeken.evals.store.project import HashedWords
from codeken.kb import KnowledgeBase


def write_files(root, files):
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(root)


def build_kb(folder, files, vectors=False):
    """Write a project to `folder/project` and index it into `folder/kb`."""
    kb = KnowledgeBase(folder / "kb", embedder=WordEmbeddings() if vectors else None)
    kb.index(write_files(folder / "project", files), vectors=vectors)
    return kb


def git(root, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    done = subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True, text=True)
    return done.stdout.strip()


def commit_all(root):
    if not (root / ".git").exists():
        git(root, "init", "-q")
    git(root, "add", "-A")
    git(root, "commit", "-q", "--allow-empty", "-m", "change")
    return git(root, "rev-parse", "HEAD")


class WordEmbeddings(HashedWords, Embeddings):
    """Remembers what it embedded."""

    def __init__(self):
        self.embedded = []

    def embed_documents(self, texts):
        self.embedded += texts
        return super().embed_documents(texts)
