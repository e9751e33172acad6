"""Read model: whom a night chose for an evaluation, and who still waits once it is over."""

import math
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import polars as pl

from meigara.evaluation.standing import evaluated_codes
from meigara.market.exchange import Market
from meigara.rotation import selections
from meigara.rotation.tables import QUEUE
from meigara.settings.evaluator import Track
from meigara.storage.store import Store

_PACE_OF_DAYS = 10


class Choice(NamedTuple):
    """A stock that was chosen for review: why, and what came of it."""

    code: str
    reason: str
    detail: str | None
    status: str
    cause: str | None
    message: str | None

    @property
    def is_failure(self) -> bool:
        return self.status == "failed"

    @property
    def is_setback(self) -> bool:
        return self.status in ("failed", "left_out")


@dataclass(frozen=True)
class Coverage:
    """When the stocks that wait for a first evaluation will all have had one.

    `pace` is the mean number that recent nights evaluated for discovery. `on` is the night on
    which that pace would end the line, and None if there is no such night.
    """

    waiting: int
    pace: float
    on: date | None


def coverage(store: Store, market: Market, track: Track, day: date) -> Coverage:
    """After the night of `day`, at the pace of the nights in the ten trading days to it."""
    line = still_waiting(store, market.id, track, day).filter(line="discovery")
    waiting, calendar = line["place"].count(), market.calendar
    days = calendar.days(calendar.shift(day, 1 - _PACE_OF_DAYS), day)
    nights = [x for each in days if (x := selections.of_day(store, market.id, track, each)).height]
    found = sum(night.filter(reason="discovery", status="evaluated").height for night in nights)
    pace = found / len(nights) if nights else 0
    on = calendar.shift(day, math.ceil(waiting / pace)) if waiting and pace else None
    return Coverage(waiting, pace, on)


def still_waiting(store: Store, market: str, track: Track, day: date) -> pl.DataFrame:
    """The day's queue less the stocks that the night evaluated, with those behind moved up.

    `length` is that of a row's line. A stock that is held back has no `place`, and is not counted.
    """
    queue = store.daily.read(QUEUE, market, day, part=track)
    done = list(evaluated_codes(store, market, track, day))
    place = pl.col("place")
    return queue.filter(~pl.col("code").is_in(done)).with_columns(
        place=place.rank("ordinal").over("line"), length=place.count().over("line")
    )
