"""Finds passwords, keys and tokens in a file, and masks them in what leaves the machine."""
