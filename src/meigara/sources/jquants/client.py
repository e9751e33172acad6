"""The J-Quants API: its key, pace, pages and refusals."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any, TypeVar

import httpx
import polars as pl
from pydantic import BaseModel, Field

from meigara.errors import InputError, MeigaraError, SourceError
from meigara.settings.sources import BaseUrl, JQuantsSettings, Plan
from meigara.sources.jquants.convert import as_frame
from meigara.sources.service import (
    Pace,
    PassingError,
    Response,
    Service,
    ThrottledError,
    quoted,
    with_retries,
)
from meigara.workspace import Workspace

Reply = TypeVar("Reply", bound=BaseModel)

KEY_NAME = "JQUANTS_API_KEY"
MAX_PAGES = 200
MAX_ROWS = 100_000
MAX_FILE_BYTES = 200 * 2**20  # unpacked; a month's list of stocks has about 20 MB
_DOWNLOADS_PER_MINUTE = 600
_REQUESTS_PER_MINUTE: dict[Plan, int] = {"free": 5, "light": 60, "standard": 120, "premium": 500}
_SUMMARIES_PER_MINUTE = 60  # on every plan
# A 429 names no time. Three such pauses outlast the five-minute block for gross overuse.
_THROTTLED_SECONDS = 120
_COVERED = re.compile(r"covers the following dates: (\d{4}-\d\d-\d\d) ~ ?(\d{4}-\d\d-\d\d)?")
_MENDS = {
    "api key": f"Copy the key from the J-Quants dashboard into {KEY_NAME} in .env.",
    "no active subscription": "Subscribe again in the dashboard; the Free plan ends after a year.",
    "not available on your subscription": "Check your plan in the J-Quants dashboard.",
    "endpoint does not exist": "Check sources.jquants.base_url, which ends in /v2.",
    "v2に移行": "Check sources.jquants.base_url, which ends in /v2.",
}
_MENDS_OF_ACCOUNT = (_MENDS["api key"], _MENDS["no active subscription"])


@dataclass(frozen=True)
class Endpoint:
    """A path, and the columns without which its rows are of no use. The first is their date."""

    path: str
    needed: tuple[str, ...]
    has_every_day: bool = False  # whether each trading day must have rows

    @property
    def dated_by(self) -> str:
        return self.needed[0]


MASTER = Endpoint("/equities/master", ("Date", "Code", "CoName", "S33Nm"), has_every_day=True)
BARS = Endpoint(
    "/equities/bars/daily", ("Date", "Code", "C", "Vo", "AdjFactor"), has_every_day=True
)
SUMMARIES = Endpoint("/fins/summary", ("DiscDate", "Code", "DocType"))
EARNINGS_DATES = Endpoint("/fins/earnings-date", ("PubDate", "Code", "SchDate", "FQName"))
DIVIDENDS = Endpoint("/fins/dividend", ("PubDate", "Code", "ExDate", "DivRate", "RecDate"))
_TOPIX = Endpoint("/indices/bars/daily/topix", ("Date", "C"))


class NotInPlanError(InputError):
    """An endpoint was refused, though the key is good."""


class OutsidePlanError(SourceError):
    """A day was asked for that is not between the plan's `first` and `last`."""

    def __init__(self, first: date, last: date | None = None) -> None:
        super().__init__(
            f"J-Quants refused a day, saying that your plan covers {first} to {last or 'today'}. "
            "Try again later."
        )
        self.first, self.last = first, last or date.max


class _Page(BaseModel):
    data: list[dict[str, Any]]
    pagination_key: str | None = None


class _Refusal(BaseModel):
    message: str


class _BulkList(BaseModel):
    class File(BaseModel):
        key: str = Field(alias="Key")

    data: list[File]


class _BulkLink(BaseModel):
    url: BaseUrl


