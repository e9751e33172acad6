"""Read model: the saved screens and the user's metrics on a day. A broken one stops nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

import polars as pl

from meigara.errors import InputError
from meigara.screening.formulas.errors import FormulaError
from meigara.screening.formulas.own_metrics import OwnMetric, broken_metrics, own_metrics
from meigara.screening.formulas.reading import Nights, formula_values
from meigara.screening.screens.picks import require_usable
from meigara.screening.screens.result import Result, results
from meigara.screening.screens.screen import FAULTS, Screen, ScreenError, find_screen
from meigara.settings.markets import MARKET_IDS
from meigara.settings.section import folded
from meigara.storage.access import MarketContext

Fault = FormulaError | ScreenError


@dataclass(frozen=True)
class SavedScreens:
    """A market's saved screens by name, each with a result for every day that was asked for.

    `broken` has the fault of each screen or metric that could not be used, by its table's name,
    and `for_digest` names the tables that ask for the digest.
    """

    results: dict[str, list[Result]] = field(default_factory=dict)
    broken: dict[str, Fault] = field(default_factory=dict)
    for_digest: Sequence[str] = ()


def read_saved(context: MarketContext, days: Sequence[date], nights: Nights) -> SavedScreens:
    """Apply today's saved screens to `days`."""
    settings, market = context.settings, context.market.id
    usable: dict[str, Screen] = {}
    broken: dict[str, Fault] = {f"metrics.{n}": x for n, x in broken_metrics(settings).items()}
    for name, table in settings.screens.items():
        if folded(table.get("market")) in [other for other in MARKET_IDS if other != market]:
            continue
        try:
            screen = find_screen(settings, name)
            require_usable(context, screen, days, nights)
            usable[name] = screen
        except FAULTS as fault:
            broken[f"screens.{name}"] = fault
    for_digest = [f"screens.{name}" for name, x in settings.screens.items() if x.get("digest")]
    try:
        found = results(context, [*usable.values()], days, nights) if usable else []
    except (InputError, pl.exceptions.PolarsError) as error:
        failure = ScreenError("failed", cause=str(error).splitlines()[0])
        return SavedScreens(
            {}, broken | {f"screens.{name}": failure for name in usable}, for_digest
        )
    return SavedScreens(dict(zip(usable, found, strict=True)), broken, for_digest)


def read_own_figures(
    context: MarketContext, day: date, code: str, nights: Nights
) -> list[tuple[OwnMetric, float | None, float | None]]:
    """Each of the user's metrics, with a stock's value and the median of the passing stocks."""
    metrics = own_metrics(context.settings).values()
    if not metrics:
        return []
    formulas = {f"own {metric.name}": metric.formula for metric in metrics}
    rows = formula_values(context, formulas, [day], nights=nights)
    values = next(rows.filter(code=code).select(*formulas).iter_rows(), [None] * len(formulas))
    medians = rows.filter(hard_pass=1).select(pl.median(*formulas)).row(0)
    return list(zip(metrics, values, medians, strict=True))
