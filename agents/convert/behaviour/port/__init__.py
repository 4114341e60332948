"""The Python side: finding counterparts in a port, and replaying cases in it."""
