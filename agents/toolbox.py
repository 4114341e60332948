"""Every tool that a model may call: the retrieval tools and `diagram`."""

from ..kb import InputError
from ..tools.table import TOOLS
from ..tools.tool import Tool
from .diagram.tool import DrawDiagram

TOOLBOX: tuple[type[Tool], ...] = (*TOOLS, DrawDiagram)


def tool_named(name: str) -> type[Tool]:
    for tool in TOOLBOX:
        if tool.name == name:
            return tool
    raise InputError(f"there is no tool {name[:50]!r}; the tools are {', '.join(tool.name for tool in TOOLBOX)}")
