"""Chooses the model from options, the environment and the project's settings, in that order."""

import logging
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ...kb import InputError
from ...kb.settings import read_section
from .cost import Price
from .providers.descriptions import ANTHROPIC, OLLAMA, split_name
from .settings import TIMEOUT_SECONDS, Effort, ModelSettings

if TYPE_CHECKING:
    from .gateway import Gateway
    from .request import Request

log = logging.getLogger(__name__)


def open_gateway(
    root: Path | None,
    name: str | None = None,
    base_url: str | None = None,
    max_prompt_tokens: int | None = None,
    on_request: "Callable[[Request], None] | None" = None,
    *,
    command: str | None = None,
    effort: Effort | None = None,
    max_cost: float | None = None,
    price: str | None = None,
    batch_folder: Path | None = None,
) -> "Gateway | None":
    """None if no model is set up: the user named no other provider or command, and there is no key or address."""
    if command and name:
        raise InputError("choose one of --model and --model-command")
    command = command or (None if name else _variable("CODEKEN_MODEL_COMMAND"))
    settings, chosen = read_section(root, "model", ModelSettings), name or _variable("CODEKEN_MODEL")
    provider, _ = split_name(chosen or settings.name)
    key, url = _variable(*provider.key_variables), base_url or _variable(provider.url_variable)
    if not (command or key or url):
        if provider is ANTHROPIC:
            return None
        if not chosen:  # the file may be a stranger's, and must not start spending a cloud account's money
            log.warning("codeken.toml names %s; to use it, pass --model %s", settings.name, settings.name)
            return None
        if provider.needs_key:
            raise InputError(f"{chosen} needs a key or an address; set {provider.key_variables[0]}, or --base-url")
    if command and batch_folder:
        raise InputError("--batch uses Anthropic's Batches API, so it cannot go with --model-command")

    # LangChain takes a second to import.
    from .connect import connect
    from .gateway import Gateway
    from .providers.command import CommandModel

    if command:
        model = CommandModel.of(command, _timeout())
    else:
        if provider is OLLAMA and url and "://" not in url:  # OLLAMA_HOST is usually HOST or HOST:PORT
            url = f"http://{url}" if ":" in url else f"http://{url}:11434"
        # The token is a gateway's, so it is never sent to Anthropic's own address by default.
        token = _variable("ANTHROPIC_AUTH_TOKEN") if provider is ANTHROPIC and url else None
        model = connect(chosen or settings.name, url, key, _timeout(), bearer_token=token, batch_folder=batch_folder)
    return Gateway(
        model,
        settings.max_prompt_tokens if max_prompt_tokens is None else max_prompt_tokens,
        on_request,
        effort=effort or settings.effort,
        max_cost=max_cost,
        price=_given_price(price),
        is_batch=batch_folder is not None,
    )


def chosen_price(
    root: Path | None, name: str | None, command: str | None, price: str | None, *, is_batch: bool = False
) -> Price | None:
    """The price of the model that a run would use. A plan needs it before there is a key."""
    if command or (not name and _variable("CODEKEN_MODEL_COMMAND")):
        return _given_price(price)
    provider, model = split_name(name or _variable("CODEKEN_MODEL") or read_section(root, "model", ModelSettings).name)
    return Price.find(model, provider, _given_price(price), is_batch=is_batch)


def keep_traces_local() -> None:
    """LangSmith switched on for some other project would upload this one's code, so it takes CODEKEN_TRACING=1 too."""
    if os.environ.get("CODEKEN_TRACING") != "1":
        for prefix in ("LANGSMITH", "LANGCHAIN"):
            for switch in ("TRACING", "TRACING_V2", "HANDLER"):
                os.environ.pop(f"{prefix}_{switch}", None)


def _variable(*names: str) -> str | None:
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), None)


def _given_price(text: str | None) -> Price | None:
    if not (text := text or _variable("CODEKEN_PRICE")):
        return None
    try:
        read, written = (float(part.strip().removeprefix("$")) for part in text.split(","))
        if all(0 <= each < math.inf for each in (read, written)):
            return Price.flat(read, written)
    except ValueError:
        pass
    raise InputError("--price is the dollars for a million tokens in and out, such as 3,15")


def _timeout() -> float:
    seconds = os.environ.get("CODEKEN_TIMEOUT", "")
    if seconds and not (seconds.isdecimal() and len(seconds) <= 6 and int(seconds) > 0):
        raise InputError("CODEKEN_TIMEOUT must be a whole number of seconds, from 1 to 999999")
    return int(seconds) if seconds else TIMEOUT_SECONDS
