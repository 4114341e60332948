"""Builds the client for a server that speaks the Anthropic Messages API."""

from urllib.parse import urlsplit

from langchain_core.language_models import BaseChatModel

from ...kb import InputError

ANTHROPIC_URL = "https://api.anthropic.com"
TIMEOUT_SECONDS = 600.0


def connect(name: str, base_url: str | None, api_key: str | None, timeout: float = TIMEOUT_SECONDS) -> BaseChatModel:
    """`timeout` is the longest silence to sit through."""
    url, key = (base_url or ANTHROPIC_URL).strip(), (api_key or "").strip()
    if not _is_http(url):
        raise InputError("--base-url must be an address such as http://127.0.0.1:8080")
    if not (key.isascii() and key.isprintable()):
        raise InputError("ANTHROPIC_API_KEY holds characters that no key has; set it again")

    from langchain_anthropic import ChatAnthropic  # takes three seconds

    return ChatAnthropic.model_validate(
        {
            "model": name,
            # The SDK adds /v1, which the addresses that local servers print often have already.
            "base_url": url.rstrip("/").removesuffix("/v1"),
            # With no key at all the SDK would look for the user's stored credentials, and send them to this address.
            "api_key": key or "none",
            "timeout": timeout,
            # The gateway retries; the SDK would obey a Retry-After of any length.
            "max_retries": 0,
        }
    )


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False
