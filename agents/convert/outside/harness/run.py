"""Builds a side once, and runs each case in a fresh copy of it."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from .cases import CannotRun, Case, Observation, Side, Suite, as_bytes, as_text
from .compare import bounded, masked, response_text
from .files import changes
from .shell import Shell
from .web import Visitor, application

BUILD_SECONDS = 600
PASSED_ON = ("PATH", "PATHEXT", "SYSTEMROOT", "COMSPEC", "LANG", "LC_ALL", "JAVA_HOME", "PERL5LIB", "VIRTUAL_ENV")
CRASH = re.compile(
    r"""^(?:
        Traceback\ \(most\ recent\ call\ last\) | \S*python[\d.]*:\ (?:can't\ open\ file|No\ module\ named)
        | (?:Syntax|Indentation)Error: | Exception\ in\ thread\ " | libcob:.*\berror:
        | Error:\ (?:Could\ not\ find\ or\ load|Unable\ to\ access\ jarfile|Main\ method|LinkageError|compilation)
        | Can't\ (?:locate|open\ perl\ script|call\ method|use\ .*\ as) | Undefined\ subroutine | BEGIN\ failed
        | Execution\ of\ .*\ aborted | syntax\ error\ at | (?:PHP\ )?(?:Fatal|Parse)\ error: | Could\ not\ open\ input
        | Node\.js\ v\d | panic: | thread\ '.*'\ panicked | Unhandled\ exception | .*\((?:LoadError|NameError)\)$
        | .*:\ error\ while\ loading\ shared\ libraries | \S*sh:.*(?:not\ found|[cC]an(?:not|'t)\ open|[sS]yntax\ error)
    )""",
    re.M | re.X,
)
"""How interpreters and runtimes say that a program could not load, or died of an error that it did not expect."""
PERL_WARNING = re.compile(
    r"^(?:Use of uninitialized value|Argument .* isn't numeric|Wide character).* line \d.*\n", re.M
)
PERL_LOCATION = re.compile(r" at \S+ line \d+(?:, <\w*> (?:line|chunk) \d+)?\.$", re.M)


@dataclass(frozen=True)
class Runner:
    suite: Suite
    side_name: str
    code: Path
    """A copy of the side's files, which the build may change."""
    fixtures: Path

    @property
    def side(self) -> Side:
        return self.suite.sides[self.side_name]

    def build(self) -> str:
        """Why the build failed, if it did."""
        if not self.side.build:
            return ""
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
            shell = Shell(self.code, self._environment(Path(home)), BUILD_SECONDS)
            try:
                finished = shell.run(self.side.build)
            except CannotRun as error:
                return f"its build failed: {error}"
        log = shell.log(finished.stdout + finished.stderr)
        return f"its build failed with exit status {finished.returncode}: {log}" if finished.returncode else ""

    def observe(self, case: Case) -> Observation:
        try:
            with self.shell(case) as shell:
                seen = self._session(case, shell) if case.requests else self._program(case, shell)
                parts = {**seen.parts, **changes(self._layers(case), shell.folder, self.suite.rules)}
        except (CannotRun, OSError) as error:
            return Observation(broken=str(error))
        return replace(seen, parts={name: bounded(text) for name, text in parts.items()})

    @contextmanager
    def shell(self, case: Case) -> Generator[Shell]:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
            home = Path(name).resolve()
            for layer in self._layers(case):
                shutil.copytree(layer, home / "work", symlinks=True, dirs_exist_ok=True)
            yield Shell(home / "work", {**self._environment(home), **case.environment}, self.suite.rules.seconds)

    def _layers(self, case: Case) -> list[Path]:
        return [self.code, *(self.fixtures / name for name in case.fixtures)]

    def _environment(self, home: Path) -> dict[str, str]:
        environment = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
        environment |= dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), str(home))
        return {**environment, "PYTHON": sys.executable, "PYTHONHASHSEED": "0", **self.side.environment}

    def _program(self, case: Case, shell: Shell) -> Observation:
        join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
        command = f"{case.commands.get(self.side_name, self.side.run).rstrip()} {join(case.arguments)}"
        finished = shell.run(command, as_bytes(case.input))
        status, errors = finished.returncode, as_text(finished.stderr)
        # 126 and 127 are the shell's for a command that can't start, and 129 to 159 are those of signals.
        if status < 0 or 126 <= status < 160 or (status and CRASH.search(errors)):
            raise CannotRun(f"it crashed with exit status {status}: {shell.log(finished.stderr)}".removesuffix(": "))
        errors = PERL_LOCATION.sub("", PERL_WARNING.sub("", errors))
        streams, rules = {"stdout": as_text(finished.stdout), "stderr": errors}, self.suite.rules
        parts = {name: masked(text.replace(str(shell.folder), "."), rules) for name, text in streams.items()}
        parts["status"] = str(status)
        return Observation({name: text for name, text in parts.items() if name not in rules.skip})

    def _session(self, case: Case, shell: Shell) -> Observation:
        parts, crashes = dict[str, str](), dict[str, str]()
        with application(self.side, shell) as send:
            visitor = Visitor(send, self.suite.rules.carry)
            for number, request in enumerate(case.requests, 1):
                name, response = f"request {number} ({request.method} {request.path})", visitor.visit(request)
                parts[name] = response_text(response, self.suite.rules, visitor.tokens).replace(str(shell.folder), ".")
                if response.status == 500:
                    crashes[name] = response.log or "status 500"
        return Observation(parts, crashes)
