"""The command line, the MCP server, the HTTP API and the web page."""
