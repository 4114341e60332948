"""Runs a side's commands in the folder of one case."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Generator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from .cases import CannotRun, as_text

OUTPUT_BYTES = 16 * 2**20
LOG_CHARACTERS = 1500
SECONDS_TO_STOP = 3


@dataclass(frozen=True)
class Shell:
    folder: Path
    environment: Mapping[str, str]
    seconds: float

    def run(
        self, command: str, stdin: bytes = b"", variables: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            given.write(stdin)
            given.seek(0)
            with self.started(command, given, out, err, variables or {}) as process:
                try:
                    process.wait(self.seconds)
                except subprocess.TimeoutExpired:
                    raise CannotRun(f"it was stopped after {self.seconds:g} s") from None
            return subprocess.CompletedProcess(command, process.returncode, _contents(out), _contents(err))

    @contextmanager
    def started(
        self, command: str, stdin: IO[bytes] | int, stdout: IO[bytes], stderr: IO[bytes], variables: Mapping[str, str]
    ) -> Generator[subprocess.Popen[bytes]]:
        process = subprocess.Popen(
            command,
            shell=True,
            cwd=self.folder,
            env={**self.environment, **variables},
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
        try:
            yield process
        finally:
            _stop(process)

    def log(self, data: bytes) -> str:
        """The start and the end of an error log. Java names the error first, and Python last."""
        text, half = as_text(data).replace(f"{self.folder}{os.sep}", "").strip(), LOG_CHARACTERS // 2
        return text if len(text) <= LOG_CHARACTERS else f"{text[:half]}\n...\n{text[-half:]}"


def _contents(stream: IO[bytes]) -> bytes:
    if os.fstat(stream.fileno()).st_size > OUTPUT_BYTES:
        raise CannotRun(f"it printed more than {OUTPUT_BYTES // 2**20} MB")
    stream.seek(0)
    return stream.read()


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Asks first, so that a server can write out what it holds."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                process.wait(SECONDS_TO_STOP)
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
