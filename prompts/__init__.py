"""Every prompt, as a Markdown template in the folder of the agent that sends it."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

__all__ = ["exists", "render"]

_templates = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


def exists(name: str) -> bool:
    return Path(__file__).parent.joinpath(f"{name}.md").is_file()


def render(name: str, /, **variables: object) -> str:
    """Fill in a template such as `chat/system`. A missing variable is an error, and values are never evaluated."""
    return _templates.get_template(f"{name.removesuffix('.md')}.md").render(variables).strip()
