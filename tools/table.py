"""Every retrieval tool, defined once. The docstrings are read by models: they say when to use each."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from ..kb import InputError
from . import queries, uses
from .context import file_context, search_context
from .context.reading import read_lines
from .render import answers, application
from .render import uses as render
from .rendered import Context
from .tool import Tool

if TYPE_CHECKING:
    from ..kb import Snapshot

Query = Annotated[str, Field(min_length=1, max_length=10_000)]
Name = Annotated[str, Field(min_length=1, max_length=4_000)]
Line = Annotated[int, Field(ge=1)]
Offset = Annotated[int, Field(ge=0)]


class SearchCodebase(Tool):
    """Find the code that answers a question, anywhere in the project. Start here. Takes plain words or a name, and
    returns the best definitions with line numbers. Cite them as [path:start-end]."""

    name = "search_codebase"
    query: Query

    def render(self, snapshot: Snapshot) -> Context:
        return search_context(snapshot, [self.query], self.budget)


class SearchFile(Tool):
    """Search inside one file or folder, when you know roughly where the answer is."""

    name = "search_file"
    query: Query
    path: Name

    def render(self, snapshot: Snapshot) -> Context:
        return file_context(snapshot, self.query, self.path, self.budget)


class ReadFile(Tool):
    """Read a file or a range of its lines, in order. Use it for the rest of a passage that was cut."""

    name = "read_file"
    path: Name
    start_line: Line = 1
    end_line: Line | None = None
    column: Line = Field(default=1, description="Only to go on with a cut line")

    def render(self, snapshot: Snapshot) -> Context:
        path = snapshot.resolve(self.path)
        return read_lines(snapshot, path, self.budget, self.start_line, self.end_line, self.column)


class FindSymbol(Tool):
    """Show the code that defines a class, function or other symbol whose name you know: `run`, `App.run` or
    `app.py:run`."""

    name = "find_symbol"
    symbol: Name

    def render(self, snapshot: Snapshot) -> Context:
        if found := snapshot.graph.find(self.symbol):
            return answers.render_symbols(snapshot, self.symbol, found, self.budget)
        return _unknown(snapshot, self.symbol, self.budget)


class Callers(Tool):
    """List every use of a function, class or constant: calls, calls through a base class, and references. Then come
    the other lines that spell its name. Use it for "who uses this?"."""

    name = "callers"
    symbol: Name
    offset: Offset = 0

    def render(self, snapshot: Snapshot) -> Context:
        if snapshot.graph.find(self.symbol):
            found = uses.callers(snapshot, self.symbol)
            return render.render_callers(snapshot, self.symbol, found, self.budget, self.offset)
        return _unknown(snapshot, self.symbol, self.budget)


class CallGraph(Tool):
    """Follow uses further than `callers`. `impact`: all that depends on a symbol, file or table, down to entry points
    and tests. `diff`: the same for what changed since a git revision (HEAD by default). `callees`: what a symbol uses.
    `unused`: dead code, in a file or folder if one is named."""

    name = "call_graph"
    show: Literal["impact", "diff", "callees", "unused"]
    of: Name | None = None
    offset: Offset = 0

    def render(self, snapshot: Snapshot) -> Context:
        page = self.budget, self.offset
        if self.show == "unused":
            return render.render_unused(uses.unused(snapshot, self.of), *page)
        if self.show == "diff":
            return render.render_change(snapshot, uses.impact_of_diff(snapshot, self.of or "HEAD"), *page)
        if self.of is None:
            raise InputError(f"of: {self.show} needs a symbol or a file")
        if self.show == "impact":
            return render.render_change(snapshot, uses.impact(snapshot, self.of), *page)
        return render.render_callees(snapshot, self.of, uses.callees(snapshot, self.of), *page)


class Entries(Tool):
    """List the ways into the application (routes, scripts, jobs), each with its handler."""

    name = "entries"
    containing: Name | None = None
    offset: Offset = 0

    def render(self, snapshot: Snapshot) -> Context:
        found, basis = snapshot.application.entries_containing(self.containing), snapshot.application.basis("entries")
        return application.render_entries(found, basis, self.budget, self.offset)


class Tables(Tool):
    """List the database tables. For one `table`: its columns, and each line that reads or writes it."""

    name = "tables"
    table: Name | None = None
    offset: Offset = 0

    def render(self, snapshot: Snapshot) -> Context:
        mapped = snapshot.application
        found = mapped.table(self.table) if self.table else mapped.tables
        return application.render_tables(
            found, mapped.basis("tables"), self.budget, self.offset, whole=bool(self.table)
        )


class Config(Tool):
    """List the settings and environment variables. For one `key`: where it is set and read."""

    name = "config"
    key: Name | None = None
    offset: Offset = 0

    def render(self, snapshot: Snapshot) -> Context:
        mapped = snapshot.application
        found = mapped.setting(self.key) if self.key else mapped.settings
        return application.render_settings(
            found, mapped.basis("config"), self.budget, self.offset, whole=bool(self.key)
        )


class Trace(Tool):
    """Follow an entry point (`POST /pay`) or a function to the tables and templates that it reaches."""

    name = "trace"
    start: Name
    offset: Offset = 0

    def render(self, snapshot: Snapshot) -> Context:
        return application.render_trace(snapshot.application.trace(self.start), self.budget, self.offset)


class Grep(Tool):
    """List every line that holds an exact text, in files of any kind, with exact totals. Use it for strings, SQL and
    settings, and before you say that something occurs nowhere."""

    name = "grep"
    pattern: Name
    path: Name | None = None
    regex: bool = False
    ignore_case: bool = False
    word: bool = False
    offset: Offset = 0

    def render(self, snapshot: Snapshot) -> Context:
        matches = snapshot.grep(self.pattern, self.path, regex=self.regex, ignore_case=self.ignore_case, word=self.word)
        found = uses.count_matches(snapshot, matches, self.offset, limit=self.budget + 2)  # a row takes many tokens
        return render.render_matches(snapshot, found, self.budget, self.offset)


class History(Tool):
    """List the git commits that changed a symbol, a file or `file:start-end`: who, when and why."""

    name = "history"
    of: Name
    offset: Offset = 0

    def render(self, snapshot: Snapshot) -> Context:
        return render.render_history(self.of, uses.history(snapshot, self.of), self.budget, self.offset)


class DependencyChunks(Tool):
    """List what a file or folder imports or inherits from, and which files use it, with the line that proves each."""

    name = "dependency_chunks"
    path: Name
    offset: Offset = 0

    def render(self, snapshot: Snapshot) -> Context:
        found = queries.neighbours(snapshot, self.path)
        return answers.render_neighbours(snapshot, self.path, found, self.budget, self.offset)


class SemanticIr(Tool):
    """Outline a file: its classes, functions and properties, with signatures and line ranges. Use it to choose what
    to read in a long file."""

    name = "semantic_ir"
    path: Name
    detail: bool = Field(default=False, description="Add docs and calls")
    offset: Offset = 0

    def render(self, snapshot: Snapshot) -> Context:
        path = snapshot.resolve(self.path)
        found = queries.definitions(snapshot, path)
        return answers.render_definitions(snapshot, path, found, self.budget, self.offset, self.detail)


class ProjectStats(Tool):
    """Exact counts of files, lines, classes and functions, by language, folder and file, for the project or a part
    of it. Use it for any "how many", and to see what files there are."""

    name = "project_stats"
    path: Name | None = None
    offset: Offset = 0

    def render(self, snapshot: Snapshot) -> Context:
        found = queries.census(snapshot, self.path)
        return answers.render_census(self.path or snapshot.name, found, self.budget, self.offset)


class SimilarCode(Tool):
    """Find copies of the function at a line, even renamed or edited, and functions with the same purpose."""

    name = "similar_code"
    path: Name
    line: Line

    def render(self, snapshot: Snapshot) -> Context:
        hits = snapshot.similar(self.path, self.line)
        return answers.render_similar(snapshot, hits, self.budget)


class SyntaxTree(Tool):
    """Show the parser's tree for a file or some of its lines. It is long: use it only for a question about syntax."""

    name = "syntax_tree"
    path: Name
    start_line: Line = 1
    end_line: Line | None = None
    offset: Offset = 0

    def render(self, snapshot: Snapshot) -> Context:
        path = snapshot.resolve(self.path)
        nodes = queries.syntax_nodes(snapshot, path, self.start_line, self.end_line)
        return answers.render_syntax(path, nodes, self.budget, self.offset)


def _unknown(snapshot: Snapshot, name: str, budget: int) -> Context:
    similar = queries.similar_names(snapshot, name)
    return answers.render_unknown_symbol(name, similar, uses.not_analysed(snapshot), budget)


TOOLS: tuple[type[Tool], ...] = (
    SearchCodebase,
    SearchFile,
    ReadFile,
    FindSymbol,
    Callers,
    CallGraph,
    Entries,
    Tables,
    Config,
    Trace,
    Grep,
    History,
    DependencyChunks,
    SemanticIr,
    ProjectStats,
    SimilarCode,
    SyntaxTree,
)
