"""What to convert, and the `[convert]` table of `codeken.toml`."""

from dataclasses import dataclass, field
from pathlib import Path

from ...kb import InputError

MAX_REPAIRS = 10
MAX_JOBS = 64
MIN_OUTPUT_TOKENS = 256


@dataclass(frozen=True)
class Job:
    to: str
    output: str
    files: tuple[str, ...] = ()
    """Files or folders; the whole project when empty."""
    plan_only: bool = False
    blueprint_only: bool = False
    run_code: bool = False
    test_command: str = ""
    record: str = ""
    """A command whose calls into the source become cases."""
    cases: str = ""
    """A file of the user's own cases."""
    repairs: int = 2
    jobs: int = 4
    """Requests under way at once."""
    max_output_tokens: int = 12_000
    max_total_tokens: int | None = None
    run_seconds: float = 300.0
    """For each run of a compiler or of the test command."""
    model_cases: bool = True
    """Whether the model is asked for cases that reach what the others leave uncovered."""

    def __post_init__(self) -> None:
        if not 0 <= self.repairs <= MAX_REPAIRS:
            raise InputError(f"--repairs must be between 0 and {MAX_REPAIRS}")
        if not 1 <= self.jobs <= MAX_JOBS:
            raise InputError(f"--jobs must be between 1 and {MAX_JOBS}")
        if self.max_output_tokens < MIN_OUTPUT_TOKENS:
            raise InputError(f"--max-output-tokens must be at least {MIN_OUTPUT_TOKENS}")
        if self.max_total_tokens is not None and self.max_total_tokens < 1:
            raise InputError("--max-total-tokens must be above zero")
        if not self.run_seconds > 0:
            raise InputError("--run-seconds must be above zero")
        for option, value in (
            ("--test-command", self.test_command),
            ("--record", self.record),
            ("--cases", self.cases),
        ):
            if value and not self.run_code:
                raise InputError(f"{option} runs code, so it needs --run-code too")
        if self.run_code and not (self.model_cases or self.record or self.cases):
            raise InputError("--no-model-cases leaves nothing to compare; give --record or --cases too")
        if self.cases and not Path(self.cases).is_file():
            raise InputError(f"there is no cases file {self.cases}")

    @property
    def folder(self) -> Path:
        return Path(self.output).expanduser().resolve()


@dataclass(frozen=True)
class Conventions:
    mappings: dict[str, str] = field(default_factory=dict[str, str])
    """The counterpart of each external module: `DBI = "sqlalchemy"`."""
    rules: tuple[str, ...] = ()

    def counterpart(self, module: str) -> str | None:
        """A mapping also covers the modules below it."""
        covering = [name for name in self.mappings if module == name or module.startswith((f"{name}.", f"{name}::"))]
        return self.mappings[max(covering, key=len)] if covering else None
