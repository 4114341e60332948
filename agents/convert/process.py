"""Runs code in a scratch folder, with limits on time, memory and output, and under bubblewrap where that works."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from pathlib import Path

from .output import REPORT_FOLDER, STATE_FOLDER

MEMORY_BYTES = 4 * 2**30
OUTPUT_BYTES = 16 * 2**20
FILE_BYTES = 256 * 2**20
PASSED_ON = ("PATH", "PATHEXT", "SYSTEMROOT", "COMSPEC", "LANG", "LC_ALL", "JAVA_HOME", "PERL5LIB", "VIRTUAL_ENV")
NOT_COPIED = (STATE_FOLDER, REPORT_FOLDER, ".codeken", ".git", ".env", ".venv", "venv", "node_modules", "__pycache__")
BUBBLEWRAP_OPTIONS = (
    *("--unshare-all", "--die-with-parent", "--cap-drop", "ALL"),
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
    # A read-only mount still lets code connect to the sockets in it, and those of Docker and databases are in /run.
    *("--tmpfs", "/run", "--ro-bind-try", "/run/current-system", "/run/current-system", "--remount-ro", "/run"),
)
SKIPPED_PIDS = cycle(range(17))
"""In a sandbox every run would get the same process id, and a result that depends on it would look repeatable."""


@dataclass(frozen=True)
class Finished:
    status: int
    output: str
    """What it printed on both streams, as text, with paths taken from the scratch folder."""
    limit: str = ""
    """The limit that ended it, if one did."""
    stdout: bytes = b""
    stderr: bytes = b""
    sandboxed: bool = False

    @property
    def summary(self) -> str:
        return self.limit or f"exit status {self.status}"


@dataclass(frozen=True)
class Sandbox:
    command: tuple[str, ...]
    """Empty where there is no sandbox."""
    description: str
    """How code runs, as a sentence for reports."""

    @property
    def active(self) -> bool:
        return bool(self.command)


def sandbox() -> Sandbox:
    if os.environ.get("CODEKEN_SANDBOX", "").lower() in ("0", "off", "no", "false"):
        return _no_sandbox("CODEKEN_SANDBOX turns it off")
    program = shutil.which("bwrap")
    return _try_bubblewrap(program) if program else _no_sandbox("bubblewrap is not installed")


@cache
def _try_bubblewrap(program: str) -> Sandbox:
    """Containers and some distributions forbid the namespaces that it needs."""
    command = (program, *BUBBLEWRAP_OPTIONS)
    trial = subprocess.run([*command, "/bin/sh", "-c", ":"], capture_output=True, text=True, check=False)
    if trial.returncode:
        return _no_sandbox(f"bubblewrap does not work here ({' '.join(trial.stderr.split())[:200]})")
    return Sandbox(command, "Code ran under bubblewrap, with no network, and could write only to its scratch folder.")


def _no_sandbox(reason: str) -> Sandbox:
    return Sandbox((), f"Code ran with no sandbox, and so with your access to files and the network: {reason}.")


@contextmanager
def scratch(files: Mapping[str, bytes], copy_of: Path | None = None) -> Generator[Path]:
    with tempfile.TemporaryDirectory(prefix="codeken-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        if copy_of:
            ignored = shutil.ignore_patterns(*NOT_COPIED)
            shutil.copytree(copy_of, folder, ignore=ignored, dirs_exist_ok=True, ignore_dangling_symlinks=True)
            if (copy_of / "node_modules").is_dir():
                with suppress(OSError):
                    (folder / "node_modules").symlink_to(copy_of / "node_modules", target_is_directory=True)
        write_files(files, folder)
        yield folder


def write_files(files: Mapping[str, bytes], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for path, data in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
        if data.startswith(b"#!"):
            (folder / path).chmod(0o755)


def run_limited(command: Sequence[str] | str, folder: Path, seconds: float, **variables: str) -> Finished:
    """For compilers and test runners, whose two streams are read as one, in the order written."""
    return run_program(command, folder, seconds, variables=variables, merged=True)


def run_program(
    command: Sequence[str] | str,
    folder: Path,
    seconds: float,
    *,
    stdin: bytes | socket.socket = b"",
    variables: Mapping[str, str] | None = None,
    within: str = ".",
    merged: bool = False,
) -> Finished:
    """Runs in the subfolder `within`, and may write anywhere in `folder`.

    A string is run by the shell. Of the environment only what finds programs is passed on, so no key is.
    """
    environment = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    environment |= dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP", "PYTHONPATH"), str(folder))
    box = sandbox()
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        given.write(stdin if isinstance(stdin, bytes) else b"")
        given.seek(0)
        process = subprocess.Popen(
            confined := _confined(command, box, folder.resolve(), within),
            shell=isinstance(confined, str),
            cwd=folder / within,
            env={**environment, "PYTHONHASHSEED": "0", **(variables or {})},
            stdin=given if isinstance(stdin, bytes) else stdin.fileno(),
            stdout=out,
            stderr=out if merged else err,
            start_new_session=True,
        )
        deadline, limit = time.monotonic() + seconds, ""
        try:
            while process.returncode is None and not limit:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.05)
                if sum(os.fstat(stream.fileno()).st_size for stream in (out, err)) > OUTPUT_BYTES:
                    limit = f"stopped after {OUTPUT_BYTES // 2**20} MB of output"
                elif process.returncode is None and time.monotonic() > deadline:
                    limit = f"stopped after {seconds:g} s"
        finally:
            _end(process)
        out.seek(0)
        err.seek(0)
        stdout, stderr = out.read(OUTPUT_BYTES), err.read(OUTPUT_BYTES)
    text = (stdout + stderr).decode(errors="replace").replace("\r\n", "\n").replace(f"{folder}{os.sep}", "")
    return Finished(process.returncode or int(bool(limit)), text, limit, stdout, stderr, box.active)


def _confined(command: Sequence[str] | str, box: Sandbox, folder: Path, within: str) -> Sequence[str] | str:
    if sys.platform == "win32":
        return command
    # The limit is on data, not address space, of which Java and Node reserve far more than they use.
    limits = f"{{ ulimit -d {MEMORY_BYTES // 1024}; ulimit -f {FILE_BYTES // 512}; ulimit -c 0; }} 2>/dev/null"
    words = ["/bin/sh", "-c", command] if isinstance(command, str) else command
    if not box.active:
        return ["/bin/sh", "-c", f'{limits}; exec "$@"', "sh", *words]
    mounts = ["--bind", str(folder), str(folder), "--chdir", str(folder / within)]
    return [*box.command, *mounts, "/bin/sh", "-c", f'{limits}; {"(:); " * next(SKIPPED_PIDS)}exec "$@"', "sh", *words]


def _end(process: "subprocess.Popen[bytes]") -> None:
    """Ends it and whatever it started."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    elif process.poll() is None:
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
    process.wait()
