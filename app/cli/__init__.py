"""The `codeken` command."""
