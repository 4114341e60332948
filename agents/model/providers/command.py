"""A program as the model: it reads one request as text on stdin, and writes the reply on stdout."""

import os
import shlex
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.chat_models import generate_from_stream
from langchain_core.messages import AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult

from ....kb import InputError
from ....kb.records import text_hash
from ..errors import ModelUnavailableError
from ..request import ROLES
from .failures import one_line

MAX_REPLY_BYTES = 4_000_000


class CommandModel(BaseChatModel):
    arguments: list[str]
    model: str
    timeout: float

    @classmethod
    def of(cls, command: str, timeout: float) -> "CommandModel":
        """The command is split as a shell would split it, but no shell runs it."""
        try:
            arguments = (
                [word.strip('"') for word in shlex.split(command, posix=False)]
                if os.name == "nt"
                else shlex.split(command)
            )
        except ValueError as error:
            raise InputError(f"--model-command cannot be read: {error}") from error
        program = shutil.which(os.path.expanduser(arguments[0])) if arguments else None
        if program is None:
            raise InputError(f"--model-command names no program that can be run: {next(iter(arguments), '')!r}")
        # Replies are cached by this name, so it must differ with the arguments without showing a key among them.
        name = f"{Path(program).stem}-{text_hash(command)[:6]}"
        return cls(arguments=[program, *arguments[1:]], model=name, timeout=timeout)

    @property
    def _llm_type(self) -> str:
        return "codeken-command"

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:  # pyright: ignore[reportIncompatibleMethodOverride]
        return generate_from_stream(self._stream(messages))

    def _stream(self, messages: list[BaseMessage], *_: Any, **__: Any) -> Iterator[ChatGenerationChunk]:  # pyright: ignore[reportIncompatibleMethodOverride]
        """Empty chunks come while the program runs, so that a reader who leaves can end it."""
        request = "\n".join(f"--- {ROLES.get(each.type, each.type)} ---\n{each.text}" for each in messages)
        # Files, because a pipe blocks if the program reads nothing or leaves a child behind.
        with TemporaryFile() as asked, TemporaryFile() as output, TemporaryFile() as errors:
            asked.write(f"{request}\n".encode(errors="replace"))
            asked.seek(0)
            try:
                process = subprocess.Popen(self.arguments, stdin=asked, stdout=output, stderr=errors)
            except OSError as error:
                raise ModelUnavailableError(f"--model-command could not be started: {error.strerror}") from error
            deadline = time.monotonic() + self.timeout
            try:
                while process.poll() is None and os.fstat(output.fileno()).st_size <= MAX_REPLY_BYTES:
                    if time.monotonic() > deadline:
                        raise TimeoutError(f"--model-command ran for {self.timeout:g} s")
                    yield ChatGenerationChunk(message=AIMessageChunk(content=""))
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(0.1)
            finally:
                process.kill()
                status = process.wait()
            output.seek(0)
            errors.seek(0)
            reply, complaint = output.read(MAX_REPLY_BYTES + 1), errors.read(MAX_REPLY_BYTES)
        if len(reply) > MAX_REPLY_BYTES:
            raise ModelUnavailableError(f"--model-command wrote more than {MAX_REPLY_BYTES:,} bytes")
        if status:
            last_line = (complaint.strip() or reply.strip()).decode(errors="replace").rpartition("\n")[2]
            raise ModelUnavailableError(f"--model-command ended with status {status} ({one_line(last_line)})")
        text = reply.decode("utf-8-sig", "replace").replace("\r\n", "\n")
        yield ChatGenerationChunk(message=AIMessageChunk(content=text, response_metadata={"finish_reason": "stop"}))
