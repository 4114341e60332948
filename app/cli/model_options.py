"""The options of every command that may use a model."""

import logging
import sys
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ...agents.model.choice import chosen_price, keep_traces_local, open_gateway
from ...agents.model.settings import DEFAULT_MAX_PROMPT_TOKENS, DEFAULT_MODEL, Effort
from ...agents.model.usage import Usage
from .output import harmless

if TYPE_CHECKING:
    from ...agents.model import Gateway
    from ...agents.model.request import Request

log = logging.getLogger(__name__)

PANEL = "Model"
Batch = Annotated[
    bool,
    Option("--batch", help="Use Anthropic's Batches API: half the price, and up to a day.", rich_help_panel=PANEL),
]


@dataclass(frozen=True)
class ModelOptions:
    model: Annotated[
        str | None,
        Option(
            "--model",
            metavar="[PROVIDER:]NAME",
            help="The provider is openai, ollama, google, bedrock or vertex; with none, Anthropic."
            f" Default: CODEKEN_MODEL, else {DEFAULT_MODEL}.",
            rich_help_panel=PANEL,
        ),
    ] = None
    model_command: Annotated[
        str | None,
        Option(
            "--model-command",
            metavar="COMMAND",
            help="A program that reads a request on stdin and writes the reply. Default: CODEKEN_MODEL_COMMAND.",
            rich_help_panel=PANEL,
        ),
    ] = None
    base_url: Annotated[
        str | None,
        Option(
            "--base-url",
            metavar="URL",
            help="A server that speaks the provider's API. Default: ANTHROPIC_BASE_URL, OPENAI_BASE_URL and so on.",
            rich_help_panel=PANEL,
        ),
    ] = None
    max_prompt_tokens: Annotated[
        int | None,
        Option(
            "--max-prompt-tokens",
            metavar="N",
            min=1,
            help=f"The cap on each whole request, in cl100k_base tokens. Default: {DEFAULT_MAX_PROMPT_TOKENS}.",
            rich_help_panel=PANEL,
        ),
    ] = None
    effort: Annotated[
        Effort | None, Option("--effort", help="How hard a reasoning model thinks.", rich_help_panel=PANEL)
    ] = None
    max_cost: Annotated[
        float | None,
        Option("--max-cost", metavar="DOLLARS", help="Stop before the cost could pass this.", rich_help_panel=PANEL),
    ] = None
    price: Annotated[
        str | None,
        Option(
            "--price",
            metavar="IN,OUT",
            help="Dollars for a million tokens, in place of the list price. Default: CODEKEN_PRICE.",
            rich_help_panel=PANEL,
        ),
    ] = None
    no_model: Annotated[
        bool, Option("--no-model", help="Use no model, even if a key is set.", rich_help_panel=PANEL)
    ] = False
    show_prompt: Annotated[
        bool, Option("--show-prompt", help="Print each request on stderr before it is sent.", rich_help_panel=PANEL)
    ] = False

    def gateway(self, root: Path | None = None, batches_in: Path | None = None) -> "Gateway | None":
        """None when no model is to be used. `root` is the project whose `codeken.toml` gives defaults.

        With `batches_in`, a knowledge base's folder, requests go through the Batches API.
        """
        keep_traces_local()
        if self.no_model:
            return None
        return open_gateway(
            root,
            self.model,
            self.base_url,
            self.max_prompt_tokens,
            _show if self.show_prompt else None,
            command=self.model_command,
            effort=self.effort,
            max_cost=self.max_cost,
            price=self.price,
            batch_folder=batches_in and batches_in / "batches",
        )

    def priced(self, root: Path | None, estimate: Usage, *, is_batch: bool = False) -> Usage:
        """A plan's estimate, with its cost if the model's price is known."""
        price = chosen_price(root, self.model, self.model_command, self.price, is_batch=is_batch)
        return price.added_to(estimate) if price else estimate


@contextmanager
def spending_told(gateway: "Gateway | None") -> Generator[None]:
    """A run that fails or is interrupted prints no result, but has still cost something."""
    try:
        yield
    except BaseException:
        if gateway and gateway.usage.requests:
            log.warning("Spent: %s.", gateway.usage)
        raise


def _show(request: "Request") -> None:
    sys.stderr.write(
        f"=== request of {request.tokens:,} tokens ===\n{harmless(str(request))}\n=== end of request ===\n"
    )
