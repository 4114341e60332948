"""Bash, with the tests of Bats."""

from ..language import Language

LANGUAGES = [Language("bash", ".sh .bash .bats .bashrc .bash_profile", interpreters="sh bash dash ksh bats")]
