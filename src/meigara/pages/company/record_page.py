"""The sections of a company's page that show its past: charts, and its record in tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from meigara.learning.tables import PARTS
from meigara.market.fields import FIELDS
from meigara.pages.company.history import Past
from meigara.pages.company.record import BALANCES, FLOWS, PROFITS
from meigara.render.page import (
    Block,
    Cell,
    Chart,
    Column,
    Grid,
    Link,
    Mark,
    Row,
    Section,
    Series,
    Table,
    Text,
    signed,
)
from meigara.render.wording import Wording
from meigara.screening import shown

_DAY = "%Y-%m-%d"
_COMPARED = (
    *("market_cap", "per", "forecast_per", "pbr", "dividend_yield"),
    *("core_roe", "operating_margin", "sales_growth"),
)
# Half a year of weeks.
_LEAST_HISTORY = 26


def charts(past: Past, words: Wording) -> list[Block]:
    """The price, the signals that are shown, the scores and the rank."""

    def lines(rows: pl.DataFrame, labels: dict[str, str]) -> list[Series]:
        known = [name for name in labels if rows[name].count()]
        return [Series(labels[name], rows.select("date", name).rows()) for name in known]

    scores = {f"{part}_score": words(f"column.{part}") for part in (*PARTS, "quant")}
    scores = {"total": words("column.total")} | scores
    signals = [
        Chart(
            each.title,
            lines(each.rows, dict(each.labels)),
            "price",
            band=[each.labels[name] for name in each.band or ()],
        )
        for each in past.signals
    ]
    ranks = lines(past.scores, {"rank": ""})
    return [
        Chart(
            words("past.price"),
            lines(past.closes, {"close": ""}),
            "price",
            _price_marks(past, words),
        ),
        *signals,
        Grid(
            [
                Chart(words("past.scores"), lines(past.scores, scores), "count"),
                Chart(words("column.rank"), ranks, "count", is_reversed=True),
            ]
        ),
    ]


def _price_marks(past: Past, words: Wording) -> list[Mark]:
    """Results, revisions and filings, on the days on which they came out."""
    results = past.record.results_on
    revised = set(past.record.forecasts["disclosed_on"]) - results
    marks = [Mark(day, words("detail.results")) for day in results]
    marks += [Mark(day, words("detail.revision")) for day in revised]
    marks += [
        Mark(
            each.date, words(f"filings.kind.{each.kind}"), Link.url(each.url) if each.url else None
        )
        for each in past.filed
        if not each.withdrawn_on
    ]
    first = min(past.closes["date"], default=None)
    return sorted((each for each in marks if first and each.x >= first), key=lambda each: each[:2])


def record_sections(past: Past, market: str, words: Wording) -> list[Block]:
    """Years, quarters, forecasts against results, the multiples' own history, and peers."""
    record = past.record
    years = _periods(record.years, "past.year_end", "past.years_note", words)
    quarters = _periods(record.quarters, "column.period_end", "past.quarters", words)
    return [
        Section("years", words("past.years"), [years], nav=words("past.years")),
        Section("quarters", words("past.statements"), [quarters]),
        Section("forecasts", words("past.forecasts"), [_forecasts(record.forecasts, words)]),
        Section("multiples", words("past.multiples"), _multiples(past.multiples, market, words)),
        Section(
            "peers", words("past.peers"), [_peers(past, market, words)], nav=words("past.peers")
        ),
    ]


def _periods(periods: pl.DataFrame, heading: str, note: str, words: Wording) -> Table:
    items = [name for name in (*FLOWS, *BALANCES) if periods[name].count()]
    columns = [
        Column("period_end", words(heading)),
        *_amounts(items, words),
        Column("first_disclosed_on", words("column.disclosed_on"), _DAY, optional=2),
    ]
    rows = [
        [row["period_end"], *_cells(row, items, words), row["first_disclosed_on"]]
        for row in periods.reverse().iter_rows(named=True)
    ]
    return Table(columns, rows, note=words.joined(words(note), words("past.growth")))


def _forecasts(forecasts: pl.DataFrame, words: Wording) -> Table:
    items = [name for name in PROFITS if forecasts[name].count()]
    columns = [
        Column("kind", ""),
        Column("disclosed_on", words("column.disclosed_on"), _DAY),
        *_amounts(items, words),
    ]
    rows = [
        Row(
            [
                words("past.result" if row["is_result"] else "past.forecast"),
                row["disclosed_on"],
                *_cells(row, items, words),
            ],
            group=words("past.year_to", day=row["period_end"]),
            is_strong=row["is_result"],
        )
        for row in forecasts.reverse().iter_rows(named=True)
    ]
    return Table(columns, rows, note=words("past.forecasts_note"))


def _amounts(items: Sequence[str], words: Wording) -> list[Column]:
    return [
        Column(name, FIELDS[name].label(words.language), "money", optional=name not in PROFITS)
        for name in items
    ]


def _cells(row: Mapping[str, Any], items: Sequence[str], words: Wording) -> list[Cell]:
    def cell(name: str) -> Text:
        change = row.get(f"{name}_growth")
        aside = "" if change is None else signed(words.numbers.change(change))
        return Text(words.numbers.money(row[name]), value=row[name], aside=aside)

    return list(map(cell, items))


def _multiples(weeks: pl.DataFrame, market: str, words: Wording) -> list[Block]:
    said, charts = [], []
    for name in ("per", "pbr"):
        known, label = weeks.select("date", name).drop_nulls(), shown.label(name, words, market)
        if known.height < _LEAST_HISTORY:
            continue
        values, now = known[name], weeks[name][-1]
        usual = {"low": values.min(), "high": values.max(), "median": values.median()}
        span = words("past.multiple_range", name=label, since=known["date"][0], **usual)
        place = now and place_in_history(now, values, words)
        said.append(words.joined(span, place))
        charts.append(Chart(label, [Series("", weeks.select("date", name).rows())], "multiple"))
    return [*said, Grid(charts)]


def place_in_history(now: float, values: pl.Series, words: Wording) -> str:
    """Where a multiple stands among its weekly values, which include it."""
    if (values < now).any() and (values > now).any():
        return words("past.multiple_now", now=now, share=(values < now).mean())
    if (values < now).any():
        return words("past.multiple_highest", now=now)
    return words("past.multiple_lowest", now=now)


def _peers(past: Past, market: str, words: Wording) -> Table:
    rows = past.peers.to_dicts()
    figures = {name: [shown.shown(name, row, words) for row in rows] for name in _COMPARED}
    names = [name for name in _COMPARED if any(each.state != "gap" for each in figures[name])]
    columns = [
        Column("stock", words("column.stock")),
        *(
            Column(name, shown.label(name, words, market), "figure", optional=at // 4)
            for at, name in enumerate(names)
        ),
    ]

    def row(at: int, code: str, name: str) -> Row:
        cells = (Text(figures[each][at].text, value=figures[each][at].value) for each in names)
        return Row(
            [Text(f"{code} {name}", link=Link.stock(market, code)), *cells], is_strong=not at
        )

    listed = [row(at, each["code"], each["name"]) for at, each in enumerate(rows)]
    return Table(columns, listed if rows[1:] else [], note=words("past.peers_note"))
