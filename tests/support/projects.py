"""Small projects on disk, and an embedder that needs no model."""

import re
import subprocess
import zlib
from pathlib import Path

from langchain_core.embeddings import Embeddings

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


class WordEmbeddings(Embeddings):
    """Hashed word counts: texts that share words are near. It remembers what it embedded."""

    def __init__(self):
        self.embedded = []

    def embed_documents(self, texts):
        self.embedded += texts
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text):
        vector = [0.01] * 64
        for word in re.findall(r"[^\W_]+", text.lower()):
            vector[zlib.crc32(word.encode()) % 64] += 1
        return vector
