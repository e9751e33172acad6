"""One company's page. To add a section, write a function like those below and list it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from meigara.evaluation.results import IMPORTED
from meigara.pages import sentences
from meigara.pages.company import explanation_text, grounds
from meigara.pages.company.cards import Card as Evaluated
from meigara.pages.company.explanation import Explanation, ScoredMetric
from meigara.pages.company.mine import Mine, own_sections
from meigara.pages.company.note import latest_section
from meigara.pages.morning import overview
from meigara.pages.ranking_page import stock_name, track_remark
from meigara.render.page import (
    Block,
    Bullets,
    Card,
    Column,
    Details,
    Grid,
    Line,
    Link,
    Page,
    Row,
    Section,
    Table,
    Text,
    Tiles,
    signed,
)
from meigara.render.wording import Wording
from meigara.rotation.relations.page import Relations
from meigara.rotation.results.wording import disclosed
from meigara.screening import shown
from meigara.screening.screens.sentences import faults, standing

if TYPE_CHECKING:
    from meigara.pages.company.history import Past


def company_page(
    explained: Explanation, words: Wording, past: Past | None = None, mine: Mine | None = None
) -> Page:
    """Where a stock stands and why, the answer before the detail; then its `past`, if given."""
    stock, ranking = explained.stock, explained.ranking
    sector = Link("screener", {"market": ranking.market, "sector": stock.sector})
    present = (
        _standing,
        _movement,
        _review,
        _results,
        _note,
        _metrics,
        _own_metrics,
        _screens,
        _evaluation,
        _relations,
        _signals,
    )
    charts, record = _past(explained, past, words) if past else ([], [])
    return Page(
        stock_name(ranking, stock, words).text,
        words,
        [
            (
                Text(words.label("sector", stock.sector), link=sector if stock.sector else None),
                f"· {overview.title(ranking, words)}",
            ),
            track_remark(ranking, words),
            *_figures(explained, words),
            *(own_sections(mine, words) if mine else ()),
            *charts,
            *(section(explained, words) for section in present),
            *record,
        ],
    )


def evaluation_figure(card: Evaluated, words: Wording) -> Line:
    """The grade, and the business score with its change."""
    change = signed(words.numbers.step(card.change)) if card.change else ""
    score = Text(words.numbers.count(card.evaluation.business_score), aside=change)
    return Text(card.evaluation.grade, "label"), score


def evaluation_blocks(card: Evaluated, words: Wording, more: Sequence[Block] = ()) -> list[Block]:
    """The summary, and folded under it the scores, catalysts, risks, evidence and any `more`."""
    card = card.worded(words)
    judged, evidence = card.evaluation, card.grounds.evidence
    is_contradicted = any(claim.status == "contradicted" for claim in evidence)
    counted = words("card.evidence_count", verified=card.verified, count=len(evidence))
    scores = [
        (
            Text(f"{words(f'category.{each.name}')} {each.as_fraction}", "strong"),
            signed(words.numbers.step(each.change)) if each.change else "",
            Text(each.justification, "muted", is_outside=True),
        )
        for each in card.categories
    ]
    details = [
        Section("", words("card.scores"), [Bullets(scores)]),
        Section("", words("card.catalysts"), [Bullets(list(map(_outside, judged.catalysts)))]),
        Section("", words("card.risks"), [Bullets(list(map(_outside, judged.risks)))]),
        Section("", counted, [Bullets(grounds.claim_lines(card.grounds, words))]),
        *(grounds.sources(card.grounds, judged.market, words) if judged.track == "model" else ()),
        Text(words(f"research.{card.grounds.research}"), "muted")
        if judged.track == "model" and judged.backend != IMPORTED
        else "",
        *more,
    ]
    warning = Text(words("claim.contradicted"), "bad") if is_contradicted else ""
    return [
        _outside(judged.summary),
        grounds.unchecked_figures(card.grounds, words),
        Text(sentences.verdict(card, words), "muted"),
        Details((words("card.details"), warning), details),
    ]


def relation_lines(known: Relations, words: Wording) -> list[Block]:
    """Competitors and themes, whose names a model may have written."""
    return list(map(_outside, sentences.related(known, words)))


def _figures(explained: Explanation, words: Wording) -> list[Block]:
    stock, numbers = explained.stock, words.numbers
    valuation = shown.valuation(explained.row, words, explained.ranking.market)
    figures = {words("column.close"): numbers.price(stock.close)}
    if stock.lot_cost != stock.close:
        figures[words("column.lot")] = numbers.money(stock.lot_cost)
    has_mark = any(figure.state == "not_meaningful" for _, figure in valuation)
    return [
        Tiles(figures | {label: figure.text for label, figure in valuation}),
        Text(words("figure.legend"), "muted") if has_mark else None,
    ]


def _standing(explained: Explanation, words: Wording) -> Section:
    said = explanation_text.standing(explained, words)
    return Section("standing", words("explain.standing"), said, nav=words("explain.standing"))


def _movement(explained: Explanation, words: Wording) -> Section:
    stock, before = explained.stock, explained.ranking.compared_with
    has_moved = before and (stock.rank or stock.rank_before)
    said = explanation_text.movement(explained, words) if has_moved else []
    return Section("movement", words("explain.move", day=before), said)


def _review(explained: Explanation, words: Wording) -> Section:
    return Section("review", words("explain.review"), explanation_text.review(explained, words))


def _results(explained: Explanation, words: Wording) -> Block:
    if (disclosure := explained.disclosure) is None:
        return None
    title = words("explain.results", day=disclosure.disclosed_on)
    return Section("results", title, disclosed(disclosure, words))


def _note(explained: Explanation, words: Wording) -> Block:
    disclosure = explained.disclosure
    return latest_section(explained.note, disclosure.disclosed_on if disclosure else None, words)


def _metrics(explained: Explanation, words: Wording) -> Section:
    def row(metric: ScoredMetric) -> list[Text]:
        name, *cells = explanation_text.metric_row(metric, words)
        values = (metric.value, metric.median, metric.score)
        return [Text(name), *(Text(x, value=value) for x, value in zip(cells, values, strict=True))]

    rows: list[Row | list[Text]] = []
    for pillar in explained.pillars:
        name = words("explain.pillar", pillar=words(f"pillar.{pillar.name}"), weight=pillar.weight)
        rows += [Row([name, "", "", pillar.score], is_strong=True), *map(row, pillar.metrics)]
    columns = [
        Column("metric", words("column.metric")),
        *(Column(key, words(f"column.{key}"), "figure") for key in ("own", "median")),
        Column("score", words("column.score"), "score", bar=100),
    ]
    metrics = [metric for pillar in explained.pillars for metric in pillar.metrics]
    is_starred = any(each.is_market_median and each.median is not None for each in metrics)
    note = words.joined(
        words("explain.few_peers") if is_starred else "",
        words("figure.rebound") if any(each.state == "low_base" for each in metrics) else "",
    )
    table = Table(columns, rows, note=note)
    return Section("metrics", words("explain.metrics", count=explained.sector_size), [table])


def _own_metrics(explained: Explanation, words: Wording) -> Section:
    rows: list[list[str | Text]] = [
        [
            metric.label(words.language),
            *(Text(words.figure(x, metric.format), value=x) for x in values),
        ]
        for metric, *values in explained.own_figures
    ]
    columns = [
        Column("metric", words("column.metric")),
        Column("own", words("column.own"), "figure"),
        Column("median", words("screen.column.median"), "figure"),
    ]
    return Section("own_metrics", words("screen.own_metrics"), [Table(columns, rows)])


def _screens(explained: Explanation, words: Wording) -> Section:
    said: list[Line] = [
        (Text(f"{name}:", "strong"), standing(result, explained.stock.code, words))
        for name, (result,) in explained.screens.results.items()
    ]
    broken = faults(explained.screens, words).values()
    return Section("screens", words("section.screens"), [Bullets([*said, *broken])])


def _evaluation(explained: Explanation, words: Wording) -> Section:
    blocks = evaluation_blocks(explained.card, words) if explained.card else []
    title = words("explain.evaluation")
    return Section("evaluation", title, blocks, nav=title)


def _relations(explained: Explanation, words: Wording) -> Section:
    return Section(
        "relations", words("relations.title"), relation_lines(explained.relations, words)
    )


def _signals(explained: Explanation, words: Wording) -> Section:
    readings = [f"{each.title}: {each.text}" for each in explained.readings]
    return Section("signals", words("explain.signals"), readings)


def _past(explained: Explanation, past: Past, words: Wording) -> tuple[list[Block], list[Block]]:
    """The charts, which stand near the top, and the sections that end the page."""
    from meigara.filings.page import stock_sections
    from meigara.pages.company.record_page import charts, record_sections

    return charts(past, words), [
        *record_sections(past, explained.ranking.market, words),
        *stock_sections(past.filings, words),
        _earlier(explained, past, words),
    ]


def _earlier(explained: Explanation, past: Past, words: Wording) -> Section:
    """The evaluations other than the one in force, expired ones included."""
    in_force = explained.card and explained.card.evaluation.date

    def card(each: Evaluated) -> Card:
        is_expired = each.evaluation.expires_on <= explained.ranking.day
        expired = Text(words("past.expired"), "warning") if is_expired else ""
        title = (words.numbers.day(each.evaluation.date), expired)
        return Card(title, evaluation_blocks(each, words), evaluation_figure(each, words))

    cards = [card(each) for each in past.cards if each.evaluation.date != in_force]
    return Section("earlier", words("past.evaluations"), [Grid(cards, 6)])


def _outside(text: str) -> Text:
    return Text(text, is_outside=True)
