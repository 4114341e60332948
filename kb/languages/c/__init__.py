"""C and C++."""

from ..language import Language

_ONLY_IN_CPP = r"^[ \t]*(?:namespace\b[\w: ]*+\s*+\{|template\s*+<|class \w[\w ]*+\s*+[:{;]|public:)"

LANGUAGES = [
    Language("c", ".c .h", separator="::"),
    Language(
        "cpp",
        ".cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .ipp .tpp .inl",
        separator="::",
        family="c",
        shared_files=((".h", _ONLY_IN_CPP),),
    ),
]
