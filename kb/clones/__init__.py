"""Finds functions that are copies of each other, or that serve the same purpose."""
