"""The morning read. To add a section, write a function like those below and list it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from meigara.filings.page import credit
from meigara.learning.scorecard.text import headline_text, verdict_badge
from meigara.pages import sentences
from meigara.pages.attention.wording import signed_money
from meigara.pages.company.cards import Card as Evaluated
from meigara.pages.company.note import night_section
from meigara.pages.company.page import evaluation_blocks, evaluation_figure, relation_lines
from meigara.pages.morning import overview, stories
from meigara.pages.morning.briefing import Briefing
from meigara.pages.morning.stories import Story
from meigara.pages.ranking import Stock
from meigara.pages.ranking_page import ranking_filters, ranking_table, stock_name
from meigara.pages.results_page import result_filters, results_table
from meigara.render.page import (
    Block,
    Browsing,
    Bullets,
    Card,
    Cell,
    Chart,
    Column,
    Details,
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
from meigara.rotation.results.wording import headline
from meigara.screening.screens.changes import report_blocks

_BRIEF_ROWS = 30
_UNFOLDED_CARDS, _MOST_CANDIDATES = 12, 6
_PATH_DAYS = 120


@dataclass(frozen=True)
class _Morning:
    briefing: Briefing
    words: Wording
    is_brief: bool
    has_alerts: bool
    _anchored: set[str] = field(default_factory=set)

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

    def readings(self, code: str) -> list[Text]:
        found = self.briefing.readings.get(code, [])
        return [Text(f"{each.title}: {each.text}", "muted") for each in found]

    @cached_property
    def stories(self) -> list[Story]:
        return stories.stories(self.briefing, self.words)

    @cached_property
    def evaluations(self) -> dict[str, Evaluated]:
        """Those that get a card. The rules' sentences are alike for all, and stay in `explain`."""
        cards = self.briefing.cards if self.briefing.ranking.track == "model" else {}
        return {k: x for k, x in cards.items() if x.stock.is_newly_evaluated or not self.is_brief}

    def anchor(self, code: str) -> Link | None:
        """A saved page's links to a stock lead to its evaluation, or else to its first card."""
        if code in self.evaluations or code in self._anchored:
            return None
        self._anchored.add(code)
        return Link.stock(self.briefing.ranking.market, code)

    def story_name(self, story: Story) -> Text:
        return Text(story.label, link=Link.stock(self.briefing.ranking.market, story.stock.code))

    def story_cards(self, section: str) -> list[Card]:
        """What needs attention leads a card, and the rest of its results and news follow."""
        words, whole = self.words, self.briefing.own.change.value

        def card(story: Story, has_chart: bool) -> Card:
            stock, move = story.stock, story.stock.day_return
            path = [(at, each.adjusted) for at, each in enumerate(stock.closes[-_PATH_DAYS:])]
            weight = stock.value / whole if whole > 0 else None
            rest = story.results + story.other
            blocks = [
                Bullets([text for _, text in story.concerns] or rest),
                Bullets([replace(text, tone="muted") for text in rest if story.concerns]),
                Chart(words("stock.price_path"), [Series("", path)], is_small=True)
                if has_chart
                else None,
                Text(words("day.holding", value=stock.value, weight=weight), "muted")
                if stock.value
                else None,
            ]
            change = "" if move is None else signed(words.numbers.change(move))
            return Card(self.story_name(story), blocks, change, self.anchor(stock.code))

        told = (each for each in self.stories if each.section == section)
        return [card(each, at < _UNFOLDED_CARDS) for at, each in enumerate(told)]

    def figures_card(self, stock: Stock) -> Card:
        """Why a stock may be worth a look, what it costs, and where it stands."""
        briefing, words = self.briefing, self.words
        disclosure, related = briefing.disclosures.get(stock.code), briefing.relations[stock.code]
        why = (reason.worded(words) for reason in briefing.reasons.get(stock.code, ()))
        standing = sentences.standing(stock, briefing.ranking, words)
        blocks = [
            Bullets([*why, *(headline(disclosure, words) if disclosure else ())]),
            *relation_lines(related, words),
            *self.readings(stock.code),
            Text(words.joined(sentences.cost(stock, words), standing), "muted"),
        ]
        name = stock_name(briefing.ranking, stock, words, "")
        return Card(name, blocks, anchor=self.anchor(stock.code))


