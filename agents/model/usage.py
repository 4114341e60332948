"""What was used, in tokens and in money."""

from dataclasses import dataclass, replace


@dataclass(frozen=True, slots=True)
class Usage:
    input_tokens: int = 0
    """All that was read, cached or not."""
    output_tokens: int = 0
    cached_tokens: int = 0
    requests: int = 0
    estimated: bool = False
    """The server left a count out, and cl100k_base's stands in for it."""
    cache_write_tokens: int = 0
    cost: float | None = None
    """In US dollars, or None if the model's price is unknown."""
    priced_as: str = ""
    """The earlier model whose price stands in, if the price table lacks this one."""

    def __add__(self, other: "Usage") -> "Usage":
        return self._plus(other, 1)

    def __sub__(self, other: "Usage") -> "Usage":
        return self._plus(other, -1)

    def __str__(self) -> str:
        about = "about " if self.estimated else ""
        cached = f" ({self.cached_tokens:,} cached)" if self.cached_tokens else ""
        requests = f"{self.requests:,} request{'' if self.requests == 1 else 's'}"
        tokens = f"{requests}, {about}{self.input_tokens:,} tokens in{cached}, {self.output_tokens:,} out"
        if self.cost is None:
            return f"{tokens}, price unknown" if self.requests else tokens
        return f"{tokens}, {dollars(self.cost)}" + (f" at the price of {self.priced_as}" if self.priced_as else "")

    def _plus(self, other: "Usage", sign: int) -> "Usage":
        counts = ("input_tokens", "output_tokens", "cached_tokens", "requests", "cache_write_tokens")
        costs = [(each.cost, factor) for each, factor in ((self, 1), (other, sign)) if each.requests]
        known = [cost * factor for cost, factor in costs if cost is not None]
        return replace(
            self,
            **{name: getattr(self, name) + sign * getattr(other, name) for name in counts},
            estimated=self.estimated or other.estimated,
            cost=round(sum(known), 9) if known and len(known) == len(costs) else None,
            priced_as=self.priced_as or other.priced_as,
        )


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.4f}"
