"""A range of days from the vendor's monthly files, where the plan has them.

The files only save requests. Any day that they lack, or cannot give, is asked of the API.
"""

import re
from dataclasses import dataclass, field
from datetime import date

import polars as pl

from meigara.errors import SourceError
from meigara.sources.job import SyncJob
from meigara.sources.jquants.client import Endpoint, JQuants, NotInPlanError
from meigara.sources.service import ThrottledError
from meigara.storage.runs import Note

FEWEST_DAYS = 14
_MOST_FAILURES = 3
# The current month's files are daily ones, which save no request.
_MONTHLY = re.compile(r"_(\d{4})(\d\d)\.csv\.gz$")
_ByDay = dict[str, pl.DataFrame]


@dataclass
class DayReader:
    """Any day's rows, from the files for days between `first` and `last` if those are many.

    Ask for a month's days together: one month of each endpoint is held at a time.
    """

    job: SyncJob
    api: JQuants
    first: date
    last: date
    _keys: dict[Endpoint, dict[str, str]] = field(default_factory=dict)
    _held: dict[Endpoint, tuple[str, _ByDay]] = field(default_factory=dict)
    _failures: int = 0
    _is_offered: bool = True

    def rows(self, endpoint: Endpoint, day: date) -> pl.DataFrame:
        is_worth_it = self.first <= day and (self.last - self.first).days >= FEWEST_DAYS
        month = self._month(endpoint, f"{day:%Y-%m}") if is_worth_it else {}
        if day.isoformat() in month:
            return month[day.isoformat()]
        if month and not endpoint.has_every_day:
            return pl.DataFrame()
        return self.api.day(endpoint, day)

    def _month(self, endpoint: Endpoint, month: str) -> _ByDay:
        if endpoint not in self._held or self._held[endpoint][0] != month:
            self._held[endpoint] = month, self._tried(endpoint, month)
        return self._held[endpoint][1]

    def _tried(self, endpoint: Endpoint, month: str) -> _ByDay:
        is_over = month < f"{self.job.today:%Y-%m}"
        if not (is_over and self._is_offered and self._failures < _MOST_FAILURES):
            return {}
        try:
            return self._downloaded(endpoint, month)
        except NotInPlanError:
            self._is_offered = False
        except ThrottledError:
            raise
        except SourceError as error:
            if not self._failures:
                self.job.notes.append(Note.of("bulk_failed", {}, "info").quoting(str(error)))
            self._failures += 1
        return {}

    def _downloaded(self, endpoint: Endpoint, month: str) -> _ByDay:
        if endpoint not in self._keys:
            found = filter(None, map(_MONTHLY.search, self.api.bulk_keys(endpoint)))
            self._keys[endpoint] = {f"{key[1]}-{key[2]}": key.string for key in found}
        if month not in self._keys[endpoint]:
            return {}
        rows = self.api.bulk_file(endpoint, self._keys[endpoint][month])
        rows = rows.filter(pl.col(endpoint.dated_by).str.starts_with(month))
        days = rows.partition_by(endpoint.dated_by, as_dict=True)
        return {day: of_day for (day,), of_day in days.items()}
