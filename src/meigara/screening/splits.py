"""Share bases: what splits do to prices, share counts and dividends.

Everything is put on the basis that a stock had before its first stored split, the *original*
basis. Unlike today's basis, no later split changes it.
"""

from datetime import date

import polars as pl

from meigara.market.fields import FIELDS
from meigara.market.fiscal import SETTLEMENT
from meigara.market.tables import FORECAST_ITEMS
from meigara.screening.statements import IS_FULL_YEAR, ITEM_LIFE

PER_SHARE_FORECASTS = [name for name in FORECAST_ITEMS if FIELDS[name].unit == "per_share"]
_FORECAST_DIVIDEND = "forecast_dividend_per_share"


def with_bases(rows: pl.DataFrame, splits: pl.DataFrame) -> pl.DataFrame:
    """Add `share_basis` and `price_basis`: what one original share had become by a row's `date`.

    A price factor counts in `price_basis` alone. `splits` is sorted by code and date.
    """
    return rows.hstack(_bases_on(rows.select("code", "date"), bases(splits)))


def on_original_basis(statements: pl.DataFrame, splits: pl.DataFrame) -> pl.DataFrame:
    """Add `original_shares` and `original_dividend`, the latter for full years only.

    A figure is in doubt when a split fell in a span over which issuers differ: for a share count
    from a week before the period's end to the disclosure, for a dividend from the period's start.
    It is then read on the basis that brings it nearest to the last figure that was in no doubt,
    if that came in the last 400 days.

    `dividend_total` over the share count replaces a dividend that is in doubt or missing. With
    nothing to go by, a dividend is taken to predate the splits from that last week on, and a share
    count is unknown if a split followed the period's end.

    A forecast per share is converted in place, from the basis of the day of its disclosure, or of
    its year's last week if that is earlier. `forecast_basis` is that basis, where a dividend is.
    """
    steps = bases(splits.filter(pl.col("split_ratio") != 1))
    end, disclosed = pl.col("period_end"), pl.col("disclosed_on")
    rows = statements.with_row_index("row").with_columns(stock=pl.col("code").rle_id())
    forecast_day = pl.min_horizontal(disclosed, pl.col("forecast_year_end") - SETTLEMENT)
    at_start, near_end, at_end, at_disclosure, at_forecast = (
        _bases_on(rows.select("code", date=day), steps)["share_basis"]
        for day in (pl.col("period_start"), end - SETTLEMENT, end, disclosed, forecast_day)
    )
    count = pl.when(pl.col("shares_outstanding") > 0).then("shares_outstanding")
    shares = _settled(
        rows.with_columns(
            figure=count,
            certain=pl.when(near_end == at_disclosure).then(count / at_disclosure),
            presumed=pl.when(at_end == at_disclosure).then(count / at_disclosure),
            earliest=near_end,
            doubt_from=end - SETTLEMENT,
        ),
        steps,
        pl.col("figure") / pl.col("share_basis"),
    )
    rows = rows.with_columns(original_shares=shares)
    dividend = pl.when(IS_FULL_YEAR).then("dividend_per_share")
    paid = pl.when(IS_FULL_YEAR).then(pl.col("dividend_total").abs())
    dividends = _settled(
        rows.with_columns(
            figure=dividend,
            certain=pl.coalesce(
                pl.when(at_start == at_disclosure).then(dividend * at_disclosure),
                paid / _latest(pl.col("original_shares")),
            ),
            presumed=dividend * near_end,
            earliest=at_start,
            doubt_from="period_start",
        ),
        steps,
        pl.col("figure") * pl.col("share_basis"),
    )
    return rows.with_columns(
        pl.col(PER_SHARE_FORECASTS) * at_forecast,
        forecast_basis=pl.when(pl.col(_FORECAST_DIVIDEND).is_not_null()).then(at_forecast),
        original_dividend=dividends,
    ).drop("row", "stock")


def forecast_dividend() -> pl.Expr:
    """The forecast dividend per original share, on a day that has `share_basis`.

    A company that has announced a split may forecast on the basis after it. Once the split has
    come, the reading nearest to the last full year's dividend is taken.
    """
    as_then, last = pl.col(_FORECAST_DIVIDEND), pl.col("original_dividend")
    as_now = as_then * (pl.col("share_basis") / pl.col("forecast_basis"))
    is_nearer = (as_now / last).log().abs() < (as_then / last).log().abs()
    return pl.when(last > 0, is_nearer).then(as_now).otherwise(as_then).alias(_FORECAST_DIVIDEND)


def bases(splits: pl.DataFrame) -> pl.DataFrame:
    """`code, split_on, share_basis, price_basis`: the bases that hold from each split on."""
    ratio = pl.col("split_ratio")
    return splits.select(
        "code",
        split_on="date",
        share_basis=ratio.cum_prod().over("code"),
        price_basis=(ratio * pl.col("price_factor")).cum_prod().over("code"),
    )


def _bases_on(days: pl.DataFrame, steps: pl.DataFrame) -> pl.DataFrame:
    """Both bases on each `code, date`. Only the few stocks that ever split are looked up."""
    found = (
        days.with_row_index("row")
        .filter(pl.col("code").is_in(steps["code"].implode()))
        .join(steps.with_columns(until=pl.col("split_on").shift(-1).over("code")), "code")
        .filter(pl.col("date").is_between("split_on", pl.col("until").fill_null(date.max), "left"))
    )
    return pl.DataFrame(
        [
            pl.ones(days.height, eager=True).alias(name).scatter(found["row"], found[name])
            for name in ("share_basis", "price_basis")
        ]
    )


def _latest(figure: pl.Expr) -> pl.Expr:
    """The company's last positive `figure` up to each row, while it is recent."""
    stock, disclosed = pl.col("stock"), pl.col("disclosed_on")
    row = pl.when(figure > 0).then(pl.row_index()).forward_fill()
    is_recent = disclosed.gather(row) >= disclosed - ITEM_LIFE
    return pl.when(stock.gather(row) == stock, is_recent).then(figure.gather(row))


def _settled(rows: pl.DataFrame, steps: pl.DataFrame, reading: pl.Expr) -> pl.Series:
    """`certain`, else the `reading` of `figure` nearest to the last certain, else `presumed`."""
    certain = pl.col("certain")
    doubtful = (
        rows.filter(pl.col("code").is_in(steps["code"].implode()))
        .with_columns(anchor=_latest(certain))
        .filter(certain.is_null(), pl.col("figure") > 0, pl.col("anchor").is_not_null())
    )
    after_each_split = doubtful.join(steps, "code").filter(
        pl.col("split_on").is_between("doubt_from", "disclosed_on", closed="right")
    )
    readings = pl.concat(
        candidates.select("row", "anchor", nearest=reading)
        for candidates in (doubtful.with_columns(share_basis="earliest"), after_each_split)
    )
    distance = (pl.col("nearest") / pl.col("anchor")).log().abs()
    nearest = readings.sort(distance, "nearest").unique("row", keep="first")
    settled = rows.select(pl.coalesce("certain", "presumed")).to_series()
    return settled.scatter(nearest["row"], nearest["nearest"])
