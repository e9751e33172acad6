"""The ranking, the results and the selection as formatted tables, for any medium to lay out."""

from collections.abc import Callable, Iterable
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from meigara.pages import sentences
from meigara.pages.disclosures import ITEMS, Comparison, Disclosure
from meigara.pages.morning.briefing import Briefing
from meigara.pages.ranking import Ranking, Stock
from meigara.render.numbers import MISSING
from meigara.render.wording import Wording


class Cell(NamedTuple):
    """A figure with a smaller one `aside`. `order` is what to sort by, where the text hides it."""

    text: str
    aside: str = ""
    order: float | None = None

    def __str__(self) -> str:
        return f"{self.text} ({self.aside})" if self.aside else self.text


class Table(NamedTuple):
    """Stocks, each with a cell for every column. Columns are keys of the `column` translations."""

    columns: list[str]
    rows: list[tuple[Stock, list[Cell]]]

    def only(self, *columns: str) -> "Table":
        """Those of the named columns that the table has."""
        kept = [index for index, column in enumerate(self.columns) if column in columns]
        rows = [(stock, [cells[index] for index in kept]) for stock, cells in self.rows]
        return Table([self.columns[index] for index in kept], rows)


_BLANK = Cell(MISSING)
_PILLARS = ("quant", "value", "quality", "growth", "momentum", "stability")
_BY_TOTAL = ["rank", "tier", "total", "business", "value", "momentum", "quant"]
_RATIOS = ["per", "pbr", "yield"]


def ranking_table(ranking: Ranking, stocks: Iterable[Stock], words: Wording) -> Table:
    """Totals with their moves, or the quant pillars on a day when no stock has a rank."""
    standing: Callable[[Stock], list[Cell]]
    if ranking.ranked:
        columns, standing = _BY_TOTAL, partial(_by_total, ranking=ranking, words=words)
    else:
        columns, standing = ["rank", *_PILLARS], partial(_by_quant, words=words)
    in_lots = any(stock.lot_cost != stock.close for stock in ranking.stocks)
    rows = [(stock, standing(stock) + _prices(stock, in_lots, words)) for stock in stocks]
    return Table([*columns, *_RATIOS, "lot" if in_lots else "close"], rows)


def results_table(ranking: Ranking, disclosures: Iterable[Disclosure], words: Wording) -> Table:
    """Each disclosure's single quarter, progress and forecast."""
    rows = [(ranking.by_code[each.code], _results(each, words)) for each in disclosures]
    return Table(["period", *ITEMS, "progress", "revision"], rows)


def selection_table(briefing: Briefing, words: Wording) -> Table:
    """Who was chosen, why, and what came of it."""
    rows = []
    for code, choice in briefing.choices.items():
        if stock := briefing.ranking.by_code.get(code):
            # Why stocks were left out is said once, among the day's notices.
            brief = choice._replace(cause=None) if choice.status == "left_out" else choice
            outcome = sentences.outcome(brief, briefing.cards.get(code), words)
            rows.append((stock, [Cell(sentences.reason(choice, words)), Cell(outcome)]))
    return Table(["why", "outcome"], rows)


def _by_total(stock: Stock, ranking: Ranking, words: Wording) -> list[Cell]:
    numbers = words.numbers
    parts = stock.move.rounded() if stock.move else None
    points = (parts.total, *parts) if parts else [0] * 4
    moves = [numbers.move(each) if round(each, 2) else "" for each in points]
    scores = (stock.total, stock.business_score, stock.value_score, stock.momentum_score)
    if gained := stock.places_gained:
        places = f"{'↑' if gained > 0 else '↓'}{abs(gained)}"
    else:
        is_new = stock.rank and not stock.rank_before and ranking.compared_with
        places = words("ranking.new") if is_new else ""
    return [
        Cell(str(stock.rank or MISSING), places),
        Cell(str(stock.tier or MISSING)),
        *map(Cell, map(numbers.score, scores), moves),
        Cell(numbers.score(stock.quant_score)),
    ]


_pillar_scores = attrgetter(*(f"{pillar}_score" for pillar in _PILLARS))


def _by_quant(stock: Stock, words: Wording) -> list[Cell]:
    scores = map(words.numbers.score, _pillar_scores(stock))
    return [Cell(str(stock.quant_rank or MISSING)), *map(Cell, scores)]


def _prices(stock: Stock, in_lots: bool, words: Wording) -> list[Cell]:
    numbers = words.numbers
    cost = numbers.money(stock.lot_cost) if in_lots else numbers.price(stock.close)
    return [
        Cell(numbers.multiple(stock.per)),
        Cell(numbers.multiple(stock.pbr)),
        Cell(numbers.percent(stock.dividend_yield)),
        Cell(cost, order=stock.lot_cost and round(stock.lot_cost, 2)),
    ]


def _results(disclosure: Disclosure, words: Wording) -> list[Cell]:
    money = words.numbers.money
    quarter = [
        _compared(pair, money(pair.new), words) if (pair := disclosure.growth.get(item)) else _BLANK
        for item in ITEMS
    ]
    period = Cell(sentences.period(disclosure, words))
    return [period, *quarter, _progress(disclosure, words), _forecast(disclosure, words)]


def _progress(disclosure: Disclosure, words: Wording) -> Cell:
    if (progress := disclosure.progress) is None:
        return _BLANK
    usual = "" if progress.usual is None else words("results.usual", usual=progress.usual)
    if progress.done < 0:
        return Cell(words("results.at_a_loss"), usual, round(progress.done, 4))
    # Operating profit is the rule, and goes without saying.
    item = "" if progress.item == "operating_profit" else words(f"item.{progress.item}")
    return Cell(
        words.numbers.share(progress.done), words.listed(item, usual), round(progress.done, 4)
    )


def _forecast(disclosure: Disclosure, words: Wording) -> Cell:
    """The main change of forecast, or else the new year's, with every finding beside it."""
    said = words.joined(*(sentences.worded(each, words) for each in disclosure.findings))
    if main := disclosure.main_change:
        if main.comparison:
            return _compared(main.comparison, said, words)
        return Cell(words("results.at_a_loss_forecast"), said, disclosure.revision)
    for item in ("operating_profit", "net_income", "sales"):
        if guided := disclosure.guidance.get(item):
            aside = words("results.next_year", item=words(f"item.{item}"))
            return _compared(guided, words.joined(aside, said and f"/ {said}"), words)
    return Cell(MISSING, said) if said else _BLANK


def _compared(comparison: Comparison, aside: str, words: Wording) -> Cell:
    order = round(max(-1e3, min(1e3, comparison.change)), 4)
    return Cell(sentences.change_of(comparison, words), aside, order)
