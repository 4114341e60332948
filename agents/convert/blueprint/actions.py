"""Drafts what becomes of each file, and why."""

import re
from collections import Counter
from functools import cached_property

from ....kb import Snapshot
from ....kb.languages import LANGUAGES, family_of
from ....kb.outline import FUNCTION_KINDS
from ....kb.records import FileRecord
from ....kb.settings import SETTINGS_FILE
from ..sources import source_for
from ..sources.tables import NotATableError, read_table
from ..targets.target import Target
from .blueprint import Action, FileEntry
from .paths import ENGINE_SUFFIX

UNKNOWN = "not known as code"
"""Such a file is converted, by windows, if it is named."""
_BY_PATH: tuple[tuple[Action, str, str], ...] = (
    ("omit", "codeken's own settings", rf"^{SETTINGS_FILE}$"),
    ("omit", "a build wrapper", r"(^|/)((gradlew|mvnw)(\.bat|\.cmd)?$|gradle/wrapper/|\.mvn/)|^inc/"),
    (
        "omit",
        "a build file; the target's manifest takes its place",
        r"(^|/)((Makefile|Build)\.PL|Makefile\.am|configure\.ac|pom\.xml|build\.xml|[^/]+\.(gradle(\.kts)?|gemspec|csproj|sln))$"
        r"|^(MANIFEST(\.SKIP|\.in)?|(MY)?META\.(yml|json)|cpanfile(\.snapshot)?|dist\.ini|composer\.(json|lock)"
        r"|Gemfile(\.lock)?|Rakefile|setup\.(py|cfg)|pyproject\.toml|requirements[^/]*\.txt|go\.(mod|sum)"
        r"|Cargo\.(toml|lock)|tsconfig\.json|package(-lock)?\.json|yarn\.lock|gradle\.properties)$",
    ),
    (
        "omit",
        "settings of the source's own tools",
        r"(^|/)\.(git|bzr|hg|cvs)(ignore|attributes|modules)$|^\.(idea|vscode)/"
        r"|^(\.(perltidyrc|perlcriticrc|mailmap|php[-_]cs[\w.-]*)|perlimports\.toml|phpunit\.xml(\.dist)?)$",
    ),
    (
        "manual",
        "it builds, tests or deploys the source; adapt it to the target",
        r"^(\.github/workflows/|\.(travis|gitlab-ci|gitpod|appveyor)\.yml$|\.circleci/|\.devcontainer/|Jenkinsfile$"
        r"|Makefile$|docker/)|(^|/)(Dockerfile[^/]*|docker-compose[^/]*\.ya?ml|\.htaccess|web\.config)$",
    ),
    (
        "copy",
        "settings of a JavaScript tool; check that it is still needed",
        r"(^|/)(\.\w+rc|[Gg]runtfile|[Gg]ulpfile(\.babel)?|(babel|cypress|eslint|jest|karma|playwright|postcss|prettier"
        r"|rollup|stylelint|tailwind|vite|vitest|vue|webpack)\.([\w-]+\.)?conf(ig)?(\.[\w-]+)?)\.[cm]?[jt]s$",
    ),
    ("manual", "native code", r"\.(xs|xsi|pyx|pxd|so|dll|dylib|jnilib)$|(^|/)(ppport\.h|typemap)$"),
    ("replace", "a library kept in the project", r"\.(jar|phar|whl)$"),
    ("omit", "it only declares types", r"(\.d\.ts|\.pyi|(package|module)-info\.java)$"),
    ("omit", "a compiled file", r"\.(class|py[co]|o|obj)$"),
)
_VENDORED = re.compile(
    r"(?:^|/)(?:_?vendor(?:ed|s)?|third[-_]?party|3rd[-_]?party|node_modules|extlib|local/lib)/", re.I
)
_LIBRARIES = re.compile(r"(?:libs|libraries|external)/[^/]+/")
_VIEWS = re.compile(r"(^|/)(templates?|views?|layouts?|partials?)/", re.I)
_LOCALE = re.compile(
    r"(^|/)(locales?|lang|languages?|i18n|l10n|translations?|templates?/[a-z]{2}([-_][a-z]{2})?)/", re.I
)
_STATIC = re.compile(r"(^|/)(js|javascripts?|static|assets|public|www|htdocs|webapp|skins?|themes?|web)/", re.I)
_MINIFIED = re.compile(r"[.-]min\.(js|css)$")
_BROWSER = re.compile(r"\b(?:document\.(?:get|query|create|add|write|body|cookie)|window\.\w|jQuery\b)")
_GENERATED = re.compile(
    r"^\W*(?:@generated\b|Code generated .* DO NOT EDIT|(?:this (?:file|code) (?:is|was|has been) )"
    r"(?:auto(?:matically)?[- ]?)?generated\b|(?:auto-?)?generated (?:by|from) .*do not (?:edit|modify))",
    re.I | re.M,
)
_CODE_WITHOUT_GRAMMAR = re.compile(
    r"\.(?:ad[abs]|awk|bas|cbl|clj|cob|dart|erl|ex|f|f77|f9[05]|for|groovy|hs|jl|kt|lisp|lua|m|ml|pas|ps1|r|rexx|rpg"
    r"|sas|scala|swift|tcl|vb|vbs)$",
    re.I,
)
_STYLE_TEST = re.compile(r"\bTest::(?:Pod|Perl::Critic|PerlTidy|Compile|Fixme|Kwalitee|Spelling|CPAN|EOL|NoTabs)\b")
_HEAD_BYTES = 1_000
_MINOR_SHARE = 0.02


