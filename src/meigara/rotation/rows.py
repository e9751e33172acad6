"""The rows that the rotation works with from one day to the next.

Each day's tiers decide the next day's selection, so a replay cannot take many days at once here.
For one day, plain rows by code are several times as quick as a dozen small table queries.
"""

from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple


class Scores(NamedTuple):
    """A day's quant figures, each by code. `passing` are the stocks that pass the filters."""

    quant_score: dict[str, float]
    percentile: dict[str, float | None]
    value_score: dict[str, float]
    momentum_score: dict[str, float]
    passing: set[str]


class Evaluated(NamedTuple):
    """A stock's newest evaluation. `percentile_then` is the stock's on the day of it."""

    code: str
    last_evaluated_on: date
    expires_on: date
    business_score: float
    percentile_then: float | None = None
    is_first_pass: bool = False
    baseline_score: float | None = None
    backend: str = ""
    model: str | None = None
    prompt_version: str = ""


class Event(NamedTuple):
    """A row of `events`."""

    date: date
    code: str
    kind: str
    change: float | None = None
    origin: str | None = None


class Attempt(NamedTuple):
    """A night on which a stock was chosen, and is `submitted` or has `failed`."""

    code: str
    date: date
    status: str
    cause: str | None = None


class Waiting(NamedTuple):
    """A row of `queue`."""

    code: str
    line: str
    place: int | None
    detail: str | None
    waiting_since: date | None
    held: str | None
    held_until: date | None


class Chosen(NamedTuple):
    """A stock that is to be evaluated, with the line that it came from."""

    code: str
    reason: str
    detail: str | None


class Placed(NamedTuple):
    """A row of `tiers`."""

    code: str
    total: float
    rank: int | None
    tier: int | None
    candidate_tier: int | None
    candidate_days: int
    last_evaluated_on: date
    next_due_on: date
    business_score: float
    value_score: float
    momentum_score: float


def by_column(rows: Sequence[Evaluated | Event | Waiting | Placed]) -> dict[str, Sequence[Any]]:
    """The values of rows of one kind, by the name of their column."""
    return dict(zip(rows[0]._fields, zip(*rows, strict=True), strict=True)) if rows else {}
