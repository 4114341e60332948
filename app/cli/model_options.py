"""The options of every command that may use a model."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ...agents.model.choice import keep_traces_local, open_gateway
from ...agents.model.settings import DEFAULT_MAX_PROMPT_TOKENS, DEFAULT_MODEL
from .output import harmless

if TYPE_CHECKING:
    from ...agents.model import Gateway
    from ...agents.model.request import Request

PANEL = "Model"


@dataclass(frozen=True)
class ModelOptions:
    model: Annotated[
        str | None,
        Option("--model", metavar="NAME", help=f"Default: CODEKEN_MODEL, else {DEFAULT_MODEL}.", rich_help_panel=PANEL),
    ] = None
    base_url: Annotated[
        str | None,
        Option(
            "--base-url",
            metavar="URL",
            help="A server that speaks the Anthropic Messages API. Default: ANTHROPIC_BASE_URL.",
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
    no_model: Annotated[
        bool, Option("--no-model", help="Use no model, even if a key is set.", rich_help_panel=PANEL)
    ] = False
    show_prompt: Annotated[
        bool, Option("--show-prompt", help="Print each request on stderr before it is sent.", rich_help_panel=PANEL)
    ] = False

    def gateway(self, root: Path | None = None) -> "Gateway | None":
        """None when no model is to be used. `root` is the project whose `codeken.toml` gives defaults."""
        keep_traces_local()
        if self.no_model:
            return None
        return open_gateway(
            root, self.model, self.base_url, self.max_prompt_tokens, _show if self.show_prompt else None
        )


def _show(request: "Request") -> None:
    sys.stderr.write(
        f"=== request of {request.tokens:,} tokens ===\n{harmless(str(request))}\n=== end of request ===\n"
    )
