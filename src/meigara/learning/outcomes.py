"""What became of each scored stock: its return, and that return less its peers'."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Literal

import numpy as np
import polars as pl

from meigara.market.exchange import Market
from meigara.market.history import MarketHistory, listed_on
from meigara.screening.definitions import exact_total
from meigara.screening.splits import with_bases


def forward_returns(
    scored: pl.DataFrame, bars: pl.DataFrame, market: Market, horizons: Iterable[int]
) -> pl.DataFrame:
    """`scored` with `return_<h>` = adjusted close(t+h) / adjusted open(t+1) − 1 for each horizon.

    `bars` has a row for every trading day of a stock, by code and date. No price is carried, so a
    return is null where either is absent or suspect, or where the stock's history starts afresh
    between them. An open is suspect when its own day's close is, as a multiple of it.
    """
    rows = _rows_of(scored, bars, market, "right")
    limits = market.settings.suspect
    is_believable = (pl.col("adj_close") / pl.col("adj_open")).is_between(limits.low, limits.high)
    entry = pl.when(is_believable).then("adj_open")
    returns = bars.select(_return(entry, horizon) for horizon in horizons)
    return scored.hstack(returns[rows])


def total_returns(
    scored: pl.DataFrame, bars: pl.DataFrame, history: MarketHistory, horizons: Sequence[int]
) -> pl.DataFrame:
    """`forward_returns` plus the dividends that went ex from t+2 to t+h, over the same open.

    One that goes ex on t+1 belongs to the seller. `has_dividends_<h>` is true if one was counted
    or every bar from t+1 to t+h says that there was none, and null where there is no return.
    """
    market, dividend = history.market, pl.col("dividend")
    returns = forward_returns(scored, bars, market, horizons)
    if not history.prices["dividend"].count():
        return returns.with_columns(
            pl.when(pl.col(f"return_{h}").is_not_null()).then(False).alias(f"has_dividends_{h}")
            for h in horizons
        )
    given = history.prices.select("code", "date", dividend).filter(dividend.ne_missing(0))
    given = given.with_columns(row=_rows_of(given, bars, market, "left")).drop_nulls("row")
    paid = with_bases(given.filter(dividend > 0), history.splits)
    paid_rows, unknown_rows = paid["row"].to_numpy(), given.filter(dividend.is_null())["row"]
    rows = _rows_of(scored, bars, market, "right")
    entry, first = bars["adj_open"].gather(rows), rows.fill_null(0).to_numpy()
    for h in horizons:
        since, until = paid_rows.searchsorted(first + 1), paid_rows.searchsorted(first + h)
        cash = exact_total(
            paid["dividend"] * paid["price_basis"], pl.Series(since), pl.Series(until)
        )
        is_known = np.equal(*unknown_rows.to_numpy().searchsorted([first, first + h]))
        gain = pl.col(f"return_{h}")
        returns = returns.with_columns(
            gain + pl.lit(cash) / entry,
            pl.when(gain.is_not_null())
            .then(pl.Series(is_known | (until > since)))
            .alias(f"has_dividends_{h}"),
        )
    return returns


def broken_at(bars: pl.DataFrame, closes: pl.DataFrame, market: Market) -> pl.DataFrame:
    """The bars with a new stretch from each `code, date` of `closes`, so no return spans it."""
    if closes.is_empty():
        return bars
    is_break = pl.row_index().is_in(_rows_of(closes, bars, market, "left").implode())
    return bars.with_columns(pl.col("stretch") + is_break.cum_sum())


def against_peers(returns: pl.DataFrame, abroad: pl.DataFrame, min_peers: int) -> pl.DataFrame:
    """`returns` (`date, sector, stock_return`) with a status, its peers' return and the excess.

    The peers' return is the median of the day's sector, the stock itself included; with fewer
    than `min_peers` returns there, of the market; with fewer there too, of the market together
    with `abroad`, the `date, stock_return` rows of the other markets.
    """
    own = pl.col("stock_return")
    day = pl.col("date").to_physical()
    sector = pl.col("sector").cast(pl.Categorical).to_physical().fill_null(2**31)
    keyed = returns.select("date", own, group=day.cast(pl.Int64) * 2**32 + sector)
    in_sector = pl.when(own.count() >= min_peers).then(own.median()).over("group")
    peers = keyed.select("date", own, peer_return=in_sector)
    lonely = peers.with_row_index("row").filter(own.is_not_null(), pl.col("peer_return").is_null())
    wider = lonely.join(_wider_peers(returns, lonely["date"], abroad, min_peers), "date")
    level = pl.repeat("sector", returns.height, eager=True).scatter(wider["row"], wider["level"])
    peer_return = peers["peer_return"].scatter(wider["row"], wider["median"])
    has_price = own.is_not_null()
    return returns.with_columns(
        peer_return=pl.when(has_price).then(peer_return),
        peer_level=pl.when(has_price).then(level),
        status=pl.when(has_price).then(pl.lit("ok")).otherwise(pl.lit("missing_price")),
        excess_return=own - peer_return,
    )


def mark_delisted(
    outcomes: pl.DataFrame,
    listings: pl.DataFrame,
    ends: Mapping[date, date],
    began: Mapping[str, date],
) -> pl.DataFrame:
    """Add `is_delisted`: the return is missing, and the stock was no longer listed at its end.

    That includes one whose code had gone to another company, which `began` on some day between.
    """
    missing = outcomes.with_row_index("row").filter(pl.col("stock_return").is_null())
    if missing.is_empty():
        return outcomes.with_columns(is_delisted=False)
    at_end = missing.with_columns(pl.col("date").replace_strict(ends))
    listed = listed_on(listings.join(missing, "code", how="semi"), list(ends.values()))
    gone = at_end.join(listed, ["date", "code"], how="anti")["row"]
    since = pl.col("code").replace_strict(began, default=None, return_dtype=pl.Date)
    replaced = missing.filter(since > pl.col("date"), since <= at_end["date"])["row"]
    gone = pl.concat([gone, replaced])
    return outcomes.with_columns(is_delisted=pl.row_index().is_in(gone.implode()))


def _rows_of(
    scored: pl.DataFrame, bars: pl.DataFrame, market: Market, side: Literal["left", "right"]
) -> pl.Series:
    """The place in `bars` of each `code, date` (left) or of its next day (right), with no join."""
    stocks = bars["code"].rle().struct.unnest()
    lengths = stocks["len"].cast(pl.Int64)
    starts = lengths.cum_sum() - lengths
    firsts = bars["date"].gather(starts)
    span = pl.concat([firsts, scored["date"].unique()]).sort()
    days = pl.Series(market.calendar.days(span[0], span[-1]), dtype=pl.Date)
    stock = scored["code"].cast(pl.Enum(stocks["value"]), strict=False).to_physical()
    next_day = days.search_sorted(scored["date"], side).cast(pl.Int64)
    offset = next_day - days.search_sorted(firsts).gather(stock)
    is_within = (offset >= 0) & (offset < lengths.gather(stock))
    return pl.select(pl.when(is_within).then(starts.gather(stock) + offset)).to_series()


def _return(entry: pl.Expr, horizon: int) -> pl.Expr:
    """The return from this row's open to the close `horizon` − 1 rows on."""
    ahead, stretch = 1 - horizon, pl.col("stretch")
    gain = pl.col("adj_close").shift(ahead) / entry - 1
    return pl.when(stretch.shift(ahead) == stretch).then(gain).alias(f"return_{horizon}")


def _wider_peers(
    returns: pl.DataFrame, days: pl.Series, abroad: pl.DataFrame, min_peers: int
) -> pl.DataFrame:
    """`date, median, level` of the market on each of `days`, or of all markets if it is thin."""
    own = pl.col("stock_return")
    here = returns.select(abroad.columns).filter(pl.col("date").is_in(days.unique().implode()))
    markets = here.group_by("date").agg(median=own.median(), is_thin=own.count() < min_peers)
    thin = markets.filter("is_thin")
    pooled = pl.concat([here, abroad]).filter(pl.col("date").is_in(thin["date"].implode()))
    return pl.concat(
        [
            markets.remove("is_thin").select("date", "median", level=pl.lit("market")),
            pooled.group_by("date").agg(median=own.median(), level=pl.lit("all")),
        ]
    )
