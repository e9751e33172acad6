"""What a backtest says, and in which order."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median
from typing import Any

import polars as pl

from meigara.experiments.backtest.figures import Backtest, Curve
from meigara.learning.simulation.curves import drawdowns
from meigara.learning.simulation.engine import Floats
from meigara.learning.simulation.text import lead_text, points
from meigara.render.names import display_name
from meigara.render.page import (
    Block,
    Bullets,
    Card,
    Cell,
    Chart,
    Column,
    Link,
    Notice,
    Page,
    Section,
    Series,
    Table,
    Text,
    Tone,
)
from meigara.render.wording import Wording

_TONES: dict[str, Tone] = {"good": "good", "lagged": "bad", "bad": "bad"}
_PERFORMANCE = {
    "total_return": "change",
    "yearly_return": "change",
    "volatility": "percent",
    "max_drawdown": "percent",
}
_TRADING = {"turnover": "share", "costs": "percent", "dividends": "percent", "delisted": "count"}
_MOST_HOLDINGS, _MOST_TRADES, _MOST_CODES = 50, 10, 10


def backtest_page(found: Backtest, words: Wording) -> Page:
    """The verdict and its warnings, the figures, the evidence, and what was held."""
    layout = _Layout(found, words)
    title = words("backtest.title", market=words.label("market", found.market))
    return Page(title, words, layout.blocks(), data=found.as_data)


def summary(found: Backtest, words: Wording) -> str:
    """The two returns and the verdict, in one line."""
    own, whole = (each.performance.total_return for each in (found.portfolio, found.equal_weight))
    verdict = words(f"backtest.verdict.{found.evidence.verdict}.badge")
    return words("backtest.summary", own=own, whole=whole, verdict=verdict)


@dataclass(frozen=True)
class _Layout:
    found: Backtest
    words: Wording

    def blocks(self) -> list[Block]:
        curves = self._curves()
        equity = {label: each.equity - 1 for label, each in curves.items()}
        falls = {label: drawdowns(each.equity) for label, each in list(curves.items())[:2]}
        results: list[Block] = [
            self._chart("equity", equity),
            self._figures(curves),
            self._years(curves),
            self._chart("drawdown", falls),
        ]
        return [
            Text(self._asked(), "muted"),
            self._verdict(),
            *map(Notice, self._warnings()),
            self._section("results", *results),
            self._section("luck", Bullets(self._evidence())),
            self._section("holdings", self._holdings()),
            self._section("trades", self._trades()),
            Text(self._say("footnote"), "muted"),
        ]

    def _asked(self) -> str:
        found, screen = self.found, self.found.screen
        return self.words.joined(
            self._say("asked.where", where=screen.where.text) if screen.where else None,
            self._say("asked.top", top=screen.top, rank_by=screen.rank_by.text),
            self._say(
                "asked.rules",
                first=found.days[0],
                last=found.days[-1],
                every=found.request.every,
                cost=found.request.cost,
            ),
        )

    def _verdict(self) -> Card:
        found, evidence = self.found, self.found.evidence
        key = f"verdict.{evidence.verdict}"
        text = self.words.joined(
            self._say(
                "made",
                own=found.portfolio.performance.total_return,
                whole=found.equal_weight.performance.total_return,
            ),
            self._say(f"{key}.text", tried=evidence.tried),
        )
        badge = Text(self._say(f"{key}.badge"), _TONES.get(evidence.verdict, "warning"))
        return Card(self._say("question"), [text], badge)

    def _warnings(self) -> list[str]:
        caveats = self.found.caveats
        shown = {
            "no_dividends": not caveats.has_dividends,
            "estimated": caveats.dividends_estimated,
            "cash": caveats.rebalancings_in_cash,
            "jumped": len(caveats.jumped),
            "unrecorded": not self.found.evidence.is_recorded,
        }
        figures = {"of": self.found.rebalancings, "codes": caveats.jumped[:_MOST_CODES]}
        return [
            self.words("simulation.survivors") if caveats.only_survivors else "",
            *(self._say(f"warning.{key}", count=n, **figures) for key, n in shown.items() if n),
        ]

    def _curves(self) -> dict[str, Curve]:
        found = self.found
        curves = {self._say("own"): found.portfolio, self._say("whole"): found.equal_weight}
        if found.index and found.caveats.has_dividends:
            curves[self._say("without_dividends")] = found.without_dividends
        return curves | ({found.index_name: found.index} if found.index else {})

    def _chart(self, key: str, lines: Mapping[str, Floats]) -> Chart:
        days = self.found.days
        series = [
            Series(label, list(zip(days, line.tolist(), strict=True)))
            for label, line in lines.items()
        ]
        return Chart(self._say(f"chart.{key}"), series, "change")

    def _figures(self, curves: Mapping[str, Curve]) -> Table:
        rows: list[list[Cell]] = []
        for part, formats in (("performance", _PERFORMANCE), ("trading", _TRADING)):
            for name, form in formats.items():
                figures = (getattr(getattr(x, part), name, None) for x in curves.values())
                cells = (Column(name, "", form).text(each, self.words) for each in figures)
                rows.append([self._say(f"figure.{name}"), *cells])
        index = "index" if self.found.index else "no_index"
        note = self.words.joined(
            self._say("note.amounts"), self._say(f"note.{index}", index=self.found.index_name)
        )
        columns = [Column("name", ""), *(Column(label, label, "figure") for label in curves)]
        return Table(columns, rows, note=note)

    def _years(self, curves: Mapping[str, Curve]) -> Table:
        rows: list[list[Cell]] = [
            [str(year), *(each.performance.years[year] for each in curves.values())]
            for year in self.found.portfolio.performance.years
        ]
        columns = [Column("year", ""), *(Column(label, label, "change") for label in curves)]
        return Table(columns, rows, self._say("years"), self._say("note.years"))

    def _evidence(self) -> list[str]:
        evidence, words = self.found.evidence, self.words
        best = (f"{self._name(x)} {points(x['lead'])}" for x in evidence.best_stocks)
        leads = [each.lead for each in evidence.starts]
        said = [
            lead_text(evidence.lead, words),
            self._say("luck.random", **vars(evidence.random)),
            self._say(
                "luck.parts",
                sectors=points(evidence.from_sectors),
                within=points(evidence.from_within_sectors),
                rest=points(evidence.from_costs_and_cash),
            ),
        ]
        if evidence.best_stocks:
            rest = points(evidence.lead.total - evidence.from_best_stocks)
            part = points(evidence.from_best_stocks)
            said.append(self._say("luck.best", part=part, stocks=words.listed(*best), rest=rest))
        if len(leads) > 1:
            spread = {"low": min(leads), "median": median(leads), "high": max(leads)}
            figures = {name: points(each) for name, each in spread.items()}
            ahead = sum(round(each, 9) > 0 for each in leads)
            said.append(self._say("luck.starts", count=len(leads), ahead=ahead, **figures))
        return [*said, self._say("luck.tried", tried=evidence.tried)]

    def _holdings(self) -> Table:
        found = self.found
        day = found.days[1 + (found.rebalancings - 1) * found.request.every]
        held = found.holdings.filter(date=day)
        rows: list[list[Cell]] = [[self._stock(x), x["weight"]] for x in held.iter_rows(named=True)]
        columns = self._columns(stock="", weight="percent")
        return Table(columns, rows, note=self._say("note.holdings", day=day), head=_MOST_HOLDINGS)

    def _trades(self) -> Table:
        trades, untraded = self.found.trades, self.found.caveats.untraded
        largest = trades.sort(pl.col("date", "value"), descending=True).head(_MOST_TRADES)
        rows: list[list[Cell]] = [
            [self._stock(x), str(x["date"]), self._say(f"side.{x['side']}"), x["value"]]
            for x in largest.iter_rows(named=True)
        ]
        note = self.words.joined(
            self._say("note.trades", shown=len(rows), count=trades.height),
            self._say("note.untraded", count=untraded) if untraded else None,
        )
        return Table(self._columns(stock="", date="", side="", value=".2%"), rows, note=note)

    def _columns(self, **formats: str) -> list[Column]:
        return [Column(key, self._say(f"column.{key}"), form) for key, form in formats.items()]

    def _stock(self, row: Mapping[str, Any]) -> Text:
        return Text(self._name(row), link=Link.stock(self.found.market, row["code"]))

    def _name(self, row: Mapping[str, Any]) -> str:
        name = display_name(row["name"], row["name_en"], self.words.language)
        return f"{row['code']} {name}".strip()

    def _section(self, key: str, *blocks: Block) -> Section:
        return Section(key, self._say(f"section.{key}"), blocks)

    def _say(self, key: str, /, **figures: object) -> str:
        return self.words(f"backtest.{key}", **figures)
