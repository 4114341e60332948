"""Entry points that need no framework: scripts, CGI programs, PHP pages, installed commands and crontabs."""

import re
from collections.abc import Iterator

from ..reading.code import Code
from ..records import Fact, Handler, Start
from ..rules.framework import PROGRAMS, Framework
from ..rules.starts import ClassStart

_NOT_BUILD_TOOLS = (
    r"^(?!(.*/)?(\.\w+/|(mvnw|gradlew|configure|install-sh|depcomp|missing|ltmain\.sh|config\.(guess|sub)|autogen\.sh"
    r"|setup\.py|(Makefile|Build)\.PL|build\.rs|[gG](ulp|runt)file\.js|MavenWrapperDownloader\.java)$))"
)
_NOT_PARTS = (
    r"(?i)^(?!(.*/)?(views?|templates?|config|lang|locales?|routes|bootstrap|migrations|database|resources)/).*\.php$"
)
_CRON = re.compile(
    r"(?m)^[ \t]*(?:@\w+|(?:[\d*][\w*/,-]*[ \t]+){2}(?:[\w*/,-]+[ \t]+){2}[\w*/,-]+)[ \t].*?([\w./-]*/[\w.-]+)"
)


def script(code: Code) -> Iterator[Fact]:
    is_cgi = re.search(r"\.f?cgi$|(^|/)cgi-bin/.*\.(pl|py|sh)$", code.path) is not None
    lines = code.outline.entry_points or (1,) * (is_cgi or code.path.endswith((".pl", ".psgi")))
    if lines and not code.path.endswith(".pm"):
        is_cgi = is_cgi or re.search(r"(?m)^(use CGI[ ;]|import cgi$)", code.text) is not None
        main = code.symbol_at(lines[0], "function", "method")
        handler = Handler(lines=(main.start_line, main.end_line)) if main else Handler()
        yield Start(lines[0], "cgi" if is_cgi else "script", code.path, handler)


def php_page(code: Code) -> Iterator[Fact]:
    """The join drops those that another file includes."""
    acts = any(not call.caller and call.name != "define" for call in code.outline.calls)
    if acts and not code.classes() and not code.outline.entry_points:
        yield Start(1, "page", code.path, Handler())


def installed_commands(code: Code) -> Iterator[Fact]:
    sections = (
        r"(?m)^(?:\[(?:project\.(?:gui-)?scripts|tool\.poetry\.scripts)\]|console_scripts\s*=)\n((?:[^\[\n].*\n?|\n)+)"
    )
    for section in re.finditer(sections, code.text):
        for found in re.finditer(r"""([\w.-]+)["']?\s*=\s*["']?([\w.]+):([\w.]+)""", section[1]):
            handler = Handler(f"{found[2]}.{found[3]}", by_convention=True)
            yield Start(code.line_at(section.start(1) + found.start()), "command", found[1], handler)


def crontab(code: Code) -> Iterator[Fact]:
    """Named by the first path on the line: the rest may hold a password."""
    for line, found in code.matches(_CRON):
        yield Start(line, "scheduled", found[1], Handler(lines=(line, line)))


FRAMEWORKS = (
    Framework("scripts", f"{PROGRAMS} bash c cpp rust", (script,), paths=_NOT_BUILD_TOOLS),
    Framework("PHP pages", "php", (php_page,), paths=_NOT_PARTS),
    Framework("Python packaging", "", (installed_commands,), paths=r"(^|/)(pyproject\.toml|setup\.cfg)$"),
    Framework("cron", "text", (crontab,), paths=r"(^|/)(crontab[^/]*|cron\.d/[^/]+|[^/]+\.cron(tab)?)$"),
    Framework("TheSchwartz", "perl", (ClassStart("queued", "", ("work",)),), ("TheSchwartz::Worker",)),
)
