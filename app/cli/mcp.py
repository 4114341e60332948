"""`mcp`."""

from .options import Where


def mcp(where: Where) -> None:
    """Serve the tools to an MCP client on stdio."""
    from ..mcp import serve_stdio
    from ..watch import Watcher

    kb, unindexed = where.locate(create=True)
    serve_stdio(kb, Watcher(kb, unindexed, refreshes=where.follows_edits))
