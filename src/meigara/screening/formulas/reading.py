"""Formulas over a market's days: from the stored scores, or from scores computed on the spot."""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import date

import polars as pl

from meigara.screening.formulas import names
from meigara.screening.formulas.formula import Formula
from meigara.screening.formulas.values import columns_read, values
from meigara.screening.splits import with_bases
from meigara.screening.tables import QUANT_SCORES, SCORE_COLUMNS
from meigara.storage.access import MarketContext

# Given the first and last day, `date, code, total, tier, business_score` of the stored nights.
Nights = Callable[[date, date], pl.DataFrame]

_MAY_BE_EMPTY = ("name", "sector", "fail_reason", "doubts")
_OF_A_NIGHT = [column.name for column in names.OF_A_NIGHT]


def formula_values(
    context: MarketContext,
    formulas: Mapping[str, Formula],
    days: Sequence[date],
    *,
    columns: Collection[str] = (),
    nights: Nights | None = None,
    fresh: pl.DataFrame | None = None,
) -> pl.DataFrame:
    """A row for each stock listed on each of `days`, by date and code. Nothing is stored.

    It has `date, code, sector, hard_pass`, the further `columns` of `quant_scores`, and a column
    for each formula. Without `nights`, what only a stored night has is unknown. `fresh` rows
    of `days`, which a run is making, are taken in place of any that are stored.
    """
    calendar = context.market.calendar
    back = {0}.union(*(formula.days_back for formula in formulas.values()))
    span = calendar.days(calendar.shift(min(days), -max(back)), max(days))
    number = {day: index for index, day in enumerate(span)}
    needed = [span[index] for index in sorted({number[day] - n for day in days for n in back})]

    read = list(dict.fromkeys((*columns_read(formulas.values()), *columns)))
    of_scores = [name for name in read if name not in _OF_A_NIGHT]
    if fresh is None:
        rows = _scores(context, needed, of_scores)
    else:
        earlier = _scores(context, sorted({*needed} - {*days}), of_scores)
        rows = pl.concat([earlier, fresh.select(of_scores).cast(earlier.schema)])
        rows = rows.sort("date", maintain_order=True)
    if nights and {*_OF_A_NIGHT} & {*read}:
        ranked = nights(needed[0], needed[-1]).select("date", "code", *_OF_A_NIGHT)
        rows = rows.join(ranked, ["date", "code"], how="left", maintain_order="left")
    else:
        rows = rows.with_columns(pl.lit(None, pl.Float64).alias(name) for name in _OF_A_NIGHT)

    rows = rows.with_columns(
        day_number=pl.lit(pl.Series(span)).search_sorted(pl.col("date")).cast(pl.Int32),
        lot_size=pl.lit(context.market.lot_size),
    )
    if max(back):
        rows = _with_continuity(context, rows, span)
    kept = dict.fromkeys(("date", "code", "sector", "hard_pass", *columns, *formulas))
    return values(rows, formulas).filter(_among(days)).select(*kept)


def with_formulas(
    context: MarketContext,
    rows: pl.DataFrame,
    formulas: Mapping[str, Formula],
    days: Sequence[date],
) -> pl.DataFrame:
    """A run's `rows` of `days`, by date and code, with a column for each formula."""
    if not formulas:
        return rows
    keyed = {f"own {name}": formula for name, formula in formulas.items()}
    found = formula_values(context, keyed, days, fresh=rows)
    return rows.with_columns(found[f"own {name}"].alias(name) for name in formulas)


def _scores(context: MarketContext, days: Sequence[date], columns: Sequence[str]) -> pl.DataFrame:
    """A stored day that has no value at all in a column is older than it, and is computed anew."""
    if not days:
        return pl.DataFrame(schema=SCORE_COLUMNS).select(columns)
    stored = context.store.daily.read(
        QUANT_SCORES, context.market.id, days[0], days[-1], columns=columns
    ).filter(_among(days))
    figures = pl.col(name for name in columns if name not in _MAY_BE_EMPTY)
    whole = stored.group_by("date").agg(figures.exclude("date").is_not_null().any())
    usable = set(whole.filter(pl.all_horizontal(pl.exclude("date")))["date"])
    first_priced = context.as_of(days[-1]).first_price_day() or date.max
    missing = [day for day in days if day not in usable and day >= first_priced]
    if not missing:
        return stored
    from meigara.screening.staging import unstored_scores  # slow to load, and seldom needed

    computed = unstored_scores(context, missing, columns)
    return pl.concat([stored.filter(~_among(missing)), computed]).sort("date", maintain_order=True)


def _with_continuity(
    context: MarketContext, rows: pl.DataFrame, span: Sequence[date]
) -> pl.DataFrame:
    """Add what `ago` must know: each row's share basis, and since when its company has the code."""
    known = context.as_of(span[-1])
    listed = (
        known.listings()
        .select("code", "listed_on")
        .filter(pl.col("listed_on").is_between(span[0], span[-1], closed="right"))
        .with_columns(listed_since=pl.lit(pl.Series(span)).search_sorted(pl.col("listed_on")))
        .sort("listed_on")
    )
    return (
        with_bases(rows, known.splits())
        .join_asof(listed, left_on="date", right_on="listed_on", by="code", check_sortedness=False)
        .with_columns(pl.col("listed_since").fill_null(0))
    )


def _among(days: Collection[date]) -> pl.Expr:
    return pl.col("date").is_in(pl.lit(list(days), dtype=pl.List(pl.Date)))
