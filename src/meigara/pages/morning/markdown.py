"""The report as Markdown: the same story as the HTML, with long tables cut to their head."""

from collections.abc import Iterable, Iterator

from meigara.learning.scorecard.text import headline_text
from meigara.pages import sentences
from meigara.pages.company.cards import Card
from meigara.pages.morning import overview
from meigara.pages.morning.briefing import Briefing
from meigara.pages.tables import Table, ranking_table, results_table, selection_table
from meigara.render.escaping import for_markdown
from meigara.render.wording import Wording

_MOST_ROWS = 30


def render_markdown(briefing: Briefing, words: Wording) -> str:
    """The day's report. Every block escapes its own text."""
    return "\n\n".join(filter(None, _blocks(briefing, words))) + "\n"


def _blocks(briefing: Briefing, words: Wording) -> Iterator[str]:
    ranking = briefing.ranking
    yield _heading(1, f"Meigara: {overview.title(ranking, words)}")
    yield for_markdown(overview.health(briefing, words))
    yield _list(
        [
            *(f"{'⚠ ' * each.is_warning}{each.text}" for each in overview.notices(briefing, words)),
            overview.why_unranked(briefing, words),
            words("track.rules_notice") if ranking.track == "rules" else "",
            words("health.spent", **briefing.spending._asdict()),
        ]
    )
    yield from _changes(briefing, words)

    yield _heading(2, words("section.ranking" if ranking.ranked else "section.quant_ranking"))
    yield for_markdown(overview.ranking_legend(ranking, words))
    yield _table(ranking_table(ranking, ranking.leaders[:_MOST_ROWS], words), words)
    yield _more(len(ranking.leaders), words)

    yield _heading(2, words("section.results"))
    yield for_markdown(overview.results_count(briefing.disclosures, words))
    if disclosures := list(briefing.disclosures.values()):
        yield for_markdown(words("results.legend"))
        yield _table(results_table(ranking, disclosures[:_MOST_ROWS], words), words)
        yield _more(len(disclosures), words)

    if briefing.choices:
        yield _heading(2, words("section.chosen"))
        yield _table(selection_table(briefing, words), words)
    if cards := [card for card in briefing.cards.values() if card.stock.is_newly_evaluated]:
        yield _heading(2, words("section.cards"))
        for card in cards:
            yield from _card(card.worded(words), briefing, words)

    yield _heading(2, words("section.scorecard"))
    yield for_markdown(headline_text(briefing.headline, words))
    yield _heading(2, words("section.limits"))
    yield _list(overview.limits(words))
    yield for_markdown(words("report.advice"))


def _changes(briefing: Briefing, words: Wording) -> Iterator[str]:
    if briefing.watched:
        yield _heading(2, words("section.watchlist"))
        yield _list(
            f"{sentences.label(stock, words)}: "
            + words.joined(
                *sentences.news(stock, briefing, words)
                or [sentences.standing(stock, briefing.ranking, words), words("stock.no_news")]
            )
            for stock in briefing.watched
        )
    yield _heading(2, words("section.tiers"))
    groups = overview.tier_moves(briefing, words)
    yield "" if groups else for_markdown(words("tiers.none"))
    for heading, stocks in groups.items():
        yield _heading(3, heading)
        yield _list(
            f"{sentences.label(stock, words)}: "
            + words.joined(sentences.tier_change(stock, words), sentences.tier_cause(stock, words))
            for stock in stocks[:_MOST_ROWS]
        )
        yield _more(len(stocks), words)


def _card(card: Card, briefing: Briefing, words: Wording) -> Iterator[str]:
    code = card.stock.code
    readings = (f"{each.title}: {each.text}" for each in briefing.readings.get(code, []))
    related = sentences.related(briefing.relations[code], words)
    yield _heading(3, sentences.label(card.stock, words))
    yield for_markdown(sentences.verdict(card, words))
    yield for_markdown(card.evaluation.summary)
    yield _list([*sentences.findings(card, words), *related, *readings])


def _heading(level: int, text: str) -> str:
    return f"{'#' * level} {for_markdown(text)}"


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {for_markdown(item)}" for item in items if item)


def _more(count: int, words: Wording) -> str:
    return words("report.more_in_html", count=count - _MOST_ROWS) if count > _MOST_ROWS else ""


def _table(table: Table, words: Wording) -> str:
    at = int(table.columns[0] == "rank")

    def line(stock: str, cells: list[str]) -> str:
        texts = (for_markdown(text, inline=True) for text in (*cells[:at], stock, *cells[at:]))
        return f"| {' | '.join(texts)} |"

    headings = line(words("column.stock"), [words(f"column.{name}") for name in table.columns])
    rows = (
        line(sentences.label(stock, words), list(map(str, cells))) for stock, cells in table.rows
    )
    return (
        "\n".join([headings, "|" + "---|" * (len(table.columns) + 1), *rows]) if table.rows else ""
    )
