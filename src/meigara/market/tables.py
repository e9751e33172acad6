"""The three tables that every source yields."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True, eq=False)
class SourceTable:
    """A table of the import format. A new row replaces the stored one with the same `key`."""

    name: str
    schema: pl.Schema
    required: tuple[str, ...]
    key: tuple[str, ...]
    dated_by: str | None

    @property
    def optional(self) -> list[str]:
        """The columns that a file may lack. Bars without `adjusted_on` are thereby as traded."""
        return [name for name in self.schema if name not in (*self.required, "adjusted_on")]

    def conform(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Exactly this table's columns and types, absent columns being null."""
        return rows.select(
            (pl.col(name) if name in rows.columns else pl.repeat(None, pl.len()))
            .cast(dtype)
            .alias(name)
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
        """The rows by code and date, and otherwise as given."""
        return rows.sort("code", self.dated_by or "valid_from", maintain_order=True)


@dataclass(frozen=True, eq=False)
class DailyTable:
    """A table whose days are written whole, and which `sql` shows as a view.

    `schema` starts with `date` and leaves out `market`. Rows may bring further columns. A table
    `parted_by` a column (a track, say) keeps each value's days apart from the others'.
    """

    name: str
    schema: pl.Schema
    parted_by: str | None = None


FLOW_ITEMS = ("sales", "operating_profit", "net_income", "operating_cash_flow")
BALANCE_ITEMS = ("total_assets", "equity", "shares_outstanding")
FORECAST_ITEMS = ("forecast_sales", "forecast_operating_profit", "forecast_net_income")

LISTINGS = SourceTable(
    name="listings",
    schema=pl.Schema(
        dict.fromkeys(("code", "name", "sector"), pl.String())
        | dict.fromkeys(("listed_on", "delisted_on", "valid_from"), pl.Date())
        | {"name_en": pl.String()}
    ),
    required=("code", "name", "sector"),
    key=("code", "valid_from"),
    dated_by=None,
)

# `split_ratio` is 1 on a day known to have no split, and null where the source does not say.
# `price_factor` adjusts earlier prices as a split does but leaves share counts alone, as a
# rights issue needs; it is on the same scale as `split_ratio`.
PRICES = SourceTable(
    name="prices",
    schema=pl.Schema(
        {"code": pl.String(), "date": pl.Date()}
        | dict.fromkeys(("open", "high", "low", "close", "volume"), pl.Float64())
        | dict.fromkeys(("traded_value", "split_ratio", "price_factor"), pl.Float64())
        | {"adjusted_on": pl.Date()}
    ),
    required=("code", "date", "open", "high", "low", "close", "volume"),
    key=("code", "date"),
    dated_by="date",
)

# `dividend_total` is the money paid for the period. Unlike a dividend per share it has no share
# basis, so it settles which basis an issuer used around a split.
STATEMENTS = SourceTable(
    name="statements",
    schema=pl.Schema(
        {"code": pl.String()}
        | dict.fromkeys(("disclosed_on", "period_start", "period_end"), pl.Date())
        | {"disclosure_id": pl.String()}
        | dict.fromkeys((*FLOW_ITEMS, *BALANCE_ITEMS), pl.Float64())
        | dict.fromkeys(("dividend_per_share", "dividend_total"), pl.Float64())
        | {"forecast_year_end": pl.Date()}
        | dict.fromkeys(FORECAST_ITEMS, pl.Float64())
    ),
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

SOURCE_TABLES = {table.name: table for table in (LISTINGS, PRICES, STATEMENTS)}
