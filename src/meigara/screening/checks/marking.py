"""What findings do to a day's features."""

from datetime import date

import polars as pl

from meigara.market.calendar import TradingCalendar
from meigara.screening.checks.findings import IS_UNSOUND, as_findings
from meigara.screening.definitions import Window
from meigara.screening.metrics import METRICS

_STORED = ("kind", "item", "date", "period_end", "multiple")
# No company's market cap is further from its total assets than this, either way.
_SCALE = 2000
_HIGHEST_YIELD = 0.1


def marked(
    features: pl.DataFrame, findings: pl.DataFrame, calendar: TradingCalendar
) -> pl.DataFrame:
    """The features with their `doubts`, and without those that an unrecorded split falsifies."""
    days = features.select("code", "period_end", day="date").with_row_index("place")
    first = features["date"].min() or date.min
    holds = (pl.col("day") >= pl.col("since")) & (pl.col("day") < pl.col("until")).fill_null(True)
    current = findings.filter((pl.col("until") > first).fill_null(True))
    standing = current.join(days, "code", suffix="_reported").filter(holds)
    standing = _with_splits_in_prices(standing, features)
    features = _without_falsified(features, standing.filter(kind="unrecorded_split"), calendar)
    features = _without_valuations(features, standing.filter(kind="split_in_prices")["place"])

    own = of_features(features).join(standing.filter(IS_UNSOUND), "place", "anti")
    doubts = (
        pl.concat([standing, own], how="diagonal")
        .sort("place", ~IS_UNSOUND, "since", "kind", "item", "row")
        .unique(["place", "kind", "item", "date"], keep="last", maintain_order=True)
        .group_by("place")
        .agg(doubts=pl.struct(_STORED).struct.json_encode())
        .with_columns(doubts="[" + pl.col("doubts").list.join(",") + "]")
    )
    column = pl.Series("doubts", dtype=pl.String).clear(features.height)
    return features.with_columns(column.scatter(doubts["place"], doubts["doubts"]))


def of_features(features: pl.DataFrame) -> pl.DataFrame:
    """The findings that a day's row shows by itself, each with its `place` among the rows."""
    rows = features.select(
        "code",
        "period_end",
        place=pl.row_index(),
        multiple=pl.col("market_cap") / pl.when(pl.col("total_assets") > 0).then("total_assets"),
        lacks_year=pl.col("period_end").is_not_null() & pl.col("net_income_ttm").is_null(),
    )
    parts = {
        "missing_quarters": rows.filter("lacks_year").drop("multiple"),
        "odd_scale": rows.filter(~pl.col("multiple").is_between(1 / _SCALE, _SCALE)),
    }
    return pl.concat(
        as_findings(part.with_columns(kind=pl.lit(kind))).with_columns(part["place"])
        for kind, part in parts.items()
    )


def _with_splits_in_prices(standing: pl.DataFrame, features: pl.DataFrame) -> pl.DataFrame:
    """A `dividend_drop` may be a split that the prices have and the statements lack.

    The old dividend then yields too much to believe, and yet profit per share covers it.
    """
    paid, earned = features.select("dividend_yield", "earnings_yield")[standing["place"]]
    is_split = (pl.col("kind") == "dividend_drop") & (paid > _HIGHEST_YIELD) & (earned > paid)
    return standing.with_columns(
        kind=pl.when(is_split).then(pl.lit("split_in_prices")).otherwise("kind")
    )


def _without_valuations(features: pl.DataFrame, places: pl.Series) -> pl.DataFrame:
    if places.is_empty():
        return features
    return features.with_columns(
        pl.when(~pl.row_index().is_in(places.implode())).then(name)
        for name, metric in METRICS.items()
        if metric.uses_price and not isinstance(metric.expression, Window)
    )


def _without_falsified(
    features: pl.DataFrame, splits: pl.DataFrame, calendar: TradingCalendar
) -> pl.DataFrame:
    """Null the windows that span a split, and the valuations until a later period is reported."""
    if splits.is_empty():
        return features
    day, masked = pl.col("day"), []
    for name, metric in METRICS.items():
        if not metric.uses_price or name == "traded_value_20":
            continue
        is_false = (pl.col("period_end_reported") < pl.col("date")).fill_null(True)
        if isinstance(window := metric.expression, Window):
            ends = {each: calendar.shift(each, window.days) for each in splits["date"].unique()}
            is_false = day < pl.col("date").replace_strict(ends)
        places = splits.filter(is_false)["place"]
        masked.append(pl.when(~pl.row_index().is_in(places.implode())).then(name))
    return features.with_columns(masked)
