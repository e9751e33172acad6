"""The per-stock tables that a night adds a day to.

Steps stage their rows in memory, where later steps read them back. `publish` then writes them all
in the transaction that completes the day.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import partial
from typing import Any

import polars as pl

from meigara.market.tables import DailyTable
from meigara.storage.parquet import ParquetFiles, Partition

_EPOCH = date(1970, 1, 1).toordinal()


class DailyTables:
    """Staged and stored days of every daily table."""

    def __init__(self, files: ParquetFiles) -> None:
        self._files = files
        self._staged: dict[Partition, dict[date, pl.DataFrame]] = defaultdict(dict)

    def stage(
        self,
        table: DailyTable,
        market: str,
        days: Iterable[date],
        rows: pl.DataFrame,
        part: str | int = "",
    ) -> None:
        """Let `rows` be all that the table holds for `days`. A day without rows is emptied."""
        if table.parted_by:
            rows = rows.with_columns(pl.lit(part).alias(table.parted_by))
        given, wanted = rows.schema, table.schema
        if others := {name: kind for name, kind in wanted.items() if given.get(name) != kind}:
            rows = rows.with_columns(pl.col(name).cast(kind) for name, kind in others.items())
        rows = rows[[*wanted, *(name for name in given if name not in wanted)]]
        by_day = rows.partition_by("date", as_dict=True)
        for day in days:
            self._staged[Partition(table.name, market, str(part))][day] = by_day.get(
                (day,), rows[:0]
            )

    def stage_day(
        self,
        table: DailyTable,
        market: str,
        day: date,
        columns: Mapping[str, Sequence[Any]],
        part: str = "",
    ) -> None:
        """As `stage`, for one day of plain values by column. With no columns it has no rows."""
        height = max(map(len, columns.values()), default=0)
        same = {"date": day, table.parted_by: part}
        self._staged[Partition(table.name, market, part)][day] = pl.DataFrame(
            [
                _column(name, kind, [same[name]]).new_from_index(0, height)
                if name in same
                else _column(name, kind, columns[name] if height else ())
                for name, kind in table.schema.items()
            ]
        )

    def read(
        self,
        table: DailyTable,
        market: str,
        first: date,
        last: date | None = None,
        *,
        part: str | int = "",
        columns: Sequence[str] = (),
        codes: Sequence[str] | None = None,
    ) -> pl.DataFrame:
        """Rows of the days from `first` to `last` (or of `first` alone), by date."""
        partition, last = Partition(table.name, market, str(part)), last or first
        if first == last and (rows_of_day := self._staged[partition].get(first)) is not None:
            found = rows_of_day[list(columns)] if columns else rows_of_day.clone()
            return found if codes is None else found.filter(rows_of_day["code"].is_in(list(codes)))
        staged = {
            day: rows for day, rows in self._staged[partition].items() if first <= day <= last
        }
        files = self._files.listed(partition, first, last)
        if not files and not staged:
            return pl.DataFrame(schema=table.schema)[list(columns or table.schema)]
        pieces = [staged[day].lazy() for day in sorted(staged)]
        if files:
            day = pl.col("date")
            stored = self._files.scan(files, table.schema).drop("market")
            pieces.insert(0, stored.filter(day.is_between(first, last), ~day.is_in(_dates(staged))))
        rows = pl.concat(pieces, how="diagonal")
        if codes is not None:
            rows = rows.filter(pl.col("code").is_in(list(codes)))
        if files and staged:
            rows = rows.sort("date", maintain_order=True)
        return (rows.select(columns) if columns else rows).collect(engine="in-memory")

    def latest_day(
        self, table: DailyTable, market: str, until: date = date.max, part: str | int = ""
    ) -> date | None:
        """The latest day up to `until` that has rows."""
        partition = Partition(table.name, market, str(part))
        staged = self._staged[partition]
        if until in staged and staged[until].height:
            return until
        found = [day for day, rows in staged.items() if day <= until and rows.height]
        for file in reversed(self._files.listed(partition, max(found, default=date.min), until)):
            days = self._files.scan([file], table.schema).select("date").unique().collect()["date"]
            if stored := [day for day in days if day <= until and day not in staged]:
                return max(found + stored)
        return max(found, default=None)

    def publish(self) -> None:
        """Write what is staged. Call it inside the transaction that completes the days."""
        for partition, staged in self._staged.items():
            self._files.rewrite(
                partition, "date", list(staged), partial(_merge, partition.market, staged)
            )
        self.discard()

    def discard(self) -> None:
        """Forget what is staged."""
        self._staged.clear()


def _merge(
    market: str, staged: dict[date, pl.DataFrame], stored: pl.DataFrame, first: date, last: date
) -> pl.DataFrame:
    new = pl.concat([rows for day, rows in staged.items() if first <= day <= last], how="diagonal")
    new = new.with_columns(market=pl.lit(market)).select("market", pl.exclude("market"))
    if stored.height:
        kept = stored.filter(~pl.col("date").is_in(_dates(staged)))
        new = pl.concat([new, kept], how="diagonal") if kept.height else new
    return new.sort("date", maintain_order=True)


def _column(name: str, kind: pl.DataType, values: Sequence[Any]) -> pl.Series:
    if kind == pl.Date:  # polars takes numbers ten times as fast as dates
        numbers = {day: day and day.toordinal() - _EPOCH for day in {*values}}
        return pl.Series(name, list(map(numbers.get, values)), pl.Int32).cast(kind)
    return pl.Series(name, values, kind)


def _dates(days: Iterable[date]) -> pl.Expr:
    return pl.lit(list(days), dtype=pl.List(pl.Date))
