"""The languages that a project can be converted to."""

from ....kb import InputError
from .java import Java
from .python import Python
from .target import Target
from .typescript import TypeScript

TARGETS: dict[str, Target] = {target.name: target for target in (Python(), TypeScript(), Java())}


def target_named(name: str) -> Target:
    for target in TARGETS.values():
        if name.lower() in (target.name, target.suffix[1:]):
            return target
    raise InputError(f"cannot convert to {name!r}; --to takes {', '.join(TARGETS)}")
