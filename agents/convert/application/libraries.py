"""What takes the place of the source's libraries: the shipped counterparts, and the target's stack."""

import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ....kb import Snapshot
from ....prompts import exists
from ..blueprint.blueprint import USUAL_STACK, FileEntry

TARGETS = ("python", "typescript", "java")
"""The order of the counterparts in a row of the shipped tables."""
FOR_SQLITE = {"python": "sqlite3", "typescript": "node:sqlite", "java": "java.sql"}
MOST_FILES_SEARCHED = 1_000
"""For the name of a database driver."""
_DRIVER = re.compile(r"""(?:\b(?:dbi|jdbc):|\bDBD::|\bPDO\(\s*['"])(\w+)""", re.I)
_ROLE = re.compile(r"\{(web|database|templates)\}")
_PHP_PAGE = re.compile(r"(?:(?:public|web|www|htdocs)/)?(?:admin/|api/|install/)?(?!config|bootstrap)[\w-]+\.php")


@dataclass(frozen=True)
class Server:
    """The program that starts a web application."""

    path: str
    command: str
    requirements: tuple[str, ...]


SERVERS = {
    ("python", "flask"): Server("wsgi.py", "python wsgi.py", ("flask",)),
    ("typescript", "express"): Server("server.ts", "npx tsc && node dist/server.js", ("express", "@types/express")),
}


@dataclass(frozen=True)
class Libraries:
    target: str
    languages: tuple[str, ...]
    """Of the source."""
    stack: Mapping[str, str]

    def counterpart(self, module: str) -> str | None:
        """The shipped one."""
        shipped = _shipped(self.languages, module, self.target)
        return _ROLE.sub(lambda role: self.stack[role[1]] or USUAL_STACK[self.target][role[1]], shipped) or None

    def default(self, module: str) -> str:
        """What the blueprint is drafted with. A part of the stack is named once, under [stack]."""
        shipped = _shipped(self.languages, module, self.target)
        return "" if _ROLE.search(shipped) else shipped

    def is_web(self, module: str) -> bool:
        return "{web}" in _shipped(self.languages, module, self.target)

    @property
    def server(self) -> Server | None:
        """With one, programs that answer requests become views of one application."""
        return SERVERS.get((self.target, self.stack["web"].lower()))

    @property
    def guides(self) -> list[str]:
        """The prompts on the traps of the stack's parts."""
        names = (f"convert/stack/{part.lower()}" for part in self.stack.values() if part.isalnum())
        return list(filter(exists, names))


def choose_libraries(
    snapshot: Snapshot, files: Mapping[str, FileEntry], target: str, chosen: Mapping[str, str]
) -> Libraries:
    """`chosen` is the blueprint's stack. A part that it lacks is drafted from what the whole source uses."""
    code = {path for path, entry in files.items() if entry.action == "convert"}
    languages, usual = tuple(sorted({snapshot.files[path].language for path in code})), USUAL_STACK[target]
    # The code in a folder from before blueprints was written with no stack.
    if usual.keys() <= chosen.keys() or any(entry.reason == "converted earlier" for entry in files.values()):
        return Libraries(target, languages, {**dict.fromkeys(usual, ""), **chosen})
    external = snapshot.dependencies().external if any(map(_table, languages)) else ()
    roles = {role for each in external for role in _ROLE.findall(_shipped(languages, each.module, target))}
    roles |= {"web" for path in code if answers_requests(path, ())}
    roles |= {"templates" for entry in files.values() if entry.action == "template"}
    stack = {role: usual[role] if role in roles else "" for role in usual}
    searched = code if "database" in roles and len(code) <= MOST_FILES_SEARCHED else ()
    if {driver.lower() for path in searched for driver in _DRIVER.findall(snapshot.text(path))} == {"sqlite"}:
        stack["database"] = FOR_SQLITE[target]
    return Libraries(target, languages, {**stack, **chosen})


def answers_requests(program: str, external: Collection[str]) -> bool:
    """Whether a web server runs this program once for each request."""
    program = program.removesuffix(".in")
    uses_cgi = program.endswith(".pl") and not {"CGI", "CGI::Simple"}.isdisjoint(external)
    return uses_cgi or program.endswith((".cgi", ".fcgi")) or bool(_PHP_PAGE.fullmatch(program))


@cache
def _shipped(languages: tuple[str, ...], module: str, target: str) -> str:
    name, column = module.lstrip("\\"), TARGETS.index(target)
    for table in map(_table, languages):
        keys = (name, *(f"{name[:end]}*" for end in range(len(name), 0, -1)))
        if row := next((table[key] for key in keys if key in table), None):
            return row[column] if column < len(row) else module
    return ""


@cache
def _table(language: str) -> dict[str, list[str]]:
    file = Path(__file__).with_name("counterparts") / f"{language}.toml"
    return tomllib.loads(file.read_text(encoding="utf-8")) if file.is_file() else {}
