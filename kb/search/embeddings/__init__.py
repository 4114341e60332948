"""Embedders: which one a name stands for, where its files are, and how it runs."""
