"""SVG and PNG for a diagram, drawn by Mermaid itself in an embedded JavaScript engine."""

import re
from functools import lru_cache
from html import escape
from importlib.util import find_spec
from pathlib import Path
from textwrap import wrap
from typing import Any

from ...kb.errors import CodekenError
from .figure import Diagram
from .mermaid import visible

_FONT = "DejaVu Sans, Verdana, sans-serif"  # the first is what labels are measured in, and the second is as wide
MERMAID_CONFIG = {
    "securityLevel": "strict",
    "fontFamily": _FONT,
    "themeVariables": {"fontFamily": _FONT, "fontSize": "14px"},
    # Boxes are see-through, so that an arrow which passes behind one does not seem to end there.
    "themeCSS": ".node > rect, .node .outer-path > path:first-child, rect.actor {fill: #14b8a6; fill-opacity: 0.13}"
    " .cluster rect {fill: #888; fill-opacity: 0.07; stroke-opacity: 0.4}",
    "flowchart": {"wrappingWidth": 600, "nodeSpacing": 24, "rankSpacing": 80, "padding": 6},
    "class": {"hideEmptyMembersBox": True, "padding": 8},
    "sequence": {"mirrorActors": False, "actorMargin": 24, "messageAlign": "left", "height": 40},
}

_CAPTION_SIZE = 12
_VIEW_BOX = re.compile(r'viewBox="([^"]+)"')


def to_svg(diagram: Diagram | str, dark: bool = False) -> str:
    """A standalone SVG document for a diagram, which says what it left out, or for Mermaid text."""
    if isinstance(diagram, str):
        return _render(diagram, dark)
    svg = _render(diagram.mermaid, dark)
    return _captioned(svg, f"Left out: {'; '.join(diagram.omitted)}.") if diagram.omitted else svg


def to_png(diagram: Diagram | str) -> bytes:
    return _mermaidx().raster.render_png(to_svg(diagram), background="#ffffff", scale=1.5)


def mermaid_script() -> Path:
    """The copy of Mermaid that draws these pictures, for a browser to use without the network."""
    spec = find_spec("mermaidx")
    if spec is None or spec.origin is None:
        raise CodekenError("the mermaidx package is missing; install codeken again")
    return Path(spec.origin).parent / "assets" / "mermaid.js"


def _captioned(svg: str, caption: str) -> str:
    view = _VIEW_BOX.search(svg)
    assert view
    left, top, width, height = map(float, view[1].split())
    lines = wrap("".join(map(visible, caption)), max(10, int(width / (0.62 * _CAPTION_SIZE))))
    step = 1.5 * _CAPTION_SIZE
    look = f'x="{left + 8}" font-size="{_CAPTION_SIZE}" fill="#777"'
    texts = "".join(
        f'<text {look} y="{top + height + step * row}">{escape(line)}</text>' for row, line in enumerate(lines, 1)
    )
    taller = f'viewBox="{left} {top} {width} {height + step * (len(lines) + 1)}"'
    return svg.replace(view[0], taller, 1).removesuffix("</svg>") + texts + "</svg>"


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
