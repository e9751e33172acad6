"""EDINET's API, version 2. Its errors come inside a success, and its key travels in the URL."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from functools import partial
from io import BytesIO
from zipfile import is_zipfile

import httpx
from pydantic import BaseModel

from meigara.errors import InputError, SourceError
from meigara.sources.edinet import KEY_NAME
from meigara.sources.service import (
    Answer,
    Pace,
    PassingError,
    Response,
    Service,
    ThrottledError,
)
from meigara.workspace import Workspace

_KEY_PARAMETER = "Subscription-Key"
_KEY_IN_URL = re.compile(rf"(?<={_KEY_PARAMETER}=)[^&\s\"']+")
_THROTTLED_SECONDS = 60
_KEY_MEND = f"Set {KEY_NAME} in .env to the key from EDINET's site."

Entry = dict[str, str | int | None]


class _Status(BaseModel):
    status: int | None = None


class _Envelope(BaseModel):
    """Where a reply in JSON says how it went: in one place for a bad key, in another otherwise."""

    StatusCode: int | None = None
    statusCode: int | None = None  # noqa: N815
    metadata: _Status = _Status()


class _List(BaseModel):
    results: list[Entry]


class Edinet:
    """The two things that EDINET serves. One that it does not have is None."""

    def __init__(self, service: Service, base_url: str, key: str) -> None:
        self._service, self._base_url, self._key = service, base_url, key

    def entries(self, day: date) -> list[Entry] | None:
        """All that was filed, corrected or withdrawn on a day."""

        def read(body: bytes) -> list[Entry]:
            return _List.model_validate_json(body).results

        return self._get("documents.json", read, date=day.isoformat(), type="2")

    def document(self, document_id: str) -> bytes | None:
        """A report's zip, in the form that keeps its paragraphs and tables."""
        return self._get(f"documents/{document_id}", _whole_zip, type="1")

    def _get(self, path: str, read: Callable[[bytes], Answer], **query: str) -> Answer | None:
        url, query = f"{self._base_url}/{path}", query | {_KEY_PARAMETER: self._key}
        return self._service.get(url, partial(_if_found, read), query)


@contextmanager
def connect(workspace: Workspace) -> Iterator[Edinet]:
    """A client with the user's key. Nothing is sent yet."""
    key, settings = workspace.secret(KEY_NAME) or "", workspace.settings.sources.edinet
    if not re.fullmatch(r"[!-~]+", key):
        raise InputError(f"{KEY_NAME} is missing, or has spaces or wide characters. {_KEY_MEND}")
    logging.getLogger("httpx").addFilter(_hide_key)  # which logs every URL

    def redact(text: str) -> str:
        return _KEY_IN_URL.sub("[hidden]", workspace.redact(text))

    with httpx.Client() as client:
        service = Service("EDINET", client, Pace(settings.requests_per_minute), redact)
        yield Edinet(service, settings.base_url, key)


def _hide_key(record: logging.LogRecord) -> bool:
    record.msg, record.args = _KEY_IN_URL.sub("[hidden]", record.getMessage()), ()
    return True


def _if_found(read: Callable[[bytes], Answer], reply: Response) -> Answer | None:
    """No error quotes the reply, which may repeat the URL."""
    status, start = reply.status, reply.body[:100].lstrip()
    if start.startswith(b"{"):
        said = _Envelope.model_validate_json(reply.body)
        status = said.StatusCode or said.statusCode or said.metadata.status or status
    if status == 429:
        raise ThrottledError(
            "EDINET keeps refusing requests as too many. Lower sources.edinet.requests_per_minute.",
            _THROTTLED_SECONDS,
        )
    if start.startswith(b"<"):
        raise PassingError("EDINET answered with a web page, as it does during maintenance.")
    if status in (401, 403):
        raise InputError(f"EDINET refused the key. {_KEY_MEND}")
    if status >= 500:
        raise PassingError(f"EDINET failed with status {status}. Try again later.")
    if status not in (200, 404):
        raise SourceError(f"EDINET refused with status {status}. Try again later.")
    return read(reply.body) if status == 200 else None


def _whole_zip(body: bytes) -> bytes:
    if not is_zipfile(BytesIO(body)):
        raise ValueError("not a whole zip")
    return body
