"""Read model: what a screen makes of one day, with the figures that decided it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from meigara.market.fields import Column
from meigara.market.history import listed_on
from meigara.screening.formulas import names
from meigara.screening.formulas.formula import Formula, parse
from meigara.screening.formulas.own_metrics import own_formulas, own_metrics
from meigara.screening.formulas.reading import Nights, formula_values
from meigara.screening.formulas.units import unit_of
from meigara.screening.screens.picks import deciding, placed, require_usable
from meigara.screening.screens.screen import Screen, ScreenError
from meigara.settings import Settings
from meigara.storage import runs
from meigara.storage.access import MarketContext

_ABOUT_A_STOCK = ("date", "code", "sector", "hard_pass", "fail_reason", "doubts")


class Figure(NamedTuple):
    """A name, an `ago` or a rank in a formula. Its value is in the rows under `key`."""

    column: Column
    formula: Formula

    @property
    def key(self) -> str:
        return f"figure {self.formula.text}"


class Cut(NamedTuple):
    """Of the stocks that were left before a condition, how many it found false, or unknown."""

    condition: Formula
    removed: int
    unknown: int
    left: int


@dataclass(frozen=True)
class Result:
    """One screen on one day.

    `rows` are those of `screened`, with `name, name_en, fail_reason, doubts`, each figure under its
    key and each condition as `condition N`. `figures` are by their spelling in the formulas.
    `priced_until` is a later day that has prices, where the latest completed day was taken.
    """

    screen: Screen
    market: str
    day: date
    rows: pl.DataFrame
    figures: dict[str, Figure]
    priced_until: date | None = None

    @cached_property
    def passing(self) -> pl.DataFrame:
        return self.rows.filter(hard_pass=1)

    @cached_property
    def picked(self) -> pl.DataFrame:
        return self.rows.filter("is_picked").sort("place")

    @property
    def matching(self) -> int:
        """How many passing stocks meet every condition, whether they can be ranked or not."""
        return self.passing.filter("matches").height

    @property
    def ranked(self) -> int:
        return self.rows["place"].count()

    def cuts(self) -> Iterator[Cut]:
        """The conditions in their written order, each applied to what those before it left."""
        left = self.passing
        for at, condition in enumerate(self.screen.conditions):
            held, left = left[f"condition {at}"], left.filter(f"condition {at}")
            yield Cut(condition, held.count() - left.height, held.null_count(), left.height)

    def row(self, code: str) -> dict[str, Any] | None:
        """A stock's row, if it was listed."""
        return next(self.rows.filter(code=code).iter_rows(named=True), None)


def run_screen(
    context: MarketContext, screen: Screen, day: date | None = None, nights: Nights | None = None
) -> Result:
    """The screen on a day: by default the latest completed, or before any, the latest priced."""
    market, known = context.market, context.as_of(date.max)
    first, last = known.first_price_day(), known.latest_priced_day()
    if first is None or last is None:
        raise ScreenError("no_prices", market=market.id)
    completed = runs.latest_completed(context.store, market.id)
    chosen, last = day or completed or last, max(last, completed or last)
    if not first <= chosen <= last:
        raise ScreenError("no_day", market=market.id, day=chosen, first=first, last=last)
    if not market.calendar.is_open(chosen):
        before = market.calendar.shift(chosen, -1)
        raise ScreenError("closed", market=market.id, day=chosen, nearest=before)
    require_usable(context, screen, [chosen], nights)
    ((result,),) = results(context, [screen], [chosen], nights)
    return replace(result, priced_until=last) if day is None and last > chosen else result


def results(
    context: MarketContext, screens: Sequence[Screen], days: Sequence[date], nights: Nights | None
) -> list[list[Result]]:
    """For each of the usable `screens`, its result on each of `days`. Scores are read once."""
    figures = [_figures(screen, context.settings) for screen in screens]
    wanted = [
        deciding(screen)
        | {f"condition {at}": each for at, each in enumerate(screen.conditions)}
        | {figure.key: figure.formula for figure in named.values()}
        for screen, named in zip(screens, figures, strict=True)
    ]
    formulas = {f"{at} {key}": each for at, own in enumerate(wanted) for key, each in own.items()}
    listed = listed_on(context.as_of(max(days)).listings(), days)
    rows = formula_values(context, formulas, days, columns=_ABOUT_A_STOCK, nights=nights).join(
        listed.select("date", "code", "name", "name_en"),
        ["date", "code"],
        how="left",
        maintain_order="left",
    )

    def of_screen(at: int, screen: Screen) -> list[Result]:
        values = (pl.nth(rows.columns.index(f"{at} {key}")).alias(key) for key in wanted[at])
        own = placed(rows.select(*_ABOUT_A_STOCK, "name", "name_en", *values), screen)
        market = context.market.id
        return [Result(screen, market, day, own.filter(date=day), figures[at]) for day in days]

    return [of_screen(at, screen) for at, screen in enumerate(screens)]


def _figures(screen: Screen, settings: Settings) -> dict[str, Figure]:
    """Those that the formulas name, and `rank_by` as a whole."""
    own, texts = own_metrics(settings), own_formulas(settings)
    columns: dict[str, Column] = {name.lower(): metric for name, metric in own.items()}
    columns |= {spelling: names.NAMES[name] for spelling, name in names.spellings().items()}

    def figure(text: str) -> Figure:
        formula = parse(text, own=texts)
        unnamed = Column(text, text, text, unit_of(formula.term))
        return Figure(columns.get(text.lower(), unnamed), formula)

    written = [*(text for each in screen.formulas for text in each.figures), screen.rank_by.text]
    return {text: figure(text) for text in dict.fromkeys(written)}
