"""Share bases: what splits do to prices, share counts and dividends.

Everything is put on the basis that a stock had before its first stored split, the *original*
basis. Unlike today's basis, no later split changes it.
"""

import polars as pl

from meigara.screening.statements import IS_FULL_YEAR

# A split that takes effect the day after a period ends goes ex a few days before that end.
_SETTLEMENT = pl.duration(days=7)


def with_bases(rows: pl.DataFrame, splits: pl.DataFrame, on: str = "date") -> pl.DataFrame:
    """Add `share_basis` and `price_basis`: what one original share had become by the day `on`.

    A price factor counts in `price_basis` alone. Each code's rows must be in the order of `on`.
    """
    return rows.join_asof(
        _bases(splits),
        left_on=on,
        right_on="split_on",
        by="code",
        check_sortedness=False,
    ).select(*rows.columns, pl.col("share_basis", "price_basis").fill_null(1.0))


def on_original_basis(statements: pl.DataFrame, splits: pl.DataFrame) -> pl.DataFrame:
    """Add `original_shares` and `original_dividend`, the latter for full years only.

    A figure is in doubt when a split fell in a span over which issuers differ: for a share count
    from a week before the period's end to the disclosure, for a dividend from the period's start.
    It is then read on the basis that brings it nearest to the last figure that was in no doubt.

    `dividend_total` over the share count replaces a dividend that is in doubt or missing. With
    nothing to go by, a dividend is taken to predate the splits from that last week on, and a share
    count is unknown if a split followed the period's end.
    """
    splits = splits.filter(pl.col("split_ratio") != 1)
    end, disclosed = pl.col("period_end"), pl.col("disclosed_on")
    rows = statements.with_row_index("row")
    at_start, near_end, at_end, at_disclosure = (
        _basis_on(rows, splits, pl.min_horizontal(day, disclosed))
        for day in (pl.col("period_start"), end - _SETTLEMENT, end, disclosed)
    )
    count = pl.when(pl.col("shares_outstanding") > 0).then("shares_outstanding")
    shares = _settled(
        rows.with_columns(
            figure=count,
            certain=pl.when(near_end == at_disclosure).then(count / at_disclosure),
            presumed=pl.when(at_end == at_disclosure).then(count / at_disclosure),
            earliest=near_end,
            doubt_from=end - _SETTLEMENT,
        ),
        splits,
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
                paid / pl.col("original_shares").forward_fill().over("code"),
            ),
            presumed=dividend * near_end,
            earliest=at_start,
            doubt_from="period_start",
        ),
        splits,
        pl.col("figure") * pl.col("share_basis"),
    )
    return rows.with_columns(original_dividend=dividends).drop("row")


def _bases(splits: pl.DataFrame) -> pl.DataFrame:
    ratio = pl.col("split_ratio")
    return splits.select(
        "code",
        split_on="date",
        share_basis=ratio.cum_prod().over("code"),
        price_basis=(ratio * pl.col("price_factor")).cum_prod().over("code"),
    )


def _basis_on(rows: pl.DataFrame, splits: pl.DataFrame, day: pl.Expr) -> pl.Series:
    days = rows.select("row", "code", date=day).join(splits, "code", how="semi").sort("date")
    found = with_bases(days, splits).sort("row")
    return pl.repeat(1.0, rows.height, eager=True).scatter(found["row"], found["share_basis"])


def _settled(rows: pl.DataFrame, splits: pl.DataFrame, reading: pl.Expr) -> pl.Series:
    """`certain`, else the `reading` of `figure` nearest to the last certain, else `presumed`."""
    certain = pl.col("certain")
    doubtful = rows.with_columns(
        anchor=pl.when(certain > 0).then(certain).forward_fill().over("code")
    ).filter(certain.is_null(), pl.col("figure") > 0, pl.col("anchor").is_not_null())
    after_each_split = doubtful.join(_bases(splits), "code").filter(
        pl.col("split_on").is_between("doubt_from", "disclosed_on", closed="right")
    )
    readings = pl.concat(
        candidates.select("row", "anchor", nearest=reading)
        for candidates in (doubtful.with_columns(share_basis="earliest"), after_each_split)
    )
    distance = (pl.col("nearest") / pl.col("anchor")).log().abs()
    nearest = readings.sort(distance, "nearest").unique("row", keep="first")
    return (
        rows.select("row", "certain", "presumed")
        .join(nearest, "row", how="left", maintain_order="left")
        .select(pl.coalesce("certain", "nearest", "presumed"))
        .to_series()
    )
