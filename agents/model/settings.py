"""The `[model]` table of `codeken.toml`. It has no address, because the file may be a stranger's."""

from dataclasses import dataclass

DEFAULT_MODEL = "claude-sonnet-5-6"
DEFAULT_MAX_PROMPT_TOKENS = 24_000


@dataclass(frozen=True)
class ModelSettings:
    name: str = DEFAULT_MODEL
    max_prompt_tokens: int = DEFAULT_MAX_PROMPT_TOKENS
