"""Which bars are trades. Through a halt, Yahoo and others repeat the last close with no volume."""

from datetime import timedelta

import polars as pl

# A close repeats only one that is at most this old, so that no verdict needs all of history.
LONGEST_GAP = timedelta(days=14)
# An empty volume may just be unknown, and counts as none only where the day has no range either.
HAS_NO_VOLUME = (
    (pl.col("close") > 0)
    & (pl.col("volume") == 0).fill_null(pl.col("high") == pl.col("low"))
    & (pl.col("traded_value").fill_null(0) == 0)
)
_ROUNDING = 1e-5


def without_repeated_closes(bars: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
    """The bars, with no prices where a close repeats the one before and has no volume.

    `earlier` holds the bars of the `LONGEST_GAP` before them. On the day of a split, the close may
    be repeated on either share basis. A bar keeps its split and its dividend.
    """
    close, day = pl.col("close"), pl.col("date")
    before = close.shift()
    change = pl.col("split_ratio").fill_null(1) * pl.col("price_factor").fill_null(1)
    is_repeated = pl.any_horizontal(
        (each / before - 1).abs() < _ROUNDING for each in (close, close * change)
    )
    is_next = (pl.col("code") == pl.col("code").shift()) & (day - day.shift() <= LONGEST_GAP)
    idle = pl.col("code").is_in(bars.filter(HAS_NO_VOLUME)["code"].unique().implode())
    repeats = (
        pl.concat([bars.with_row_index("row").filter(idle), earlier], how="diagonal")
        .filter(close > 0)
        .sort("code", "date")
        .filter(HAS_NO_VOLUME & is_next & is_repeated)["row"]
    )
    is_trade = ~pl.row_index().is_in(repeats.drop_nulls().implode())
    return bars.with_columns(pl.when(is_trade).then(pl.col("open", "high", "low", "close")))
