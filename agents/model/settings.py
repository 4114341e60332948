"""The `[model]` table of `codeken.toml`. It has no address, command or price, because the file may be a stranger's."""

from dataclasses import dataclass
from typing import Literal

Effort = Literal["low", "medium", "high", "xhigh", "max"]

DEFAULT_MODEL = "claude-sonnet-5-6"
DEFAULT_MAX_PROMPT_TOKENS = 24_000
TIMEOUT_SECONDS = 600.0
MODEL_TOKENS_PER_TOKEN = 1.6
"""A safe guess at how many of its own tokens Claude makes of one cl100k_base token of code."""


@dataclass(frozen=True)
class ModelSettings:
    name: str = DEFAULT_MODEL
    max_prompt_tokens: int = DEFAULT_MAX_PROMPT_TOKENS
    effort: Effort | None = None
