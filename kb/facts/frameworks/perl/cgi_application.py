"""The run modes of CGI::Application, each named by its package and the parameter that chooses it."""

import re
from collections.abc import Iterator

from ...reading.code import Code
from ...records import Fact, Handler, Start
from ...rules.framework import Framework

_WITH_ATTRIBUTE = r"\bsub\s+(\w+)\s*:\s*(?:Start)?Run[mM]ode\b"


def run_modes(code: Code) -> Iterator[Fact]:
    parameter = next((call.args[0].literal for call in code.calls("mode_param") if len(call.args) == 1), "") or "rm"
    modes = [(line, found[1], Handler(found[1])) for line, found in code.matches(_WITH_ATTRIBUTE)]
    for call in (call for call in code.calls("run_modes") if call.args):
        given = call.args[0].items or call.args
        is_map = call.args[0].kind != "list" or "=>" in call.source
        for name, method in zip(given[::2], given[1::2], strict=False) if is_map else zip(given, given, strict=True):
            named = re.sub(r"^\\&", "", method.literal or method.source)
            modes.append(
                (name.line, name.literal, code.handler(method) if method.kind == "function" else Handler(named))
            )
    for line, name, handler in modes:
        if name and (package := code.symbol_at(line, "class", "module")):
            yield Start(line, "cgi", f"{package.qualified_name}?{parameter}={name}", handler)


FRAMEWORKS = (Framework("CGI::Application", "perl", (run_modes,), ("run_modes", "Runmode", "RunMode")),)
