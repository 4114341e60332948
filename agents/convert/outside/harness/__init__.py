"""Runs one side's cases and notes what it did.

This package is copied into the sandbox, where only a client beside a server can reach it, and into exported test
suites. So it imports nothing but the standard library.
"""
