"""The one way that git is started: so that nothing in the scanned repository can make it run a program."""

import os
import subprocess
from functools import cache
from pathlib import Path

from ..errors import InputError

_OPTIONS = ("--no-pager", "--no-replace-objects", "-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}")
_ENVIRONMENT = {
    # A partial clone fetches what it lacks, through a command that its own configuration names.
    # The empty list of protocols also stops a git too old to know the first variable.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
# Other GIT_ variables, such as those set inside a hook, would point git at another repository.
_USER_SETTINGS = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_COUNT")
_USER_SETTING_LISTS = ("GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_")
_TIMEOUT_SECONDS = 60


class GitError(InputError):
    """Git is missing, or it refused; the message is its own first line."""


def start_git(folder: Path | str, *arguments: str) -> subprocess.Popen[bytes]:
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name in _USER_SETTINGS or name.startswith(_USER_SETTING_LISTS)
    }
    try:
        return subprocess.Popen(
            [_program(os.environ.get("PATH", os.defpath)), *_OPTIONS, "-C", folder, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment | _ENVIRONMENT,
        )
    except (OSError, ValueError) as error:
        raise GitError(f"git could not be started: {error}") from error


def run_git(folder: Path | str, *arguments: str) -> str:
    return os.fsdecode(run_git_bytes(folder, *arguments))


def run_git_bytes(folder: Path | str, *arguments: str) -> bytes:
    with start_git(folder, *arguments) as process:
        try:
            output, errors = process.communicate(timeout=_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            raise GitError(f"git {arguments[0]} gave no answer in {_TIMEOUT_SECONDS} seconds") from None
    if process.returncode:
        complaints = [line for line in errors.decode(errors="replace").splitlines() if not line.startswith("warning")]
        raise GitError(complaints[0].removeprefix("fatal: ") if complaints else f"git {arguments[0]} failed")
    return output


@cache
def _program(search_path: str) -> str:
    """Never a `git` in the current folder, where Windows and a relative PATH entry would look."""
    for folder in search_path.split(os.pathsep):
        program = os.path.join(folder, "git.exe" if os.name == "nt" else "git")
        if os.path.isabs(program) and os.path.isfile(program) and os.access(program, os.X_OK):
            return program
    raise FileNotFoundError("it is not on the PATH; install it")
