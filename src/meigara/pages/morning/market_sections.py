"""The sections of the morning read that tell of the market, the ranking and the run."""

from dataclasses import replace

from meigara.learning.scorecard.text import headline_text, verdict_badge
from meigara.pages import sentences
from meigara.pages.company.cards import Card as Evaluated
from meigara.pages.company.page import evaluation_blocks, evaluation_figure, relation_lines
from meigara.pages.morning import overview
from meigara.pages.morning.layout import Morning
from meigara.pages.ranking import Stock
from meigara.pages.ranking_page import ranking_filters, ranking_table, stock_name
from meigara.pages.results_page import result_filters, results_table
from meigara.render.page import (
    Block,
    Browsing,
    Bullets,
    Card,
    Column,
    Details,
    Grid,
    Link,
    Notice,
    Section,
    Table,
    Text,
)
from meigara.rotation.results.wording import headline
from meigara.screening.screens.changes import report_blocks

_MOST_CANDIDATES = 6


def candidates_section(morning: Morning) -> Section:
    """The stocks new in Tier 1, or with no ranking, the best by quant score."""
    briefing = morning.briefing
    cards = [_figures_card(morning, stock) for stock in briefing.candidates[:_MOST_CANDIDATES]]
    title = "candidates" if briefing.ranking.ranked else "quant_candidates"
    return morning.section("candidates", Grid(cards), title=title)


def screens_section(morning: Morning) -> Section:
    """What entered and left each saved screen."""
    return morning.section("screens", *report_blocks(morning.briefing.screens, morning.words))


def tiers_section(morning: Morning) -> Section:
    """The stocks whose tier changed, and why."""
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


def ranking_section(morning: Morning) -> Section:
    """Every listed stock to browse, or in brief the first of the ranking."""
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


def results_section(morning: Morning) -> Section:
    """The day's disclosures across the market."""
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


def scorecard_section(morning: Morning) -> Section:
    """Whether the ranking has been any good, in one line."""
    record, words = morning.briefing.headline, morning.words
    verdict = record.ic.verdict
    badge = "" if verdict == "too_early" else verdict_badge(verdict, words)
    more = Text(words("scorecard_link.more"), "muted", link=Link("scorecard", {}))
    return morning.section("scorecard", (badge, headline_text(record, words)), more)


def run_section(morning: Morning) -> Section:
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


def cards_section(morning: Morning) -> Section:
    """The model's evaluations, or on the rules track the leaders' figures."""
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
        cards = [_figures_card(morning, stock) for stock in briefing.leaders]
        return morning.section("leaders", Grid(cards, 6))
    shown = list(morning.evaluations.values())
    intro = Text(words("card.intro"), "muted") if shown and not morning.is_brief else None
    return morning.section("cards", intro, Grid(list(map(card, shown)), 6))


def limits_section(morning: Morning) -> Section:
    """What the method cannot tell."""
    words = morning.words
    return morning.section(
        "limits",
        Bullets([Text(limit, "muted") for limit in overview.limits(words)]),
        Text(words("report.advice"), "strong"),
        None if morning.briefing.own.stocks else Text(words("stock.none_watched"), "muted"),
    )


def _figures_card(morning: Morning, stock: Stock) -> Card:
    """Why a stock may be worth a look, what it costs, and where it stands."""
    briefing, words = morning.briefing, morning.words
    disclosure, related = briefing.disclosures.get(stock.code), briefing.relations[stock.code]
    why = (reason.worded(words) for reason in briefing.reasons.get(stock.code, ()))
    standing = sentences.standing(stock, briefing.ranking, words)
    blocks = [
        Bullets([*why, *(headline(disclosure, words) if disclosure else ())]),
        *relation_lines(related, words),
        *morning.readings(stock.code),
        Text(words.joined(sentences.cost(stock, words), standing), "muted"),
    ]
    name = stock_name(briefing.ranking, stock, words, "")
    return Card(name, blocks, anchor=morning.anchor(stock.code))
