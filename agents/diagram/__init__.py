"""Diagrams built from the scan. Only `graph` needs LangGraph or a model."""

from .draw import draw
from .figure import KINDS, Diagram, Kind
from .picture import to_png, to_svg

__all__ = ["KINDS", "Diagram", "Kind", "draw", "to_png", "to_svg"]
