"""SVG and PNG for a diagram, drawn by Mermaid itself in an embedded JavaScript engine."""

from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ...kb.errors import CodekenError
from .figure import Diagram

MERMAID_CONFIG = {
    "securityLevel": "strict",
    "flowchart": {"wrappingWidth": 600, "nodeSpacing": 28, "rankSpacing": 55, "padding": 10},
    "class": {"hideEmptyMembersBox": True, "nodeSpacing": 24},
    "sequence": {"mirrorActors": False, "actorMargin": 24, "messageMargin": 24},
}


def to_svg(diagram: Diagram | str, dark: bool = False) -> str:
    """A standalone SVG document for a diagram or its Mermaid text."""
    return _render(diagram if isinstance(diagram, str) else diagram.mermaid, dark)


def to_png(diagram: Diagram | str) -> bytes:
    return _mermaidx().raster.render_png(to_svg(diagram), background="#ffffff", scale=1.5)


def mermaid_script() -> Path:
    """The copy of Mermaid that draws these pictures, for a browser to use without the network."""
    spec = find_spec("mermaidx")
    if spec is None or spec.origin is None:
        raise CodekenError("the mermaidx package is missing; install codeken again")
    return Path(spec.origin).parent / "assets" / "mermaid.js"


@lru_cache(maxsize=64)
def _render(mermaid: str, dark: bool) -> str:
    try:
        return _mermaidx().render(mermaid, theme="dark" if dark else "neutral", config=MERMAID_CONFIG).svg()
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        raise CodekenError(f"the diagram could not be drawn ({cause}); write it as .mmd instead") from error


def _mermaidx() -> Any:
    import mermaidx  # pyright: ignore[reportMissingTypeStubs]

    return mermaidx
