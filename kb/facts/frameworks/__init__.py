"""One module for each framework or family, with its `FRAMEWORKS`. docs/applications.md says how to add one."""

import pkgutil
from functools import cache
from importlib import import_module

from ..rules.framework import Framework


@cache
def frameworks_for(language: str) -> list[Framework]:
    names = (module.name for module in pkgutil.walk_packages(__path__, f"{__name__}.") if not module.ispkg)
    every: list[Framework] = [framework for name in names for framework in import_module(name).FRAMEWORKS]
    return [framework for framework in every if not framework.languages or language in framework.languages.split()]