class JQuants:
    """An endpoint's rows for a day, a range or a bulk file: all of them, or an error.

    `files` carries no key, since the bulk files lie with another host.
    """

    def __init__(self, service: Service, files: Service, settings: JQuantsSettings) -> None:
        self._service, self._files, self._settings = service, files, settings
        self._summary_pace = Pace(settings.requests_per_minute or _SUMMARIES_PER_MINUTE)

    def day(self, endpoint: Endpoint, day: date) -> pl.DataFrame:
        return self._rows(endpoint, {"date": day.isoformat()})

    def topix(self, first: date, last: date) -> pl.DataFrame:
        return self._rows(_TOPIX, {"from": first.isoformat(), "to": last.isoformat()})

    def bulk_keys(self, endpoint: Endpoint) -> list[str]:
        """The names of the endpoint's files that the plan covers."""
        url, read = self._settings.base_url + "/bulk/list", partial(self._read, _BulkList)
        return [file.key for file in self._service.get(url, read, {"endpoint": endpoint.path}).data]

    def bulk_file(self, endpoint: Endpoint, key: str) -> pl.DataFrame:
        """A file's rows, as text. A link soon expires, so each try asks for a new one."""
        url, read = self._settings.base_url + "/bulk/get", partial(self._read, _BulkLink)

        def attempt() -> pl.DataFrame:
            return self._files.attempt(
                self._service.attempt(url, read, {"key": key}).url, _unpacked
            )

        return _checked(endpoint, with_retries(attempt))

    def _rows(self, endpoint: Endpoint, asked: dict[str, str]) -> pl.DataFrame:
        rows = as_frame(self._records(endpoint, asked))
        return _checked(endpoint, rows) if rows.height else rows

    def _records(self, endpoint: Endpoint, asked: dict[str, str]) -> list[dict[str, Any]]:
        records: list[dict[str, Any]] = []
        query = dict(asked)
        for _ in range(MAX_PAGES):
            if endpoint is SUMMARIES:
                self._summary_pace.wait()
            page = self._service.get(self._settings.base_url + endpoint.path, self._page, query)
            records += page.data
            if not page.pagination_key:
                return records
            if page.pagination_key == query.get("pagination_key") or len(records) > MAX_ROWS:
                break
            query["pagination_key"] = page.pagination_key
        raise SourceError(
            f"J-Quants' pages of {endpoint.path} for {' to '.join(asked.values())} never end. "
            "Try again later."
        )

    def _page(self, reply: Response) -> _Page:
        if reply.status == 210:  # the vendor's own status for "no data"
            return _Page(data=[])
        return self._read(_Page, reply)

    def _read(self, shape: type[Reply], reply: Response) -> Reply:
        if reply.status != 200:
            raise self._refusal(reply)
        return shape.model_validate_json(reply.body)

    def _refusal(self, reply: Response) -> MeigaraError:
        if reply.status == 429:
            return ThrottledError(
                "J-Quants keeps refusing requests as too many. Check that sources.jquants.plan "
                f'("{self._settings.plan}") is your plan, and that nothing else uses the key.',
                _THROTTLED_SECONDS,
            )
        message = ""
        with suppress(ValueError):
            message = self._service.redact(_Refusal.model_validate_json(reply.body).message)
        if covered := _COVERED.search(message):
            return OutsidePlanError(*map(date.fromisoformat, filter(None, covered.groups())))
        said = f"J-Quants refused with status {reply.status} ({quoted(message) or 'no message'})."
        mend = next((mend for sign, mend in _MENDS.items() if sign in message.lower()), None)
        if mend or reply.status in (401, 403):
            kind = InputError if mend in _MENDS_OF_ACCOUNT else NotInPlanError
            return kind(f"{said} {mend or 'Check your key and plan in its dashboard.'}")
        return SourceError(f"{said} Try again later.")


def _checked(endpoint: Endpoint, rows: pl.DataFrame) -> pl.DataFrame:
    if absent := [name for name in endpoint.needed if name not in rows.columns]:
        raise SourceError(
            f"J-Quants no longer sends {absent[0]} in {endpoint.path}. Upgrade Meigara."
        )
    return rows.unique(maintain_order=True)


def _unpacked(reply: Response) -> pl.DataFrame:
    if reply.status != 200:
        raise PassingError(f"The download was refused with status {reply.status}.")
    try:
        text = gzip.GzipFile(fileobj=io.BytesIO(reply.body)).read(MAX_FILE_BYTES + 1)
        if len(text) > MAX_FILE_BYTES:
            raise SourceError(f"The file has over {MAX_FILE_BYTES / 2**20:.0f} MB.")
        return pl.read_csv(text, infer_schema=False)
    except (OSError, EOFError, zlib.error, pl.exceptions.PolarsError):
        raise PassingError("The file is damaged.") from None


@contextmanager
def connect(workspace: Workspace) -> Iterator[JQuants]:
    """A client with the workspace's key."""
    key, settings = workspace.secret(KEY_NAME), workspace.settings.sources.jquants
    if not key or not re.fullmatch(r"[!-~]+", key):
        fault = "has a space or a full-width character in it" if key else "is not set"
        raise InputError(f"{KEY_NAME} {fault}. {_MENDS['api key']}")
    pace = Pace(settings.requests_per_minute or _REQUESTS_PER_MINUTE[settings.plan])
    new_client = partial(httpx.Client, verify=httpx.create_ssl_context())
    with new_client(headers={"x-api-key": key}) as client, new_client() as keyless:
        files = Service(
            "The host of the files", keyless, Pace(_DOWNLOADS_PER_MINUTE), workspace.redact
        )
        yield JQuants(Service("J-Quants", client, pace, workspace.redact), files, settings)
