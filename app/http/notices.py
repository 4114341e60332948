"""Tells a client which state of the index an answer comes from, and when that is stale or incomplete."""

import json

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...kb.errors import collect_notices

HEADER = "Codeken-Notices"
STATE_HEADER = "Codeken-State"


class Notices:
    """Puts them in a header as a JSON array, and under `notices` in a body that is a JSON object."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        waiting: list[Message] = []

        async def send_with_notices(message: Message) -> None:
            if message["type"] == "http.response.start" and (digest := scope.get("state", {}).get("digest")):
                MutableHeaders(scope=message)[STATE_HEADER] = digest
            if message["type"] == "http.response.start" and notices:
                headers = MutableHeaders(scope=message)
                headers[HEADER] = json.dumps(notices)
                if headers.get("content-type") == "application/json":
                    return waiting.append(message)  # until the body's new length is known
            elif waiting:
                start = waiting.pop()
                if not message.get("more_body") and message["body"].startswith(b"{"):
                    message["body"] = json.dumps({"notices": notices} | json.loads(message["body"])).encode()
                    MutableHeaders(scope=start)["content-length"] = str(len(message["body"]))
                await send(start)
            return await send(message)

        with collect_notices() as notices:
            await self._app(scope, receive, send_with_notices)
