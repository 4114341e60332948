"""Compares an original and a port in any two languages from outside: as programs, CGI programs or servers."""

from .export import export_programs
from .programs import compare_port, run_original
from .results import Baseline, ProgramCase, ProgramResults
from .suite import ProgramSuite, read_suite

__all__ = [
    "Baseline",
    "ProgramCase",
    "ProgramResults",
    "ProgramSuite",
    "compare_port",
    "export_programs",
    "read_suite",
    "run_original",
]
