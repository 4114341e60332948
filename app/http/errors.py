"""Every failure is `{"error": "one line"}`, with a status that says whose it is."""

import json
from collections.abc import Mapping

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from ...kb import CodekenError, InputError

EXPECTED = (CodekenError, RequestValidationError, HTTPException)

_LONGEST_MESSAGE = 1_000


class Failure(BaseModel):
    error: str


def failure(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    # ASCII JSON, because a message may quote input that is not valid Unicode.
    return Response(json.dumps({"error": message[:_LONGEST_MESSAGE]}), status, headers, "application/json")


def explain(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return failure(422, f"{'.'.join(map(str, first['loc'][1:] or first['loc']))[:80]}: {first['msg']}")
    if isinstance(error, HTTPException):
        return failure(error.status_code, error.detail, error.headers)
    return failure(400 if isinstance(error, InputError) else 503, str(error))
