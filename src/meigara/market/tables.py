"""The tables that the sources yield."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from meigara.market.fields import FIELDS, LISTING_FIELDS, PRICE_FIELDS, STATEMENT_FIELDS, Field


@dataclass(frozen=True, eq=False)
class SourceTable:
    """A table of the import format. A new row replaces the stored one with the same `key`."""

    name: str
    fields: tuple[Field, ...]
    required: tuple[str, ...]
    key: tuple[str, ...]
    dated_by: str | None

    @cached_property
    def schema(self) -> pl.Schema:
        return pl.Schema({field.name: field.dtype for field in self.fields})

    @property
    def subject(self) -> str:
        """The column that says what a row is about: a stock's `code`, or an `index`."""
        return self.key[0]

    def names(self, *kinds: str) -> tuple[str, ...]:
        """The names of its fields of these kinds."""
        return tuple(field.name for field in self.fields if field.kind in kinds)

    @property
    def optional(self) -> list[str]:
        """The columns that a file may lack. Bars without `adjusted_on` are thereby as traded."""
        return [name for name in self.schema if name not in (*self.required, "adjusted_on")]

    def conform(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Exactly this table's columns and types, absent columns being null."""
        present = rows.columns
        if present == self.schema.names() and rows.dtypes == self.schema.dtypes():
            return rows.clone()
        return rows.select(
            pl.col(name).cast(dtype)
            if name in present
            else pl.repeat(None, pl.len()).cast(dtype).alias(name)
            for name, dtype in self.schema.items()
        )

    def empty(self) -> pl.DataFrame:
        return pl.DataFrame(schema=self.schema)

    def among(self, rows: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
        """The rows whose key one of `others` has."""
        return rows.join(others, self.key, "semi", nulls_equal=True, maintain_order="left")

    def without(self, rows: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
        """The rows whose key none of `others` has."""
        return rows.join(others, self.key, "anti", nulls_equal=True, maintain_order="left")

    def in_order(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows by subject and date, and otherwise as given."""
        return rows.sort(self.subject, self.dated_by or "valid_from", maintain_order=True)


@dataclass(frozen=True, eq=False)
class DailyTable:
    """A table whose days are written whole, and which `sql` shows as a view.

    `schema` starts with `date` and leaves out `market`. Rows may bring further columns. A table
    `parted_by` a column (a track, say) keeps each value's days apart from the others'.
    """

    name: str
    schema: pl.Schema
    parted_by: str | None = None


LISTINGS = SourceTable(
    name="listings",
    fields=LISTING_FIELDS,
    required=("code", "name", "sector"),
    key=("code", "valid_from"),
    dated_by=None,
)

PRICES = SourceTable(
    name="prices",
    fields=PRICE_FIELDS,
    required=("code", "date", "open", "high", "low", "close", "volume"),
    key=("code", "date"),
    dated_by="date",
)

STATEMENTS = SourceTable(
    name="statements",
    fields=STATEMENT_FIELDS,
    required=("code", "disclosed_on", "period_start", "period_end"),
    key=(
        "code",
        "disclosed_on",
        "period_start",
        "period_end",
        "forecast_year_end",
        "disclosure_id",
    ),
    dated_by="disclosed_on",
)

# The levels of stock indexes, without dividends, and of exchange rates.
INDEXES = SourceTable(
    name="indexes",
    fields=(
        Field("index", "Index", "指数", "text"),
        FIELDS["date"],
        FIELDS["close"],
        FIELDS["open"],
    ),
    required=("index", "date", "close"),
    key=("index", "date"),
    dated_by="date",
)
USDJPY = "USDJPY"  # yen to the dollar

# What companies have said is coming: an `event` is `results`, or the ex-date of a `dividend`. A
# later row of the same `period` supersedes it. `due_on` is null when undecided or called off.
ANNOUNCEMENTS = SourceTable(
    name="announcements",
    fields=(
        FIELDS["code"],
        Field("announced_on", "Announced on", "公表日", "date"),
        Field("event", "Event", "種類", "text"),
        Field("period", "Period", "対象期", "text"),
        Field("due_on", "Due on", "予定日", "date"),
        FIELDS["dividend"],
    ),
    required=("code", "announced_on", "event", "period"),
    key=("code", "announced_on", "event", "period"),
    dated_by="announced_on",
)

FLOW_ITEMS = STATEMENTS.names("flow")
BALANCE_ITEMS = STATEMENTS.names("balance")
FORECAST_ITEMS = STATEMENTS.names("forecast")

SOURCE_TABLES = {
    table.name: table for table in (LISTINGS, PRICES, STATEMENTS, INDEXES, ANNOUNCEMENTS)
}
