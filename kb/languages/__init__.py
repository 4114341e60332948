"""The registry of languages, and how a file's is told."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath


@dataclass(frozen=True, slots=True)
class Language:
    name: str
    files: str
    """Extensions and whole file names, in lower case."""
    grammar: str
    """A grammar wheel's module, then `:function` if that is not `language`."""
    interpreters: str = ""
    """Programs that its `#!` line may name."""
    separator: str = "."
    """Joins the parts of a qualified name."""
    queries: str = ""
    """Files of `queries/` to join, if not just the one with its name."""
    family: str = ""
    """The language whose resolver and dialect it shares, and whose files it can use."""


_REGISTRY = (
    Language("bash", ".sh .bash .bats .bashrc .bash_profile", "tree_sitter_bash", "sh bash dash ksh bats"),
    Language("c", ".c .h", "tree_sitter_c", separator="::"),
    Language("cpp", ".cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .ipp .tpp .inl", "tree_sitter_cpp", "", "::", "cpp c", "c"),
    Language("csharp", ".cs .csx", "tree_sitter_c_sharp"),
    Language("go", ".go", "tree_sitter_go"),
    Language("java", ".java", "tree_sitter_java"),
    Language(
        "javascript", ".js .jsx .mjs .cjs", "tree_sitter_javascript", "node nodejs", queries="javascript jsx ecmascript"
    ),
    Language("notebook", ".ipynb", "tree_sitter_python", queries="python", family="python"),
    Language("perl", ".pl .pm .t .cgi .psgi .plx", "tree_sitter_perl", "perl", "::"),
    Language("php", ".php .phtml", "tree_sitter_php:language_php", "php", "\\"),
    Language("python", ".py .pyi .pyw", "tree_sitter_python", "python pypy"),
    Language("ruby", ".rb .rake .gemspec .ru rakefile gemfile", "tree_sitter_ruby", "ruby", "::"),
    Language("rust", ".rs", "tree_sitter_rust", separator="::"),
    Language(
        "tsx", ".tsx", "tree_sitter_typescript:language_tsx", queries="ecmascript jsx typescript", family="javascript"
    ),
    Language(
        "typescript",
        ".ts .mts .cts",
        "tree_sitter_typescript:language_typescript",
        "ts-node tsx deno bun",
        queries="ecmascript typescript",
        family="javascript",
    ),
)
LANGUAGES = {language.name: language for language in _REGISTRY}

_WITHOUT_GRAMMAR = {
    "cobol": ".cob .cbl .cpy",
    "css": ".css .scss .less",
    "html": ".html .htm",
    "json": ".json",
    "markdown": ".md .markdown .mdx",
    "pod": ".pod",
    "rst": ".rst .rest",
    "sql": ".sql",
    "toml": ".toml",
    "xml": ".xml",
    "yaml": ".yml .yaml",
}
_BY_FILE = {file: name for name, files in _WITHOUT_GRAMMAR.items() for file in files.split()} | {
    file: language.name for language in _REGISTRY for file in language.files.split()
}
_BY_INTERPRETER = {program: language.name for language in _REGISTRY for program in language.interpreters.split()}
_CPP_HEADER = re.compile(
    r"^[ \t]*(?:namespace\b[\w: ]*+\s*+\{|template\s*+<|class \w[\w ]*+\s*+[:{;]|public:)", re.MULTILINE
)


def language_of(path: str, text: str = "") -> str:
    """By the file's name in any letter case, or else by its `#!` line; `text` if neither tells."""
    file = PurePosixPath(path.lower())
    if file.suffix == ".h" and _CPP_HEADER.search(text):
        return "cpp"
    by_name = _BY_FILE.get(file.name) or _BY_FILE.get(file.suffix)
    if by_name and file.suffix != ".cgi":  # a CGI script may be in any language
        return by_name
    return _interpreted_by(text) or by_name or "text"


def family_of(language: str) -> str:
    return (language in LANGUAGES and LANGUAGES[language].family) or language


def _interpreted_by(text: str) -> str | None:
    if not text.startswith("#!"):
        return None
    words = text[2:200].partition("\n")[0].lower().split()
    programs = (re.sub(r"^.*[/\\]|[\d.]*(?:\.exe)?$", "", word) for word in words)
    return next((_BY_INTERPRETER[program] for program in programs if program in _BY_INTERPRETER), None)
