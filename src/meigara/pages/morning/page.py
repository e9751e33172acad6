"""The morning read. To add a section, write a function like those below and list it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from meigara.filings.page import credit, news_line
from meigara.learning.scorecard.page import verdict_badge
from meigara.learning.scorecard.text import headline_text
from meigara.pages import sentences
from meigara.pages.company.cards import Card as Evaluated
from meigara.pages.company.page import evaluation_blocks, evaluation_figure, relation_lines
from meigara.pages.morning import overview
from meigara.pages.morning.briefing import Briefing
from meigara.pages.ranking import Stock
from meigara.pages.ranking_page import ranking_filters, ranking_table, stock_name
from meigara.pages.results_page import result_filters, results_table
from meigara.render.page import (
    Block,
    Browsing,
    Bullets,
    Card,
    Chart,
    Column,
    Grid,
    Link,
    Notice,
    Page,
    Section,
    Series,
    Table,
    Text,
    Tiles,
    signed,
)
from meigara.render.wording import Wording
from meigara.screening.screens.changes import report_blocks

_BRIEF_ROWS = 30
_QUIET_WATCHED = 18


@dataclass(frozen=True)
class _Morning:
    briefing: Briefing
    words: Wording
    is_brief: bool

    def section(self, key: str, *blocks: Block, title: str = "") -> Section:
        nav = self.words(f"nav.{key}") if f"nav.{key}" in self.words else ""
        return Section(key, self.words(f"section.{title or key}"), blocks, nav)

    def name(self, stock: Stock) -> Text:
        return stock_name(self.briefing.ranking, stock, self.words)

    @property
    def most(self) -> int | None:
        return _BRIEF_ROWS if self.is_brief else None

    def rest(self, count: int) -> Block:
        left = count - (self.most or count)
        return Text(self.words("page.more_rows", count=left), "muted") if left > 0 else None

    def readings(self, stock: Stock) -> list[Block]:
        found = self.briefing.readings.get(stock.code, [])
        return [Text(f"{each.title}: {each.text}", "muted") for each in found]


def morning_page(
    briefing: Briefing, words: Wording, *, is_brief: bool = False, alerts: Sequence[Block] = ()
) -> Page:
    """The day's report, with every listed stock to browse.

    One that `is_brief`, for Markdown or the dashboard, has the heads of the lists and only the
    night's own evaluations. `alerts` say what has gone wrong since, in place of "sound".
    """
    morning = _Morning(briefing, words, is_brief)
    sections = (
        _watchlist,
        _screens,
        _tiers,
        _ranking,
        _results,
        _scorecard,
        _chosen,
        _cards,
        _limits,
    )
    blocks = [*_opening(morning, alerts), *(section(morning) for section in sections)]
    return Page(overview.title(briefing.ranking, words), words, blocks)


def _opening(morning: _Morning, alerts: Sequence[Block]) -> list[Block]:
    briefing, words = morning.briefing, morning.words
    ranking, count = briefing.ranking, words.numbers.count
    health = words("health.sound" if briefing.is_sound else "health.unsound")
    figures = {
        words("tile.traded", listed=len(ranking.stocks)): count(briefing.traded),
        words("tile.passed"): count(len(ranking.passing)),
        words("tile.ranked"): count(len(ranking.ranked)),
        words("tile.evaluated", selected=len(briefing.choices)): count(briefing.evaluated),
        words("tile.results"): count(len(briefing.disclosures)),
        words("tile.spent", month=briefing.spending.month): words.numbers.usd(
            briefing.spending.day
        ),
    }
    return [
        *(alerts or [Text(health, "good" if briefing.is_sound else "warning")]),
        *overview.notices(briefing, words),
        Tiles(figures),
        Text(words("track.rules_notice"), "muted") if ranking.track == "rules" else None,
    ]


def _watchlist(morning: _Morning) -> Section:
    """Every watched stock that has news, then quiet ones while there is room."""
    briefing, words = morning.briefing, morning.words
    news = {stock.code: sentences.news(stock, briefing, words) for stock in briefing.watched}
    stocks = sorted(briefing.watched, key=lambda stock: not news[stock.code])
    shown = stocks[: max(sum(map(bool, news.values())), _QUIET_WATCHED)]

    def card(stock: Stock) -> Card:
        filed = sentences.filing_sentences(stock.code, briefing, words)
        lines = [news_line(filed[x], x) if x in filed else x for x in news[stock.code]]
        closes = list(enumerate(briefing.price_paths.get(stock.code, [])))
        move = signed(words.numbers.move(stock.move.rounded().total)) if stock.move else ""
        blocks = [
            Text(sentences.standing(stock, briefing.ranking, words), "muted"),
            Bullets(lines) if news[stock.code] else words("stock.no_news"),
            *morning.readings(stock),
            Chart(words("stock.price_path"), [Series("", closes)], is_small=True),
            Text(sentences.cost(stock, words), "muted"),
        ]
        total = Text(words.numbers.score(stock.total), aside=move) if stock.rank else ""
        return Card(morning.name(stock), blocks, total)

    left = len(stocks) - len(shown)
    told = (each.filing for found in briefing.filings.values() for each in found)
    rest = Text(words("stock.more_watched", count=left), "muted") if left else None
    return morning.section("watchlist", Grid(list(map(card, shown))), rest, credit(told, words))


def _screens(morning: _Morning) -> Section:
    return morning.section("screens", *report_blocks(morning.briefing.screens, morning.words))


def _tiers(morning: _Morning) -> Section:
    words = morning.words

    def line(stock: Stock) -> Text:
        why = words.joined(sentences.tier_change(stock, words), sentences.tier_cause(stock, words))
        return replace(morning.name(stock), aside=why)

    cards = [
        Card(
            (heading, Text(words.numbers.count(len(stocks)), "label")),
            [Bullets(list(map(line, stocks[: morning.most])), 4), morning.rest(len(stocks))],
        )
        for heading, stocks in overview.tier_moves(morning.briefing, words).items()
    ]
    is_quiet = morning.briefing.ranking.ranked and not cards
    return morning.section("tiers", words("tiers.none") if is_quiet else Grid(cards))


def _ranking(morning: _Morning) -> Section:
    ranking, words = morning.briefing.ranking, morning.words
    if morning.is_brief:
        table = ranking_table(ranking, ranking.leaders[: morning.most], words)
    else:
        browsing = Browsing(ranking_filters(words), words("browse.all_sectors"))
        table = replace(ranking_table(ranking, ranking.stocks, words), browsing=browsing)
    return morning.section(
        "ranking",
        Notice(overview.why_unranked(morning.briefing, words)),
        table,
        morning.rest(len(ranking.leaders)),
        title="ranking" if ranking.ranked else "quant_ranking",
    )


def _results(morning: _Morning) -> Section:
    briefing, words = morning.briefing, morning.words
    disclosures = list(briefing.disclosures.values())
    browsing = Browsing(result_filters(words), words("browse.all_sectors"))
    table = results_table(briefing.ranking, disclosures[: morning.most], words)
    return morning.section(
        "results",
        overview.results_count(briefing.disclosures, words),
        table if morning.is_brief else replace(table, browsing=browsing),
        morning.rest(len(disclosures)),
    )


def _scorecard(morning: _Morning) -> Section:
    headline, words = morning.briefing.headline, morning.words
    verdict = headline.ic.verdict
    badge = "" if verdict == "too_early" else verdict_badge(verdict, words)
    more = Text(words("scorecard_link.more"), "muted", link=Link("scorecard", {}))
    return morning.section("scorecard", (badge, headline_text(headline, words)), more)


def _chosen(morning: _Morning) -> Section:
    briefing, words = morning.briefing, morning.words
    rows: list[list[str | Text]] = []
    for code, choice in briefing.choices.items():
        if stock := briefing.ranking.by_code.get(code):
            # Why stocks were left out is said once, among the day's notices.
            brief = choice._replace(cause=None) if choice.status == "left_out" else choice
            outcome = sentences.outcome(brief, briefing.cards.get(code), words)
            rows.append([morning.name(stock), sentences.reason(choice, words), outcome])
    columns = [Column(key, words(f"column.{key}")) for key in ("stock", "why", "outcome")]
    return morning.section("chosen", Table(columns, rows, is_list=True))


def _cards(morning: _Morning) -> Section:
    briefing, words = morning.briefing, morning.words

    def card(evaluated: Evaluated) -> Card:
        stock = evaluated.stock
        due = words("stock.next_review", day=stock.next_due_on) if stock.next_due_on else ""
        related = relation_lines(briefing.relations[stock.code], words)
        more = [*related, Text(words.joined(sentences.cost(stock, words), due), "muted")]
        link = Link.stock(briefing.ranking.market, stock.code)
        choice = briefing.choices.get(stock.code)
        failure = choice and choice.is_failure and sentences.cause(choice, words)
        is_new = stock.is_newly_evaluated and not morning.is_brief
        return Card(
            (morning.name(stock), Text(words("card.tonight"), "label") if is_new else ""),
            [
                Text(sentences.standing(stock, briefing.ranking, words), "muted"),
                Notice(words("cited.failed", cause=failure), True) if failure else None,
                *evaluation_blocks(evaluated, words, more),
                *morning.readings(stock),
            ],
            evaluation_figure(evaluated, words),
            link,
        )

    shown = [
        c for c in briefing.cards.values() if c.stock.is_newly_evaluated or not morning.is_brief
    ]
    intro = Text(words("card.intro"), "muted") if shown and not morning.is_brief else None
    return morning.section("cards", intro, Grid(list(map(card, shown)), 6))


def _limits(morning: _Morning) -> Section:
    words = morning.words
    return morning.section(
        "limits",
        Bullets([Text(limit, "muted") for limit in overview.limits(words)]),
        Text(words("report.advice"), "strong"),
        None if morning.briefing.watched else Text(words("stock.none_watched"), "muted"),
    )
