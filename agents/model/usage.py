"""The count of tokens used."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Usage:
    input_tokens: int = 0
    """All that was read, cached or not."""
    output_tokens: int = 0
    cached_tokens: int = 0
    requests: int = 0
    estimated: bool = False
    """The server left a count out, and cl100k_base's stands in for it."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
            self.requests + other.requests,
            self.estimated or other.estimated,
        )

    def __sub__(self, other: "Usage") -> "Usage":
        return self + Usage(-other.input_tokens, -other.output_tokens, -other.cached_tokens, -other.requests)

    def __str__(self) -> str:
        about = "about " if self.estimated else ""
        cached = f" ({self.cached_tokens:,} cached)" if self.cached_tokens else ""
        requests = f"{self.requests:,} request{'' if self.requests == 1 else 's'}"
        return f"{requests}, {about}{self.input_tokens:,} tokens in{cached}, {self.output_tokens:,} out"
