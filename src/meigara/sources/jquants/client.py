"""The J-Quants API: its key, pace, pages and refusals."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from typing import Any

import httpx
import polars as pl
from pydantic import BaseModel

from meigara.errors import InputError, MeigaraError, SourceError
from meigara.settings.sources import JQuantsSettings, Plan
from meigara.sources.jquants.convert import as_frame
from meigara.sources.service import Pace, Response, Service, ThrottledError, quoted
from meigara.workspace import Workspace

KEY_NAME = "JQUANTS_API_KEY"
MAX_PAGES = 200
MAX_ROWS = 100_000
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


class JQuants:
    """One day of an endpoint at a time: all of its pages, or an error."""

    def __init__(self, service: Service, settings: JQuantsSettings) -> None:
        self._service, self._settings = service, settings
        self._summary_pace = Pace(settings.requests_per_minute or _SUMMARIES_PER_MINUTE)

    def master(self, day: date) -> pl.DataFrame:
        return self._rows("/equities/master", day, ("Date", "CoName", "S33Nm"))

    def bars(self, day: date) -> pl.DataFrame:
        return self._rows("/equities/bars/daily", day, ("Date", "C", "Vo", "AdjFactor"))

    def summaries(self, day: date) -> pl.DataFrame:
        return self._rows("/fins/summary", day, ("DiscDate", "DocType"), self._summary_pace)

    def _rows(
        self, path: str, day: date, needed: tuple[str, ...], pace: Pace | None = None
    ) -> pl.DataFrame:
        rows = as_frame(self._records(path, day, pace))
        absent = [name for name in ("Code", *needed) if name not in rows.columns]
        if rows.height and absent:
            raise SourceError(f"J-Quants no longer sends {absent[0]} in {path}. Upgrade Meigara.")
        return rows.unique(maintain_order=True) if rows.height else rows

    def _records(self, path: str, day: date, pace: Pace | None) -> list[dict[str, Any]]:
        records: list[dict[str, Any]] = []
        query = {"date": day.isoformat()}
        for _ in range(MAX_PAGES):
            if pace:
                pace.wait()
            page = self._service.get(self._settings.base_url + path, self._page, query)
            records += page.data
            if not page.pagination_key:
                return records
            if page.pagination_key == query.get("pagination_key") or len(records) > MAX_ROWS:
                break
            query["pagination_key"] = page.pagination_key
        raise SourceError(f"J-Quants' pages of {path} for {day} never end. Try again later.")

    def _page(self, reply: Response) -> _Page:
        if reply.status == 210:  # the vendor's own status for "no data"
            return _Page(data=[])
        if reply.status != 200:
            raise self._refusal(reply)
        return _Page.model_validate_json(reply.body)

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
            return InputError(f"{said} {mend or 'Check your key and plan in its dashboard.'}")
        return SourceError(f"{said} Try again later.")


@contextmanager
def connect(workspace: Workspace) -> Iterator[JQuants]:
    """A client with the workspace's key."""
    key, settings = workspace.secret(KEY_NAME), workspace.settings.sources.jquants
    if not key or not re.fullmatch(r"[!-~]+", key):
        fault = "has a space or a full-width character in it" if key else "is not set"
        raise InputError(f"{KEY_NAME} {fault}. {_MENDS['api key']}")
    pace = Pace(settings.requests_per_minute or _REQUESTS_PER_MINUTE[settings.plan])
    with httpx.Client(headers={"x-api-key": key}) as client:
        yield JQuants(Service("J-Quants", client, pace, workspace.redact), settings)
