"""The checks of statements, and what becomes of a figure that fails one.

1. Share counts and amounts are compared with the last accepted (`levels`).
2. What is left is compared with its dates (`periods`), and dividends with their forecasts.
3. Each finding gets the day on which later disclosures made it irrelevant.

A verdict rests on its own disclosure and earlier ones, so one pass serves every day of a range.
"""

from datetime import date

import polars as pl

from meigara.market.tables import FLOW_ITEMS
from meigara.screening.checks import dividends, levels, periods, receipts
from meigara.screening.checks.findings import IS_UNSOUND, as_findings
from meigara.screening.splits import on_original_basis
from meigara.screening.statements import IS_FULL_YEAR, REPORTS_ACTUALS, YEAR

_GROUPS = {"flows": FLOW_ITEMS, "amounts": levels.AMOUNTS}


def judge(
    statements: pl.DataFrame,
    splits: pl.DataFrame,
    confirmed: pl.DataFrame,
    unknown_basis: pl.DataFrame,
    first_price_day: date,
    float_closes: pl.DataFrame,
) -> pl.DataFrame:
    """The findings of all days. The frames are as `MarketHistory` describes them.

    Splits are not known before the first price, nor within prices that came adjusted without them.
    `float_closes` are the closes on the days for which the statements give a public float.
    """
    rows = statements.with_row_index("row").with_columns(
        pl.col("row").cast(pl.Int64), stock=pl.col("code").rle_id().set_sorted()
    )
    disclosures = rows.select("row", "code", date="disclosed_on")
    accepted = disclosures.join(confirmed, ["code", "date"])["row"]
    rows = rows.with_columns(is_confirmed=pl.col("row").is_in(accepted.implode()))
    slips = levels.unit_slips(rows)
    rows = blanked(rows, slips)

    known_from = unknown_basis.group_by("code").agg(known_from=pl.max("adjusted_on"))
    counts = _with_original_shares(rows, splits).filter(REPORTS_ACTUALS)
    counts = counts.join(known_from, "code", "left", maintain_order="left")
    jumps = levels.share_jumps(counts, pl.max_horizontal("known_from", first_price_day))

    reports = rows.filter(REPORTS_ACTUALS)
    found = [slips, jumps, periods.negative_sales(reports)]
    found.append(periods.wrong_lengths(_without_recasts(reports)))
    found.append(receipts.counts_of_another_security(reports, splits, float_closes))
    found.append(dividends.off_basis(rows, splits))
    dated = statements.with_columns(rows["stock"], rows["is_confirmed"]).filter(REPORTS_ACTUALS)
    return (
        as_findings(_with_ends(pl.concat(found), statements), periods.absent_reports(dated))
        .filter((pl.col("since") < pl.col("until")).fill_null(True) | IS_UNSOUND)
        .sort("code", "since", "kind", "item", "row")
    )


def _without_recasts(reports: pl.DataFrame) -> pl.DataFrame:
    """An older period given anew, less a business that was sold, cannot fit the first figures."""
    end, sales = pl.col("period_end"), pl.col("sales")
    first = sales.first(ignore_nulls=True).over("stock", "period_start", end)
    return reports.remove((end < end.cum_max().over("stock")) & (sales != first))


def blanked(
    statements: pl.DataFrame, findings: pl.DataFrame, blank: float | None = None
) -> pl.DataFrame:
    """The statements with `blank` for each unsound figure.

    Null leaves the figure out. NaN keeps its place, so that whatever is computed from it is
    unknown too, and no older figure stands in for it.
    """
    places: dict[str, list[int]] = {}
    for item, row in findings.filter(IS_UNSOUND).select("item", "row").drop_nulls().iter_rows():
        for name in _GROUPS.get(item, (item,)):
            places.setdefault(name, []).append(row)
    return statements.with_columns(
        pl.when(pl.row_index().is_in(rows), pl.col(name).is_not_null())
        .then(blank)
        .otherwise(name)
        .alias(name)
        for name, rows in places.items()
    )


def _with_original_shares(rows: pl.DataFrame, splits: pl.DataFrame) -> pl.DataFrame:
    """Only the few stocks that ever split need converting."""
    split = rows.filter(pl.col("code").is_in(splits["code"].implode()))
    if split.is_empty():
        return rows.with_columns(original_shares="shares_outstanding")
    converted = on_original_basis(split.drop("row", "stock"), splits)["original_shares"]
    counts = rows["shares_outstanding"].clone().scatter(split["row"], converted)
    return rows.with_columns(original_shares=counts)


def _with_ends(findings: pl.DataFrame, statements: pl.DataFrame) -> pl.DataFrame:
    """Add `until`: a flow matters until it is corrected, or no longer in the last twelve months.

    Any other figure matters until the next one is given.
    """
    rows = statements.with_row_index("later").with_columns(pl.col("later").cast(pl.Int64))
    own = rows.select(row="later", start="period_start", end="period_end")
    end = pl.col("period_end")
    replaces_flow = (
        ((end == pl.col("end")) & (pl.col("period_start") == pl.col("start")))
        | (IS_FULL_YEAR & (end >= pl.col("end")))
        | (end >= pl.col("end") + pl.duration(days=YEAR[0]))
    )
    ended = [findings.clear()]
    for (item,), alike in findings.group_by("item"):
        names = _GROUPS.get(str(item), (str(item),))
        is_later = (end >= pl.col("end")).fill_null(True)
        if names[0] in FLOW_ITEMS:
            is_later = replaces_flow | pl.col("end").is_null()
        ends = (
            alike.select("code", "row")
            .join(own, "row")
            .join(rows, "code")
            .filter(pl.col("later") > pl.col("row"), is_later)
            .filter(pl.any_horizontal(pl.col(names).is_not_null()))
            .group_by("row")
            .agg(until=pl.min("disclosed_on"))
        )
        ended.append(as_findings(alike.drop("until").join(ends, "row", "left")))
    return pl.concat(ended)
