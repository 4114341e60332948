"""The question set, and the pinned packages that it asks about."""

import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

Half = Literal["tuning", "untuned"]


@dataclass(frozen=True)
class Question:
    text: str
    half: Half
    path: str
    function: str
    start_line: int
    end_line: int


@dataclass(frozen=True)
class Package:
    name: str
    registry: Literal["pypi", "npm", "debian"]
    version: str
    root: str
    """The folder of its archive that is indexed."""
    questions: tuple[Question, ...]


def load_packages() -> list[Package]:
    return msgspec.json.decode(Path(__file__).with_name("questions.json").read_bytes(), type=list[Package])


def unpacked(package: Package, corpora: Path) -> Path:
    """Its folder under `corpora`, downloaded with the registry's own client if it is not there yet."""
    folder = corpora / package.name
    if not folder.is_dir():
        with tempfile.TemporaryDirectory() as scratch:
            for command in _download_commands(package):
                subprocess.run([shutil.which(command[0]) or command[0], *command[1:]], cwd=scratch, check=True)
            shutil.copytree(Path(scratch, package.root), folder)
    return folder


def _download_commands(package: Package) -> list[list[str]]:
    name, version = package.name, package.version
    match package.registry:
        case "pypi":
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--target", "."]
            return [[*pip, f"{name}=={version}"]]
        case "npm":
            return [["npm", "pack", "--silent", f"{name}@{version}"], ["tar", "xf", f"{name}-{version}.tgz"]]
        case "debian":
            return [["apt-get", "download", f"{name}={version}"], ["dpkg", "-x", f"{name}_{version}_all.deb", "."]]
