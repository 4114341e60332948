"""The price of a model's tokens, and caps on what a run may spend."""

import re
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from .errors import INTERRUPTED, StoppedError
from .providers.descriptions import COMMAND, Provider
from .settings import DEFAULT_MAX_PROMPT_TOKENS
from .usage import Usage, dollars

BATCH_SHARE = 0.5


@dataclass(frozen=True)
class Price:
    of: Callable[[Usage], float]
    """The dollars that some usage costs."""
    stand_in: str = ""

    @classmethod
    def find(cls, model: str, provider: Provider, given: "Price | None", *, is_batch: bool) -> "Price | None":
        price = given
        if price is None and provider is not COMMAND:  # a program's name says nothing of its model
            price = cls.flat(0, 0) if provider.is_free else cls.listed(model, provider.price_list)
        return cls(lambda used: BATCH_SHARE * price.of(used), price.stand_in) if price and is_batch else price

    @classmethod
    def flat(cls, read: float, written: float) -> "Price":
        """In dollars for a million tokens. Reading the cache gets no discount, and filling it costs a quarter more."""
        return cls(
            lambda used: ((used.input_tokens + used.cache_write_tokens / 4) * read + used.output_tokens * written) / 1e6
        )

    @classmethod
    def listed(cls, model: str, price_list: str | None) -> "Price | None":
        """From the table in genai-prices, which ships with the package. None if it lacks the model."""
        import genai_prices  # slow to import

        def cost(name: str, provider: str | None, used: Usage) -> float:
            # Some models cost more above a prompt size, so a sum of requests is priced by their mean.
            count = used.requests or 1 + used.input_tokens // DEFAULT_MAX_PROMPT_TOKENS
            mean = genai_prices.Usage(
                input_tokens=-(-used.input_tokens // count),
                output_tokens=-(-used.output_tokens // count),
                cache_read_tokens=used.cached_tokens // count,
                cache_write_tokens=used.cache_write_tokens // count,
            )
            return count * float(genai_prices.calc_price(mean, name, provider_id=provider).total_price)

        bare = model.rpartition("/")[2]  # without a gateway's prefix
        for name in (model, bare, *_earlier_versions(bare)):
            for provider in (price_list, None):
                try:
                    cost(name, provider, Usage())
                except LookupError:
                    continue
                return cls(lambda used, n=name, p=provider: cost(n, p, used), "" if name in (model, bare) else name)
        return None

    def added_to(self, usage: Usage) -> Usage:
        return replace(usage, cost=round(self.of(usage), 9), priced_as=self.stand_in)


def _earlier_versions(model: str) -> Iterator[str]:
    """A table lags a new release by some weeks: for claude-sonnet-5-6, try claude-sonnet-5-5 and those before."""
    if version := re.search(r"(?<=\d[-.])\d(?![\d.])", model):
        for minor in range(int(version[0]) - 1, -1, -1):
            yield f"{model[: version.start()]}{minor}{model[version.end() :]}"


class Cap:
    """Lets a request start only if the most that it could use still fits beside those under way."""

    def __init__(self, limit: float, measure: Callable[[Usage], float], show: Callable[[float], str], option: str):
        self._limit, self._measure, self._show, self._option = limit, measure, show, option
        self._spent = 0.0
        self._reserved: list[float] = []
        self._changed = threading.Condition()

    @classmethod
    def on_tokens(cls, limit: int) -> "Cap":
        return cls(
            limit, lambda used: used.input_tokens + used.output_tokens, "{:,} tokens".format, "--max-total-tokens"
        )

    @classmethod
    def on_cost(cls, limit: float) -> "Cap":
        return cls(limit, lambda used: used.cost or 0.0, dollars, "--max-cost")

    def reserve(self, most: Usage, stop: threading.Event) -> None:
        amount = self._measure(most)
        with self._changed:
            while self._spent + sum(self._reserved) + amount > self._limit:
                if stop.is_set():
                    raise StoppedError(INTERRUPTED)
                if not self._reserved:
                    remedy = "run again to go on, or raise" if amount <= self._limit else "raise"
                    raise StoppedError(
                        f"a request of up to {self._show(amount)} could pass the cap of {self._show(self._limit)};"
                        f" {remedy} {self._option}"
                    )
                self._changed.wait(0.1)
            self._reserved.append(amount)

    def settle(self, most: Usage, used: Usage) -> None:
        with self._changed:
            self._reserved.remove(self._measure(most))
            self._spent += self._measure(used)
            self._changed.notify_all()
