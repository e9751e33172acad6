"""A month's spending."""

from collections.abc import Sequence

from meigara.evaluation.costs.spending import Spending, Tally
from meigara.render.page import Chart, Column, Page, Series, Table
from meigara.render.wording import Wording

# Each column's format, and the tally's field behind it.
_COLUMNS = {
    "requests": ("count", "requests"),
    "failed": ("count", "failed"),
    "input": ("count", "prompt_tokens"),
    "cached": ("share", "cache_hit_rate"),
    "output": ("count", "output_tokens"),
    "searches": ("count", "searches"),
    "cost": ("fine_usd", "cost_usd"),
}


def costs_page(spending: Spending, words: Wording) -> Page:
    """What was spent and is left; then by night, role and model, and the heaviest requests."""
    nights = [(night.name, night.cost_usd) for night in spending.by_day]
    parts = ("by_day", "by_role", "by_model", "heaviest")
    return Page(
        words("costs.title"),
        words,
        [
            *_sentences(spending, words),
            Chart(words("costs.nights"), [Series("", nights, "bars")], "usd"),
            *(_table(part, getattr(spending, part), words) for part in parts),
        ],
    )


def _sentences(spending: Spending, words: Wording) -> list[str]:
    total, forecast, cap = spending.total, spending.forecast_usd, spending.cap_usd
    month = f"{spending.month:%Y-%m}"
    if not total.requests:
        return [words("costs.nothing", month=month, cap=cap)]
    said = [words("costs.spent", month=month, usd=total.cost_usd, cap=cap, left=spending.left_usd)]
    if forecast and forecast > total.cost_usd:
        said.append(words("costs.over_cap" if forecast > cap else "costs.forecast", usd=forecast))
    if total.cache_hit_rate is not None:
        said.append(words("costs.cache", rate=total.cache_hit_rate))
    if total.assumed_usd:
        said.append(words("costs.assumed", usd=total.assumed_usd))
    return said


def _table(part: str, tallies: Sequence[Tally], words: Wording) -> Table:
    figures = (Column(key, words(f"costs.column.{key}"), x) for key, (x, _) in _COLUMNS.items())
    rows = [[each.name, *(getattr(each, x) for _, x in _COLUMNS.values())] for each in tallies]
    return Table([Column("name", words(f"costs.{part}")), *figures], rows)