def morning_page(
    briefing: Briefing, words: Wording, *, is_brief: bool = False, alerts: Sequence[Block] = ()
) -> Page:
    """The day's report, with every listed stock to browse.

    One that `is_brief`, for Markdown or the dashboard, has the heads of the lists and only the
    night's own evaluations. `alerts` say what has gone wrong since, in place of "sound".
    """
    morning = _Morning(briefing, words, is_brief, bool(alerts))
    sections = (
        _attention,
        _own_results,
        _week_ahead,
        _notes,
        _watchlist,
        _candidates,
        _screens,
        _results,
        _cards,
        _ranking,
        _tiers,
        _scorecard,
        _run,
        _limits,
    )
    blocks = [*_opening(morning, alerts), *(section(morning) for section in sections)]
    return Page(overview.title(briefing.ranking, words), words, blocks)


def _opening(morning: _Morning, alerts: Sequence[Block]) -> list[Block]:
    """Whatever is broken, then the user's day beside the market's."""
    briefing, words = morning.briefing, morning.words
    own, change, market = briefing.own, briefing.own.change, briefing.breadth

    def moved(label: str, move: float | None, aside: str = "") -> dict[str, Text]:
        return {} if move is None else {label: signed(words.numbers.change(move), aside=aside)}

    figures: dict[str, str | Text] = {}
    if change.change is None:
        figures |= moved(words("tile.watched"), own.mean_return)
    else:
        figures |= moved(words("tile.held"), change.day_return, signed_money(change.change, words))
    figures |= moved(change.index, change.index_return) or moved(
        words("tile.median"), market.median
    )
    if change.value:
        figures[words("tile.value")] = words.numbers.money(change.value)
    elif market.median is not None:
        figures[words("tile.breadth")] = f"{market.rose:,} / {market.fell:,}"
    return [
        *(alerts or [None if briefing.is_sound else Text(words("health.unsound"), "warning")]),
        *(notice for notice in overview.notices(briefing, words) if notice.is_warning),
        Tiles(figures) if figures else None,
    ]


def _attention(morning: _Morning) -> Section:
    cards = morning.story_cards("attention")
    is_calm = morning.briefing.own.stocks and not cards
    calm = morning.words("day.no_attention") if is_calm else None
    return morning.section("attention", Grid(cards, _UNFOLDED_CARDS), calm)


def _own_results(morning: _Morning) -> Section:
    return morning.section("own_results", Grid(morning.story_cards("own_results"), _UNFOLDED_CARDS))


def _week_ahead(morning: _Morning) -> Section:
    words, market = morning.words, morning.briefing.ranking.market
    lines = [
        (
            Text(words.numbers.near_day(each.due_on), "strong"),
            Text(f"{each.code} {each.name}", link=Link.stock(market, each.code)),
            Text(each.worded(words), "muted"),
        )
        for each in morning.briefing.own.coming
    ]
    return Section("week_ahead", words("week_ahead.title"), [Bullets(lines, _UNFOLDED_CARDS)])


def _notes(morning: _Morning) -> Section:
    return night_section(morning.briefing.company_notes, morning.briefing.ranking, morning.words)


