"""What a file is for, judged by its path."""

import re
from functools import lru_cache
from typing import Literal

Role = Literal["source", "test", "example", "history", "prose", "data", "header", "vendored"]

_TEST = re.compile(
    r"""
      (?i: (^|/) (tests?|specs?|x?t|__tests__|__mocks__|testdata|testsuite|e2e|[^/]+[._-]tests?) / )
    | (?i: (^|/) (tests?[_-][^/]*|tests|conftest) \.\w+$ )
    | (?i: [._-] (tests?|spec|unittest|test-d) \.\w+$ )
    | [a-z0-9] (Tests?|TestCase|Spec|IT) \.(java|kt|scala|groovy|cs|php|swift)$
    | \.(t|bats)$
    """,
    re.VERBOSE,
)
# Unlike `tests/`, a `test/` inside a library (`django/test/client.py`) is usually a tool that it ships.
_SHIPPED_TEST_TOOL = re.compile(r"(^|/)lib/(.+/)?Test/[^/]+\.pm$|^(?!src/)[^/]+/test/(?!test)[a-z_]+(?<!_test)\.py$")
_OTHERS: tuple[tuple[Role, re.Pattern[str]], ...] = (
    ("vendored", re.compile(r"(^|/)(vendor(ed)?|_vendor|third_?party|node_modules)/|[.-]min\.(js|css)$|\.map$", re.I)),
    ("history", re.compile(r"(^|/)(changes|changelog|history|news|releases?)(/[^/]+)?\.(md|rst|txt)$", re.I)),
    ("history", re.compile(r"(^|/)(Changes|CHANGES|ChangeLog|CHANGELOG|NEWS)$")),
    ("example", re.compile(r"^(?!.*\bsrc/main/)(.*/)?_?(examples?|samples?|demos?|bench(es|marks?)?|docs_src)/", re.I)),
    (
        "prose",
        re.compile(r"\.(md|mdx|markdown|rst|txt|adoc|pod|rdoc)$|(^|/)(readme|licen[sc]e|copying|authors)$", re.I),
    ),
    ("data", re.compile(r"\.(jsonl?|ya?ml|toml|xml|csv|tsv|lock|svg|pot?|ini|cfg|html?|css|def|sum|stub|snap)$", re.I)),
    ("header", re.compile(r"\.(h|pyi|d\.ts)$")),
)


def is_test(path: str) -> bool:
    return role_of(path) == "test"


@lru_cache(maxsize=1 << 16)
def role_of(path: str) -> Role:
    if _TEST.search(path) and not _SHIPPED_TEST_TOOL.search(path):
        return "test"
    for role, pattern in _OTHERS:
        if pattern.search(path):
            return role
    return "source"
