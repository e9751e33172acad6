"""What became of each scored stock: its return, and that return less its peers'."""

from collections.abc import Iterable, Mapping
from datetime import date

import polars as pl

from meigara.market.exchange import Market
from meigara.market.history import listed_on


def forward_returns(
    scored: pl.DataFrame, bars: pl.DataFrame, market: Market, horizons: Iterable[int]
) -> pl.DataFrame:
    """`scored` with `return_<h>` = adjusted close(t+h) / adjusted open(t+1) − 1 for each horizon.

    `bars` has a row for every trading day of a stock, by code and date. No price is carried, so a
    return is null where either is absent or suspect, or where the stock's history starts afresh
    between them. An open is suspect when its own day's close is, as a multiple of it.
    """
    scored_days = scored["date"].unique()
    next_days = pl.Series([market.calendar.shift(day, 1) for day in scored_days], dtype=pl.Date)
    limits = market.settings.suspect
    is_believable = (pl.col("adj_close") / pl.col("adj_open")).is_between(limits.low, limits.high)
    entry = pl.when(is_believable).then("adj_open")
    returns = (
        bars.lazy()
        .filter(pl.col("date") >= next_days.min())
        .select("code", "date", *(_return(entry, horizon) for horizon in horizons))
        .filter(pl.col("date").is_in(next_days.implode()))
        .with_columns(pl.col("date").replace_strict(next_days, scored_days))
    )
    joined = scored.lazy().join(returns, ["date", "code"], how="left", maintain_order="left")
    return joined.collect(engine="in-memory")


def against_peers(returns: pl.DataFrame, abroad: pl.DataFrame, min_peers: int) -> pl.DataFrame:
    """`returns` (`date, sector, stock_return`) with a status, its peers' return and the excess.

    The peers' return is the median of the day's sector, the stock itself included; with fewer
    than `min_peers` returns there, of the market; with fewer there too, of the market together
    with `abroad`, the `date, stock_return` rows of the other markets.
    """
    own = pl.col("stock_return")
    median = own.median().alias("peer_return")
    sectors = returns.group_by("date", "sector").agg(median, count=own.count())
    markets = returns.group_by("date").agg(median, count=own.count())
    thin = markets.filter(pl.col("count") < min_peers)
    pooled = pl.concat([returns.join(thin, "date", how="semi").select(abroad.columns), abroad])
    levels = {
        "sector": sectors.filter(pl.col("count") >= min_peers),
        "market": sectors.select("date", "sector").join(markets.join(thin, "date", "anti"), "date"),
        "all": sectors.select("date", "sector").join(pooled.group_by("date").agg(median), "date"),
    }
    peers = pl.concat(
        rows.select("date", "sector", "peer_return", peer_level=pl.lit(level))
        for level, rows in levels.items()
    ).unique(["date", "sector"], keep="first")
    joined = returns.join(peers, ["date", "sector"], "left", maintain_order="left")
    return joined.with_columns(
        pl.when(own.is_not_null()).then(pl.col("peer_return", "peer_level")),
        status=pl.when(own.is_null()).then(pl.lit("missing_price")).otherwise(pl.lit("ok")),
        excess_return=own - pl.col("peer_return"),
    )


def mark_delisted(
    outcomes: pl.DataFrame, listings: pl.DataFrame, ends: Mapping[date, date]
) -> pl.DataFrame:
    """Add `is_delisted`: the return is missing, and the stock was no longer listed at its end."""
    missing = outcomes.with_row_index("row").filter(pl.col("stock_return").is_null())
    if missing.is_empty():
        return outcomes.with_columns(is_delisted=False)
    at_end = missing.with_columns(pl.col("date").replace_strict(ends))
    listed = listed_on(listings.join(missing, "code", how="semi"), list(ends.values()))
    gone = at_end.join(listed, ["date", "code"], how="anti")["row"]
    return outcomes.with_columns(is_delisted=pl.row_index().is_in(gone.implode()))


def _return(entry: pl.Expr, horizon: int) -> pl.Expr:
    """The return from this row's open to the close `horizon` − 1 rows on."""
    ahead = 1 - horizon
    is_same_history = pl.all_horizontal(
        pl.col(name).shift(ahead) == pl.col(name) for name in ("code", "stretch")
    )
    gain = pl.col("adj_close").shift(ahead) / entry - 1
    return pl.when(is_same_history).then(gain).alias(f"return_{horizon}")
