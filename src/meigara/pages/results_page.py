"""Results and revisions as a table and as a page."""

from collections.abc import Mapping, Sequence
from datetime import date

from meigara.pages import export
from meigara.pages.filtering import ITEMS, result_tags
from meigara.pages.morning import overview
from meigara.pages.ranking import Ranking
from meigara.pages.ranking_page import stock_name, stock_row, track_remark
from meigara.render.numbers import MISSING
from meigara.render.page import Card, Cell, Column, Grid, Page, Row, Table, Text, signed
from meigara.render.wording import Wording
from meigara.rotation.results.findings import Comparison, Disclosure
from meigara.rotation.results.wording import change_of, disclosed, period, worded

# A change from 0 is infinite, and sorts as this.
_LARGEST_CHANGE = 1e3


def results_page(
    ranking: Ranking,
    news: Mapping[str, Disclosure],
    found: Sequence[Disclosure],
    words: Wording,
    part: slice = slice(None),
    *,
    first: date | None = None,
    in_words: bool = False,
) -> Page:
    """A `part` of the disclosures `found` among the `news` from `first` on.

    They are a table, or `in_words` a few sentences each. CSV and JSON have all that were found.
    """
    since = words("results.from", day=first) if first else ""
    return Page(
        overview.title(ranking, words),
        words,
        [
            track_remark(ranking, words),
            words.joined(since, overview.results_count(news, words)),
            (_cards if in_words else results_table)(ranking, found[part], words),
        ],
        data=lambda: export.result_rows(ranking, found, words),
        headings=export.headings(words),
    )


def results_table(ranking: Ranking, disclosures: Sequence[Disclosure], words: Wording) -> Table:
    """Each single quarter, its progress and the forecast, dated unless all are of the day."""
    is_dated = any(each.disclosed_on != ranking.day for each in disclosures)
    keys = ("stock", *["date"] * is_dated, "period", *ITEMS, "progress", "revision")
    formats = {"stock": "", "revision": "", "date": "%Y-%m-%d"}
    columns = [Column(key, words(f"column.{key}"), formats.get(key, "figure")) for key in keys]

    def row(disclosure: Disclosure) -> Row:
        stock = ranking.by_code[disclosure.code]
        tier = words("ranking.tier", tier=stock.tier) if stock.tier else ""
        cells: list[Cell] = [
            stock_name(ranking, stock, words, tier),
            *[disclosure.disclosed_on] * is_dated,
            Text(period(disclosure, words), value=disclosure.quarter),
            *(_quarter(disclosure, item, words) for item in ITEMS),
            _progress(disclosure, words),
            _forecast(disclosure, words),
        ]
        return stock_row(stock, cells, result_tags(stock, disclosure), words)

    return Table(columns, list(map(row, disclosures)), note=words("results.legend"), is_list=True)


def result_filters(words: Wording) -> dict[str, str]:
    """The label of each of `result_tags` that a reader chooses from."""
    return {tag: words(f"browse.{tag}") for tag in ("watched", "raised", "cut")}


def _cards(ranking: Ranking, disclosures: Sequence[Disclosure], words: Wording) -> Grid:
    def card(disclosure: Disclosure) -> Card:
        stock = ranking.by_code[disclosure.code]
        tier = words("ranking.tier", tier=stock.tier) if stock.tier else ""
        name = stock_name(ranking, stock, words, words.listed(tier, str(disclosure.disclosed_on)))
        return Card(name, disclosed(disclosure, words))

    return Grid(list(map(card, disclosures)))


def _quarter(disclosure: Disclosure, item: str, words: Wording) -> Cell:
    pair = disclosure.growth.get(item)
    return _compared(pair, words.numbers.money(pair.new), words) if pair else None


def _progress(disclosure: Disclosure, words: Wording) -> Cell:
    if (progress := disclosure.progress) is None:
        return None
    usual = "" if progress.usual is None else words("results.usual", usual=progress.usual)
    if progress.done < 0:
        return Text(words("results.at_a_loss"), value=progress.done, aside=usual)
    # Operating profit is the rule, and goes without saying.
    item = "" if progress.item == "operating_profit" else words(f"item.{progress.item}")
    aside = words.listed(item, usual)
    return Text(words.numbers.share(progress.done), value=progress.done, aside=aside)


def _forecast(disclosure: Disclosure, words: Wording) -> Cell:
    """The main change of forecast, or else the new year's, with every finding beside it."""
    said = words.joined(*(worded(each, words) for each in disclosure.findings))
    if main := disclosure.main_change:
        if main.comparison:
            return _compared(main.comparison, said, words)
        return Text(words("results.at_a_loss_forecast"), value=disclosure.revision, aside=said)
    for item in ("operating_profit", "net_income", "sales"):
        if guided := disclosure.guidance.get(item):
            aside = words("results.next_year", item=words(f"item.{item}"))
            return _compared(guided, words.joined(aside, said and f"/ {said}"), words)
    return Text(MISSING, aside=said)


def _compared(comparison: Comparison, aside: str, words: Wording) -> Text:
    change = max(-_LARGEST_CHANGE, min(_LARGEST_CHANGE, comparison.change))
    return signed(change_of(comparison, words), value=change, aside=aside)
