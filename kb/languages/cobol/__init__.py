"""The mainframe: COBOL, the JCL that runs it, the assembler routines that it calls, and its CICS screens."""

from ..language import Language

LANGUAGES = [
    Language(
        "cobol",
        ".cob .cbl .cobol .cpy .copy .dcl .pco .sqb",
        shared_files=(
            ("", r"^.{0,6}\s+(?:IDENTIFICATION|ID) +DIVISION *\."),
            (".txt", r"\A(?:.{6}\*.*\n)*+.{6} +IDENT"),
        ),
    ),
    Language("jcl", ".jcl .job", shared_files=tuple((end, r"\A//") for end in (".prc", ".proc", ".cntl"))),
    Language("hlasm", ".hlasm", family="cobol", shared_files=((".asm", r"^\w+ +(?:CSECT|START)\b"),)),
    Language("bms", ".bms", family="cobol"),
]
