"""Compares an original and a port in any two languages from outside: as programs, CGI programs or servers."""

from .export import export_programs
from .programs import compare_port, compare_programs, run_original
from .results import Baseline, ProgramCase, ProgramResults
from .suite import KEYS, ProgramSuite, read_cases_file, read_suite

__all__ = [
    "KEYS",
    "Baseline",
    "ProgramCase",
    "ProgramResults",
    "ProgramSuite",
    "compare_port",
    "compare_programs",
    "export_programs",
    "read_cases_file",
    "read_suite",
    "run_original",
]
