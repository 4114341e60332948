"""Chooses the model from options, the environment and the project's settings, in that order."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ...kb import InputError
from ...kb.settings import read_section
from .settings import ModelSettings

if TYPE_CHECKING:
    from .gateway import Gateway
    from .request import Request


def open_gateway(
    root: Path | None,
    name: str | None = None,
    base_url: str | None = None,
    max_prompt_tokens: int | None = None,
    on_request: "Callable[[Request], None] | None" = None,
) -> "Gateway | None":
    """None unless there is a key or a base URL."""
    key = os.environ.get("ANTHROPIC_API_KEY", "").strip()
    base_url = base_url or os.environ.get("ANTHROPIC_BASE_URL")
    if not (key or base_url):
        return None

    from .connect import TIMEOUT_SECONDS, connect
    from .gateway import Gateway

    settings = read_section(root, "model", ModelSettings)
    model = connect(
        name or os.environ.get("CODEKEN_MODEL") or settings.name, base_url, key, _timeout() or TIMEOUT_SECONDS
    )
    return Gateway(model, settings.max_prompt_tokens if max_prompt_tokens is None else max_prompt_tokens, on_request)


def keep_traces_local() -> None:
    """LangSmith switched on for some other project would upload this one's code, so it takes CODEKEN_TRACING=1 too."""
    if os.environ.get("CODEKEN_TRACING") != "1":
        for prefix in ("LANGSMITH", "LANGCHAIN"):
            for switch in ("TRACING", "TRACING_V2", "HANDLER"):
                os.environ.pop(f"{prefix}_{switch}", None)


def _timeout() -> int | None:
    seconds = os.environ.get("CODEKEN_TIMEOUT", "")
    if seconds and not (seconds.isdecimal() and len(seconds) <= 6 and int(seconds) > 0):
        raise InputError("CODEKEN_TIMEOUT must be a whole number of seconds, from 1 to 999999")
    return int(seconds) if seconds else None
