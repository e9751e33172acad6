"""What was known about a market up to one day: the only input of the calculations."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl

from meigara.market.exchange import Market
from meigara.market.names import normalise_name

STATEMENT_YEARS = 6


@dataclass(frozen=True)
class MarketHistory:
    """A market's data, with nothing dated after `last`.

    Attributes
    ----------
    first, last
        The range of `prices`. `statements` begin at least `STATEMENT_YEARS` before it, and the
        other frames reach back as far as the store does.
    listings
        Every version of every listing.
    prices
        Bars as traded, sorted by code and date.
    splits
        `code, date, split_ratio, price_factor` of the days where either is not 1. No nulls.
    statements
        Sorted by code, then in the order in which they apply.
    confirmed
        `code, date` of suspect closes that the user has accepted.
    unknown_basis
        `code, adjusted_on, until`: before `until`, the stock's bars with that `adjusted_on` and its
        share counts may be on different share bases.
    """

    market: Market
    first: date
    last: date
    listings: pl.DataFrame
    prices: pl.DataFrame
    splits: pl.DataFrame
    statements: pl.DataFrame
    confirmed: pl.DataFrame
    unknown_basis: pl.DataFrame


def by_code(rows: pl.DataFrame) -> pl.DataFrame:
    """A stable sort by code. It sorts runs of one code, and stored rows come in long runs."""
    end = pl.col("end")
    runs = rows["code"].rle().struct.unnest().with_columns(end=pl.col("len").cum_sum())
    order = runs.sort("value", maintain_order=True).select(
        pl.int_ranges(end - pl.col("len"), end, dtype=pl.get_index_type()).explode()
    )
    # A column at a time, so that the rows are never in memory a third time.
    return pl.DataFrame([column.rechunk().gather(order.to_series()) for column in rows])


def listed_on(listings: pl.DataFrame, days: Sequence[date]) -> pl.DataFrame:
    """The universe of each day: `date, code, name, name_en, sector`, by code and date.

    A listing holds from its `valid_from` (or always) until the code's next one. A stock is listed
    from `listed_on` up to the day before `delisted_on`.
    """
    starts = pl.col("valid_from").fill_null(date.min)
    return (
        listings.lazy()
        .sort("code", starts)
        .select(
            "code",
            "name",
            "name_en",
            "sector",
            start=pl.max_horizontal(starts, "listed_on"),
            end=pl.min_horizontal(starts.shift(-1).over("code"), "delisted_on", date.max),
        )
        .filter(pl.col("start") <= max(days), pl.col("end") > min(days))
        .join(
            pl.LazyFrame({"date": sorted(days)}, schema={"date": pl.Date}),
            how="cross",
            maintain_order="left_right",
        )
        .filter(pl.col("date").is_between("start", "end", closed="left"))
        .select("date", "code", "name", "name_en", "sector")
        .collect()
    )


def new_listings(listings: pl.DataFrame) -> pl.DataFrame:
    """`code, since, known_on, follows_another` wherever a code may have changed companies.

    A listing `follows_another` if it comes after a delisting, under another name or with a later
    `listed_on`. A stock that returns under its own name, or is only renamed, is the same company.
    Any other `listed_on` is given too: it is a change of company if the code traded before it.
    """
    valid_from, listed = pl.col("valid_from"), pl.col("listed_on")
    ended = pl.col("delisted_on").shift().over("code")
    versions = listings.sort("code", valid_from.fill_null(date.min)).with_columns(
        ended=ended, former=pl.col("name").shift().over("code")
    )
    is_dated = listed >= pl.col("ended")
    returns = versions.filter(
        pl.col("ended") <= pl.max_horizontal(valid_from, listed),
        pl.col("delisted_on").ne_missing(pl.col("ended")),
    )
    is_renamed = pl.Series(
        [
            normalise_name(name or "") != normalise_name(former or "")
            for name, former in returns.select("name", "former").iter_rows()
        ],
        dtype=pl.Boolean,
    )
    followers = returns.filter(is_dated.fill_null(False) | is_renamed).select(
        "code",
        valid_from,
        since=pl.when(is_dated).then(listed).otherwise(valid_from),
        follows_another=True,
    )
    dated = versions.drop_nulls("listed_on").select(
        "code", valid_from, since=listed, follows_another=False
    )
    return (
        pl.concat([followers, dated])
        .group_by("code", "since")
        .agg(
            known_on=pl.max_horizontal(valid_from, "since").min(),
            follows_another=pl.col("follows_another").any(),
        )
        .sort("code", "since")
    )
