"""Runs code in a scratch folder, with limits on time, memory and output. This is not a sandbox."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from .output import REPORT_FOLDER, STATE_FOLDER

MEMORY_BYTES = 4 * 2**30
OUTPUT_BYTES = 16 * 2**20
FILE_BYTES = 256 * 2**20
PASSED_ON = ("PATH", "PATHEXT", "SYSTEMROOT", "COMSPEC", "LANG", "LC_ALL", "JAVA_HOME", "PERL5LIB", "VIRTUAL_ENV")
NOT_COPIED = (STATE_FOLDER, REPORT_FOLDER, ".codeken", ".git", ".env", ".venv", "venv", "node_modules", "__pycache__")


@dataclass(frozen=True)
class Finished:
    status: int
    output: str
    limit: str = ""
    """The limit that ended it, if one did."""

    @property
    def summary(self) -> str:
        return self.limit or f"exit status {self.status}"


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
        for path, data in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(data)
        yield folder


def run_limited(command: Sequence[str] | str, folder: Path, seconds: float, **variables: str) -> Finished:
    """A string is run by the shell. Of the environment only what finds programs is passed on, so no key is."""
    environment = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    environment |= dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP", "PYTHONPATH"), str(folder))
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            limited := _with_limits(command),
            shell=isinstance(limited, str),
            cwd=folder,
            env=environment | {"PYTHONHASHSEED": "0"} | variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        deadline, limit = time.monotonic() + seconds, ""
        try:
            while process.returncode is None and not limit:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.05)
                if os.fstat(output.fileno()).st_size > OUTPUT_BYTES:
                    limit = f"stopped after {OUTPUT_BYTES // 2**20} MB of output"
                elif process.returncode is None and time.monotonic() > deadline:
                    limit = f"stopped after {seconds:g} s"
        finally:
            _end(process)
        output.seek(0)
        text = output.read(OUTPUT_BYTES).decode(errors="replace").replace("\r\n", "\n")
    return Finished(process.returncode or bool(limit), text.replace(f"{folder}{os.sep}", ""), limit)


def _with_limits(command: Sequence[str] | str) -> Sequence[str] | str:
    if sys.platform == "win32":
        return command
    # The limit is on data, not address space, of which Java and Node reserve far more than they use.
    limits = f"{{ ulimit -d {MEMORY_BYTES // 1024}; ulimit -f {FILE_BYTES // 512}; ulimit -c 0; }} 2>/dev/null"
    return [
        "/bin/sh",
        "-c",
        f'{limits}; exec "$@"',
        "sh",
        *(["/bin/sh", "-c", command] if isinstance(command, str) else command),
    ]


def _end(process: "subprocess.Popen[bytes]") -> None:
    """Ends it and whatever it started."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    elif process.poll() is None:
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
    process.wait()
