"""The web page: static files with no build step."""
