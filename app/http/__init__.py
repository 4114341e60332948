"""The HTTP API. `server.py` puts it together."""
