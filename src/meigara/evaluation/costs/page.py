"""Spending, and the dry run's estimate of it, as sentences and tables of plain text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rich.console import Console
from rich.table import Column, Table

from meigara.evaluation.costs.spending import Spending, Tally
from meigara.render.escaping import plain
from meigara.render.wording import Wording

_COLUMNS = ("requests", "failed", "input", "cached", "output", "searches", "cost")


@dataclass(frozen=True)
class Sheet:
    """A table whose first `labels` columns are words, and whose others are figures."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1


def spending_sentences(spending: Spending, words: Wording) -> list[str]:
    """What was spent and is left, then the forecast, the cache and any unsettled amount."""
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


def spending_sheets(spending: Spending, words: Wording) -> list[Sheet]:
    """By day, role and model, then the heaviest requests. The first header names each table."""
    headers = [words(f"costs.column.{name}") for name in _COLUMNS]
    return [
        Sheet([words(f"costs.{part}"), *headers], [_row(tally, words) for tally in tallies])
        for part in ("by_day", "by_role", "by_model", "heaviest")
        if (tallies := getattr(spending, part))
    ]


def print_sheets(console: Console, sheets: Iterable[Sheet]) -> None:
    """Print each table after an empty line. Words wrap in a narrow window; figures never do."""
    for sheet in sheets:
        labels, figures = sheet.headers[: sheet.labels], sheet.headers[sheet.labels :]
        table = Table(
            *(Column(header, overflow="fold") for header in labels),
            *(Column(header, justify="right", no_wrap=True) for header in figures),
            box=None,
            pad_edge=False,
        )
        for row in sheet.rows:
            table.add_row(*map(plain, row))
        console.print("", table)


def fine_usd(amount: float | None, words: Wording) -> str:
    """Dollars to a tenth of a cent, since one request may cost less than a cent."""
    return words("costs.fine_usd", usd=amount) if amount is not None else words.numbers.usd(None)


def _row(tally: Tally, words: Wording) -> list[str]:
    count = words.numbers.count
    return [
        *(tally.name, count(tally.requests), count(tally.failed), count(tally.prompt_tokens)),
        *(words.numbers.share(tally.cache_hit_rate), count(tally.output_tokens)),
        *(count(tally.searches), fine_usd(tally.cost_usd, words)),
    ]
