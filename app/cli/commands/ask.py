"""`ask` and `chat`."""

import sys
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Annotated

import typer

from ....kb import CodekenError, InputError
from ....kb.text import counted
from ..answers import print_answer, watch_answer
from ..model_options import ModelOptions, spending_told
from ..options import AsJson, Where
from ..output import complain, print_json, print_line

if TYPE_CHECKING:
    from ....agents.model import Gateway
    from ....kb import KnowledgeBase

File = Annotated[str | None, typer.Option("--file", metavar="FILE_OR_FOLDER", help="What the question is about.")]

CHAT_HELP = """\
/file [PATH]    ask about one file or folder; with no PATH, the whole project
/thread [NAME]  switch to a thread, old or new; with no NAME, list them
/history        show this thread
/clear          forget this thread
/quit           leave (or Ctrl-D); Ctrl-C stops an answer"""


def ask(
    question: Annotated[str, typer.Argument(help="A question about the code.")],
    where: Where,
    models: ModelOptions,
    file: File = None,
    thread: Annotated[str | None, typer.Option(metavar="NAME", help="Keep history under this name.")] = None,
    as_json: AsJson = False,
) -> None:
    """Answer a question about the code, with checked citations."""
    kb = where.open(create=True)
    if file:
        kb.snapshot().select(file)  # a wrong path is refused before the slow imports
    gateway = models.gateway(kb.snapshot().root)

    from ....agents.chat.threads import Threads

    with spending_told(gateway):
        answer = watch_answer(Threads(kb).ask(gateway, question, file, thread), live=not as_json)
    if as_json:
        print_json(answer)
    else:
        print_answer(answer, kb.snapshot())
    if answer.problem:
        complain(answer.problem)
        raise typer.Exit(1)


def chat(
    where: Where,
    models: ModelOptions,
    file: File = None,
    thread: Annotated[str, typer.Option(metavar="NAME", help="The conversation to go on with.")] = "chat",
) -> None:
    """Hold a conversation about the code. Its history is kept across runs."""
    kb = where.open(create=True)
    session = _Session(kb, models.gateway(kb.snapshot().root), refreshes=where.follows_edits)
    if file:
        session.focus_on(file)
    session.switch_to(thread)
    is_interactive, has_failed = sys.stdin.isatty(), False
    if is_interactive:
        with suppress(ImportError):
            import_module("readline")  # gives input() line editing, where the platform has it
    while True:
        try:
            line = input("\n> " if is_interactive else "").strip()
            if line in ("/quit", "/exit"):
                break
            session.handle(line)
        except EOFError:
            break
        except KeyboardInterrupt:
            if not is_interactive:
                raise
            print_line("\nStopped. /quit or Ctrl-D leaves.", "dim")
        except (CodekenError, UnicodeDecodeError) as error:
            complain(str(error))
            has_failed = True
    if has_failed and not is_interactive:
        raise typer.Exit(1)


class _Session:
    def __init__(self, kb: "KnowledgeBase", gateway: "Gateway | None", *, refreshes: bool) -> None:
        from ....agents.chat.threads import Threads

        self._kb = kb
        self._gateway = gateway
        self._refreshes = refreshes
        self._threads = Threads(kb)
        self._thread = ""
        self._file: str | None = None

    def handle(self, line: str) -> None:
        match line.split(maxsplit=1):
            case []:
                pass
            case ["/help"]:
                print_line(CHAT_HELP)
            case ["/file", *path]:
                self.focus_on(path[0] if path else None)
            case ["/thread", name]:
                self.switch_to(name)
            case ["/thread"]:
                print_line("\n".join(self._threads.names()) or "There are no threads yet.")
            case ["/history"]:
                for turn in self._threads.turns(self._thread):
                    print_line(f"> {turn.question}", "bold")
                    print_line(f"{turn.answer}\n")
            case ["/clear"]:
                self._threads.delete(self._thread)
                self.switch_to(self._thread)
            case [word] if word.startswith("/") and word[1:].isalpha():
                raise InputError(f"there is no command {word}; /help lists them")
            case _:
                self._answer(line)

    def focus_on(self, file: str | None) -> None:
        files = self._kb.snapshot().select(file)
        self._file = file
        print_line(f"Asking about {file or 'the whole project'} ({counted(len(files), 'file')}).", "dim")

    def switch_to(self, thread: str) -> None:
        earlier = counted(len(self._threads.turns(thread)), "earlier question")
        self._thread = thread
        model = self._gateway.name if self._gateway else "no model"
        print_line(f"{self._kb.snapshot().name}, {model}, thread '{thread}' ({earlier}). /help lists commands.", "dim")

    def _answer(self, question: str) -> None:
        if self._refreshes:
            self._kb.refresh()
        answer = watch_answer(self._threads.ask(self._gateway, question, self._file, self._thread), live=True)
        print_answer(answer, self._kb.snapshot())
        if answer.problem:
            raise CodekenError(answer.problem)
