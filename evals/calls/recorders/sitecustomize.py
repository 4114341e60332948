"""Records the calls of a Python process that has this folder on its path. `record.py` describes the output."""

import atexit
import os
import sys
import threading
from types import FrameType

_SOURCE = os.environ["CALLS_SOURCE"]
_seen: set[tuple[str, int, str, str, int]] = set()


def _note(frame: FrameType, event: str, _: object) -> None:
    code, caller = frame.f_code, frame.f_back
    if event == "call" and caller and code.co_filename.startswith(_SOURCE):
        _seen.add((code.co_filename, code.co_firstlineno, code.co_name, caller.f_code.co_filename, caller.f_lineno))


@atexit.register
def write() -> None:
    sys.setprofile(None)
    with open(os.environ["CALLS_OUTPUT"], "a", encoding="utf-8") as output:
        output.writelines("\t".join(map(str, call)) + "\n" for call in list(_seen))


threading.setprofile(_note)
sys.setprofile(_note)
