"""Fits complete answers to a token budget, a page at a time."""
