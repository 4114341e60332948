"""Finds functions that are copies of each other, or that serve the same purpose."""

from .groups import CloneGroup, find_clones
from .neighbours import similar

__all__ = ["CloneGroup", "find_clones", "similar"]
