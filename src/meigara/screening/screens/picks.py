"""Whom a screen picks, on any days."""

from collections.abc import Collection, Sequence
from datetime import date

import polars as pl

from meigara.screening.formulas.formula import Formula
from meigara.screening.formulas.reading import Nights, formula_values
from meigara.screening.formulas.values import SIGNIFICANT_FIGURES, require_known_sectors
from meigara.screening.screens.screen import Screen, ScreenError
from meigara.storage.access import MarketContext


def screened(
    context: MarketContext,
    screen: Screen,
    days: Sequence[date],
    nights: Nights | None = None,
    *,
    columns: Collection[str] = (),
) -> pl.DataFrame:
    """A row for each stock listed on each of `days`, by date and code.

    Beside `date, code, sector, hard_pass` and the further `columns`, it has:

    - `matches`: whether the conditions hold, or null where that is unknown;
    - `rank_value`: the value of `rank_by`;
    - `place`, from 1, among the passing stocks that match and have a `rank_value`. Ties go to the
      lower code;
    - `is_picked`: whether it has a place within `top`.
    """
    require_usable(context, screen, days, nights)
    rows = formula_values(context, deciding(screen), days, columns=columns, nights=nights)
    return placed(rows, screen)


def require_usable(
    context: MarketContext, screen: Screen, days: Sequence[date], nights: Nights | None
) -> None:
    """Refuse a screen that names a sector which the market lacks, or totals never made."""
    for formula in screen.formulas:
        if "sector" in formula.names:
            sectors = context.as_of(max(days)).listings()["sector"]
            require_known_sectors(formula, sectors.drop_nulls().unique())
    if screen.needs_night and (nights is None or nights(min(days), max(days)).is_empty()):
        raise ScreenError("no_night", first=min(days), last=max(days))


def deciding(screen: Screen) -> dict[str, Formula]:
    """The formulas whose values `placed` needs, by column."""
    return {"rank_value": screen.rank_by} | ({"matches": screen.where} if screen.where else {})


def placed(rows: pl.DataFrame, screen: Screen) -> pl.DataFrame:
    """`rows`, which are by date and code, with their `place` and whether each `is_picked`."""
    rows = rows if screen.where else rows.with_columns(matches=True)
    value = pl.when(pl.col("hard_pass") == 1, "matches").then("rank_value")
    place = value.round_sig_figs(SIGNIFICANT_FIGURES).rank("ordinal", descending=True).over("date")
    return rows.with_columns(place=place.cast(pl.Int64)).with_columns(
        is_picked=(pl.col("place") <= min(screen.top or rows.height, rows.height)).fill_null(False)
    )
