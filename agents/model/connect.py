"""Makes the LangChain client for a model's name."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from urllib.parse import urlsplit

from langchain_core.language_models import BaseChatModel

from ...kb import InputError
from .providers.descriptions import ANTHROPIC, Connection, anthropic_client, split_name
from .providers.failures import one_line
from .settings import TIMEOUT_SECONDS


def connect(
    name: str,
    base_url: str | None,
    api_key: str | None,
    timeout: float = TIMEOUT_SECONDS,
    *,
    bearer_token: str | None = None,
    batch_folder: Path | None = None,
) -> BaseChatModel:
    """`timeout` is the longest silence to sit through. With `batch_folder`, requests go through the Batches API."""
    provider, model = split_name(name)
    url, key = (base_url or "").strip() or None, (api_key or "").strip() or None
    if not model.strip():
        raise InputError(f"--model needs a name after {name!r}")
    if url and not _is_http(url):
        raise InputError("--base-url must be an address such as http://127.0.0.1:8080")
    for variable, secret in ((" or ".join(provider.key_variables), key), ("ANTHROPIC_AUTH_TOKEN", bearer_token)):
        if secret and not (secret.isascii() and secret.isprintable()):
            raise InputError(f"{variable} holds characters that no key has; set it again")
    for module in provider.modules:
        try:
            import_module(module)
        except ImportError as error:
            install = f"pip install 'codeken[{provider.name}]'"
            raise InputError(f"{provider.name} models need a package that is not installed; run `{install}`") from error

    assert provider.client
    connection = Connection(model, url, key, timeout, bearer_token)
    if batch_folder:
        if provider is not ANTHROPIC:
            raise InputError(f"--batch uses Anthropic's Batches API, which {provider.name} models lack")
        import anthropic

        from .providers.batches import BatchTransport

        transport = BatchTransport(anthropic_client(connection), batch_folder)
        connection = replace(connection, http_client=anthropic.DefaultHttpxClient(transport=transport, trust_env=False))
    try:
        return provider.client(connection)
    except ValueError as error:  # such as a cloud's region that is not set
        raise InputError(f"{provider.name} is not set up: {one_line(str(error))}") from error


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False