class Actions:
    def __init__(self, snapshot: Snapshot, target: Target) -> None:
        self._snapshot, self._target = snapshot, target

    def of(self, path: str) -> FileEntry:
        """Without its path in the target."""
        file = self._snapshot.files[path]
        if entry := _by_path(path):
            return entry
        if not self._is_browser_code(file) and (_VENDORED.search(path) or path in self._libraries):
            return FileEntry("replace", "a library kept in the project")
        has_host = file.language in LANGUAGES and LANGUAGES[file.language].host
        if file.language in ("vue", "svelte"):
            return FileEntry("copy", "it runs in the browser")
        is_marked = (suffix := ENGINE_SUFFIX.search(path)) and suffix[0] != ".php"
        if has_host or is_marked or (_VIEWS.search(path) and file.language == "html"):
            return FileEntry("template", "a template")
        if not is_code(file):
            return FileEntry("copy", UNKNOWN if file.language == "text" else "not code")
        return self._of_code(file)

    def of_unindexed(self, path: str, reason: str) -> FileEntry:
        if entry := _by_path(path):
            return entry
        if (_VENDORED.search(path) and not _STATIC.search(path)) or (self._libraries and _LIBRARIES.match(path)):
            return FileEntry("replace", "part of a library kept in the project")
        return FileEntry("copy" if reason.startswith("binary") else "manual", f"not indexed: {reason}")

    def _of_code(self, file: FileRecord) -> FileEntry:
        snapshot, path, family = self._snapshot, file.path, family_of(file.language)
        if self._is_browser_code(file):
            return FileEntry("copy", "it runs in the browser")
        if file.language == self._target.name:
            if source_for(file.language).is_old_dialect(snapshot, path):
                return FileEntry("convert", "written for an older version of the language")
            return FileEntry("copy", f"already in {self._target.title}")
        if family == "bash" and self._main_family != family:
            return FileEntry("copy", "a shell script; check the commands that it runs")
        if family == "c" and self._main_family != family and self._is_c_a_helper:
            return FileEntry("manual", "native code")
        if path.endswith(".t") and _STYLE_TEST.search(snapshot.text(path)):
            return FileEntry("omit", "it checks the style of the source, and not what it does")
        if _GENERATED.search(snapshot.data(path)[:_HEAD_BYTES].decode("latin-1")):
            return FileEntry("omit", "generated; generate it again for the target")
        if (family == "php" or _LOCALE.search(path)) and file.parsed:
            kinds = {symbol.kind for symbol in snapshot.outline(path).symbols}
            if family == "php" and _VIEWS.search(path) and kinds.isdisjoint((*FUNCTION_KINDS, "class", "type")):
                return FileEntry("template", "a view")
            if kinds.isdisjoint(FUNCTION_KINDS) and self._is_table(file):
                return FileEntry("data", "a locale table" if _LOCALE.search(path) else "a table of constants")
        return FileEntry("convert", f"{file.language} code" if file.language != "text" else "code")

    def _is_table(self, file: FileRecord) -> bool:
        text = self._snapshot.text(file.path)
        # Any other file's variables are read by name, by the code that includes it.
        if not (_LOCALE.search(file.path) or re.search(r"^return\b", text, re.M)):
            return False
        try:
            read_table(text, family_of(file.language))
        except NotATableError:
            return False
        return True

    def _is_browser_code(self, file: FileRecord) -> bool:
        if _MINIFIED.search(file.path):
            return True
        if file.language != "javascript":
            return False
        text = self._snapshot.text(file.path)
        if file.notice.startswith("minified") and re.search(r"\bfunction\b|=>", text):
            return True
        if self._main_family != "javascript":
            return bool(_STATIC.search(file.path) or _BROWSER.search(text))
        return self._target.name != "typescript" and bool(_BROWSER.search(text))

    @cached_property
    def _main_family(self) -> str:
        return max(self._lines, key=lambda family: self._lines[family], default="")

    @cached_property
    def _lines(self) -> Counter[str]:
        """By family. Browser code aside, which often outweighs the application."""
        lines = Counter[str]()
        for path, file in self._snapshot.files.items():
            if is_code(file) and not (_VENDORED.search(path) or _by_path(path)):
                lines[family_of(file.language)] += 0 if _STATIC.search(path) and path.endswith(".js") else file.lines
        return lines

    @cached_property
    def _is_c_a_helper(self) -> bool:
        """It binds the main language to a library, or is a small wrapper such as a setuid one."""
        if self._lines["c"] < _MINOR_SHARE * self._lines.total():
            return True
        files = self._snapshot.files
        native = (path for path, file in files.items() if family_of(file.language) == "c")
        marks = rb'[<"](?:jni|Python|php|ruby|perl|XSUB|node_api)\.h[>"]'
        return any(path.endswith(".xs") for path in files) or any(
            re.search(marks, self._snapshot.data(p)) for p in native
        )

    @cached_property
    def _libraries(self) -> set[str]:
        """The files of `libs/*/`, where they are the smaller part of the project and use nothing of the rest."""
        files = self._snapshot.files
        inside = {path for path in files if _LIBRARIES.match(path)}
        code = {path for path, file in files.items() if is_code(file) and not _VENDORED.search(path)}
        if not inside or 2 * len(code & inside) >= len(code) or self._main_family == "javascript":
            return set()
        edges = (edge for path in inside for edge in self._snapshot.links(path).edges if edge.source == path)
        own = {"/".join(edge.source.split("/")[:2]) for edge in edges if edge.target in code - inside}
        return {path for path in inside if "/".join(path.split("/")[:2]) not in own}


def is_code(file: FileRecord) -> bool:
    """SQL and job control are run by something else, and stay as they are."""
    if (language := LANGUAGES.get(file.language)) and language.is_code:
        return not (language.is_markup or language.name in ("sql", "jcl"))
    return bool(_CODE_WITHOUT_GRAMMAR.search(file.path))


def _by_path(path: str) -> FileEntry | None:
    return next((FileEntry(action, why) for action, why, pattern in _BY_PATH if re.search(pattern, path)), None)
