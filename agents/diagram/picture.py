"""SVG and PNG for a diagram, drawn by Mermaid itself in an embedded JavaScript engine."""

import re
from functools import lru_cache
from html import escape
from importlib.metadata import distribution
from pathlib import Path
from textwrap import wrap
from typing import Any

from ...kb import CodekenError
from .figure import Diagram, visible

_FONT = "DejaVu Sans, Verdana, sans-serif"  # the first is what labels are measured in, and the second is as wide
MERMAID_CONFIG = {
    "securityLevel": "strict",
    "maxTextSize": 500_000,
    "fontFamily": _FONT,
    "themeVariables": {"fontFamily": _FONT, "fontSize": "14px"},
    # Boxes are see-through, so that an arrow which passes behind one does not seem to end there.
    "themeCSS": ".node > rect, .node .outer-path > path:first-child, rect.actor {fill: #14b8a6; fill-opacity: 0.13}"
    " .cluster rect {fill: #888; fill-opacity: 0.07; stroke-opacity: 0.4}",
    "flowchart": {"wrappingWidth": 600, "nodeSpacing": 24, "rankSpacing": 80, "padding": 6},
    "class": {"hideEmptyMembersBox": True, "padding": 8},
    "sequence": {"mirrorActors": False, "actorMargin": 24, "messageAlign": "left", "height": 40},
}

_PNG_SCALE = 1.5
_LONGEST_PNG_SIDE = 8_000
_CAPTION_SIZE = 12
_VIEW_BOX = re.compile(r'viewBox="([^"]+)"')


def to_svg(diagram: Diagram) -> str:
    """A standalone SVG document, which says what was left out."""
    svg = _render(diagram.mermaid)
    return _captioned(svg, f"Left out: {'; '.join(diagram.omitted)}.") if diagram.omitted else svg


def to_png(diagram: Diagram) -> bytes:
    svg = to_svg(diagram)
    scale = min(_PNG_SCALE, _LONGEST_PNG_SIDE / max(_view_box(svg)[2:]))
    return _mermaidx().raster.render_png(svg, background="#ffffff", scale=scale)


def mermaid_script() -> Path:
    """The copy of Mermaid that draws these pictures, for a browser to use without the network."""
    return Path(str(distribution("mermaidx").locate_file("mermaidx/assets/mermaid.js")))


def _view_box(svg: str) -> list[float]:
    return [float(number) for number in _VIEW_BOX.findall(svg)[0].split()]


def _captioned(svg: str, caption: str) -> str:
    left, top, width, height = _view_box(svg)
    lines = wrap("".join(map(visible, caption)), max(10, int(width / (0.62 * _CAPTION_SIZE))))
    step = 1.5 * _CAPTION_SIZE
    added = step * (len(lines) + 0.5)
    top -= added  # above, since a sequence's lifelines run on past the bottom
    look = f'x="{left + 8}" font-size="{_CAPTION_SIZE}" fill="#777"'
    texts = "".join(f'<text {look} y="{top + step * row}">{escape(line)}</text>' for row, line in enumerate(lines, 1))
    taller = f'viewBox="{left} {top} {width} {height + added}"'
    return _VIEW_BOX.sub(taller, svg, count=1).removesuffix("</svg>") + texts + "</svg>"


@lru_cache(maxsize=64)
def _render(mermaid: str) -> str:
    try:
        return _mermaidx().render(mermaid, theme="neutral", config=MERMAID_CONFIG).svg()
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        raise CodekenError(f"the diagram could not be drawn ({cause}); write it as .mmd instead") from error


def _mermaidx() -> Any:
    import mermaidx

    return mermaidx