def _watchlist(morning: _Morning) -> Section:
    """Every watched stock's price change, the best first, and then the lesser news."""
    briefing, words = morning.briefing, morning.words
    own = briefing.own
    told = [each for each in morning.stories if each.stock.code in own.stocks]
    columns = [
        Column("stock", words("column.stock")),
        Column("day_return", words("portfolio.column.day_return"), "change"),
        Column("close", words("column.close"), "price"),
        Column("day_change", words("portfolio.column.day_change"), "figure"),
        Column("value", words("portfolio.column.value"), "money"),
    ][: None if own.title == "holdings" else 3]

    def row(story: Story) -> list[Cell]:
        stock, amount = story.stock, story.stock.day_change
        change = None if amount is None else signed(signed_money(amount, words), value=amount)
        close = stock.closes[-1].close if stock.closes else None
        cells: list[Cell] = [
            morning.story_name(story),
            stock.day_return,
            close,
            change,
            stock.value or None,
        ]
        return cells[: len(columns)]

    by_move = sorted(told, key=lambda x: (x.stock.day_return is None, -(x.stock.day_return or 0)))
    news: list[tuple[str | Text, ...]] = [
        (morning.story_name(x), "·", *x.other) for x in told if x.section == "own_news"
    ]
    readings: list[tuple[str | Text, ...]] = [
        (morning.story_name(each), *found)
        for each in told
        if (found := morning.readings(each.stock.code))
    ]
    filings = (news.filing for found in briefing.filings.values() for news in found)
    return morning.section(
        "watchlist",
        Table(columns, list(map(row, by_move)), is_list=True),
        Section("", words("section.own_news"), [Bullets(news, _UNFOLDED_CARDS)]),
        Details(words("section.signals"), [Bullets(readings)]),
        Text(words("stock.not_listed", codes=briefing.unlisted), "muted")
        if briefing.unlisted
        else None,
        credit(filings, words),
        title=own.title,
    )


def _candidates(morning: _Morning) -> Section:
    briefing = morning.briefing
    cards = [morning.figures_card(stock) for stock in briefing.candidates[:_MOST_CANDIDATES]]
    title = "candidates" if briefing.ranking.ranked else "quant_candidates"
    return morning.section("candidates", Grid(cards), title=title)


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
        Text(words("track.rules_notice"), "muted") if ranking.track == "rules" else None,
        Notice(overview.origins(ranking, words), False),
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
    record, words = morning.briefing.headline, morning.words
    verdict = record.ic.verdict
    badge = "" if verdict == "too_early" else verdict_badge(verdict, words)
    more = Text(words("scorecard_link.more"), "muted", link=Link("scorecard", {}))
    return morning.section("scorecard", (badge, headline_text(record, words)), more)


def _run(morning: _Morning) -> Section:
    """One line, with the coverage and the night's choices folded under it."""
    briefing, words = morning.briefing, morning.words
    rows: list[list[str | Text]] = []
    for code, choice in briefing.choices.items():
        if stock := briefing.ranking.by_code.get(code):
            # Why stocks were left out is said once, among the day's notices.
            brief = choice._replace(cause=None) if choice.status == "left_out" else choice
            outcome = sentences.outcome(brief, briefing.cards.get(code), words)
            rows.append([morning.name(stock), sentences.reason(choice, words), outcome])
    columns = [Column(key, words(f"column.{key}")) for key in ("stock", "why", "outcome")]
    line = overview.run_line(briefing, words, is_sound=briefing.is_sound and not morning.has_alerts)
    notes = (x for x in overview.step_notes(briefing, words) if not x.is_warning)
    details: list[Block] = [
        overview.coverage(briefing, words),
        *notes,
        Table(columns, rows, is_list=True),
    ]
    return morning.section("chosen", line, Details(words("section.chosen"), details), title="run")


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
                *morning.readings(stock.code),
            ],
            evaluation_figure(evaluated, words),
            link,
        )

    if briefing.leaders and not morning.is_brief:
        cards = list(map(morning.figures_card, briefing.leaders))
        return morning.section("leaders", Grid(cards, 6))
    shown = list(morning.evaluations.values())
    intro = Text(words("card.intro"), "muted") if shown and not morning.is_brief else None
    return morning.section("cards", intro, Grid(list(map(card, shown)), 6))


def _limits(morning: _Morning) -> Section:
    words = morning.words
    return morning.section(
        "limits",
        Bullets([Text(limit, "muted") for limit in overview.limits(words)]),
        Text(words("report.advice"), "strong"),
        None if morning.briefing.own.stocks else Text(words("stock.none_watched"), "muted"),
    )
