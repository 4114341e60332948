"""Chroma, embedded or on a server, and the records that codeken keeps in it."""
