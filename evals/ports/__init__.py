"""Measures the evidence that `compare` gives."""
