"""`python -m harness observe SIDE` or `record SIDE`, in a folder that holds suite.json, code/ and fixtures/."""

import json
import socket
import sys
import threading
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import TextIO

from .cases import CannotRun, Observation, Request, Suite, as_text
from .run import Runner
from .web import HOST, application

NOT_FORWARDED = ("host", "connection", "content-length", "transfer-encoding", "accept-encoding", "status")
NOT_FORWARDED_TO_CACHES = ("if-none-match", "if-modified-since")
"""A replay has no cache, so the browser's would hide pages from the recording."""


def observe(runner: Runner, results: TextIO) -> None:
    failure = runner.build()
    for case in runner.suite.cases:
        print(json.dumps(asdict(Observation(broken=failure) if failure else runner.observe(case))), file=results)


def record(runner: Runner, results: TextIO) -> None:
    """Serves the side on the listening socket that is our stdin, which was opened outside the sandbox."""
    if failure := runner.build():
        raise CannotRun(failure)
    listener, one_at_a_time = socket.socket(fileno=0), threading.Lock()
    port = listener.getsockname()[1]
    with runner.shell(runner.suite.cases[0]) as shell, application(runner.side, shell) as send:

        class Proxy(BaseHTTPRequestHandler):
            def forward(self) -> None:
                if self.headers["Host"] not in (f"{HOST}:{port}", f"127.0.0.1:{port}"):
                    return self.send_error(421)
                body = as_text(self.rfile.read(int(self.headers.get("Content-Length", 0))))
                left_out = NOT_FORWARDED + NOT_FORWARDED_TO_CACHES
                headers = {name: value for name, value in self.headers.items() if name.lower() not in left_out}
                request = Request(self.command, self.path, body, headers)
                with one_at_a_time:
                    response = send(request)
                    print(json.dumps(asdict(request)), file=results)
                ours, theirs = f"http://{self.headers['Host']}/", f"http://{HOST}/"
                self.send_response(response.status)
                for name, value in response.headers.items():
                    if name.lower() not in NOT_FORWARDED:
                        self.send_header(name, value.replace(theirs, ours))
                self.end_headers()
                self.wfile.write(response.body.replace(theirs.encode(), ours.encode()))
                return None

            do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = forward

            def log_message(self, format: str, *args: object) -> None:
                pass

        server = ThreadingHTTPServer(listener.getsockname(), Proxy, bind_and_activate=False)
        server.socket = listener
        server.serve_forever()


if __name__ == "__main__":
    here = Path.cwd()
    suite = Suite.from_json(json.loads((here / "suite.json").read_bytes()))
    with (here / "results.jsonl").open("w", encoding="utf-8", buffering=1) as file:
        try:
            {"observe": observe, "record": record}[sys.argv[1]](
                Runner(suite, sys.argv[2], here / "code", here / "fixtures"), file
            )
        except CannotRun as error:
            sys.exit(str(error))
