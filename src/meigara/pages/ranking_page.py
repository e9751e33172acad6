"""The ranking as a table and as a page."""

from collections.abc import Sequence

import polars as pl

from meigara.learning.tables import PARTS
from meigara.pages import export, sentences
from meigara.pages.filtering import FIGURES, tags_of
from meigara.pages.morning import overview
from meigara.pages.ranking import Ranking, Stock
from meigara.pages.stored_day import StoredDay
from meigara.render.numbers import MISSING
from meigara.render.page import Block, Cell, Column, Link, Notice, Page, Row, Table, Text, signed
from meigara.render.wording import Wording
from meigara.screening import shown

_PILLARS = ("quant", "value", "quality", "growth", "momentum", "stability")
_FORMATS = {"stock": "", "rank": "count", "tier": "count", "lot": "money", "close": "price"}
_FORMATS |= dict.fromkeys(shown.MULTIPLES, "multiple")
_FORMATS |= dict.fromkeys(("yield", "forecast_yield"), "percent")
_STARTING_LOW = ("rank", "tier", "lot", *shown.MULTIPLES)
# What a narrow terminal does without, the last first.
_OPTIONAL = (
    "quality",
    "growth",
    "close",
    "lot",
    "forecast_per",
    "per",
    "stability",
    "pbr",
    "forecast_yield",
    "yield",
    "quant",
)


def ranking_page(
    ranking: Ranking,
    stocks: Sequence[Stock],
    words: Wording,
    part: slice = slice(None),
    *,
    is_detailed: bool = False,
    remarks: Sequence[Block] = (),
    today: StoredDay | None = None,
) -> Page:
    """A `part` of some stocks. CSV and JSON have all, with the user's metrics of `today`."""

    def data() -> pl.DataFrame:
        rows = export.ranking_rows(ranking, stocks, words)
        return export.with_own_metrics(rows, today) if today else rows

    changed = "" if is_detailed else overview.scoring_change(ranking, words)
    unranked = words.joined(words("unranked.notice"), overview.rules_left_behind(ranking, words))
    return Page(
        overview.title(ranking, words),
        words,
        [
            track_remark(ranking, words),
            None if ranking.ranked else Notice(unranked),
            Notice(changed),
            Notice(overview.origins(ranking, words), False),
            ranking_table(ranking, stocks[part], words, is_detailed=is_detailed),
            None if stocks else words("ranking.empty"),
            *remarks,
        ],
        data=data,
        headings=export.headings(words),
    )


def ranking_table(
    ranking: Ranking, stocks: Sequence[Stock], words: Wording, *, is_detailed: bool = True
) -> Table:
    """Totals with their moves, or the quant pillars on a day when no stock has a rank.

    One that `is_detailed` also has the parts of each move, the sector, and why a rank is missing.
    """
    scores = ("tier", "total", *PARTS, "quant") if ranking.ranked else _PILLARS
    in_lots = any(stock.lot_cost != stock.close for stock in ranking.stocks)
    ratios = [
        key
        for key in ("per", "forecast_per", "pbr", "yield", "forecast_yield")
        if not key.startswith("forecast") or any(map(FIGURES[key], ranking.stocks))
    ]
    figures = [*scores, *ratios, "lot" if in_lots else "close"]
    optional = _OPTIONAL if ranking.ranked else _OPTIONAL[:-1]
    headings = {key: shown.label(key, words, ranking.market) for key in shown.MULTIPLES}
    columns = [
        Column(
            key,
            headings.get(key) or words(f"column.{key}"),
            _FORMATS.get(key, "score"),
            optional=optional.index(key) + 1 if key in optional else 0,
            starts_low=key in _STARTING_LOW,
        )
        for key in ("rank", "stock", *figures)
    ]

    def row(stock: Stock) -> Row:
        moves = _moves(stock, is_detailed)
        remark = _remark(stock, ranking, words) if is_detailed else None
        cells: list[Cell] = [
            _rank(stock, ranking, words),
            stock_name(ranking, stock, words, remark),
        ]
        for key in figures:
            value = FIGURES[key](stock)
            mark = sentences.ORIGIN_MARKS.get(stock.origin, "") if key == "business" else ""
            if key in moves or mark:
                move = signed(words.numbers.move(moves[key])) if key in moves else ""
                cells.append(Text(mark + words.numbers.score(value), value=value, aside=move))
            elif value is None and key in shown.MULTIPLES:
                inverse = shown.MULTIPLES[key]
                cells.append(shown.shown(key, {inverse: getattr(stock, inverse)}, words).text)
            else:
                cells.append(value)
        return stock_row(stock, cells, tags_of(stock), words)

    legend = overview.ranking_legend(ranking, words, with_moves=is_detailed)
    return Table(columns, list(map(row, stocks)), note=legend, is_list=True)


def stock_name(ranking: Ranking, stock: Stock, words: Wording, remark: str | None = None) -> Text:
    """Code and name, starred if watched, leading to the stock. A `remark` follows its sector."""
    sector = words.label("sector", stock.sector)
    return Text(
        "★ " * stock.is_watched + sentences.label(stock, words),
        link=Link.stock(ranking.market, stock.code),
        aside="" if remark is None else words.listed(sector, remark),
    )


def stock_row(stock: Stock, cells: Sequence[Cell], tags: Sequence[str], words: Wording) -> Row:
    """A row that a search also finds by the stock's name in the other language."""
    other = stock.name_en if words.language == "ja" else stock.name_en and stock.name
    sector = words.label("sector", stock.sector) if stock.sector else ""
    names = [other] if other else []
    return Row(cells, is_strong=stock.is_watched, tags=tags, category=sector, names=names)


def ranking_filters(words: Wording) -> dict[str, str]:
    """The label of each of `tags_of`."""
    tiers = {f"tier{tier}": words("ranking.tier", tier=tier) for tier in (1, 2, 3, 4)}
    others = {tag: words(f"browse.{tag}") for tag in ("rose", "fell", "waiting", "filtered")}
    return {"watched": words("browse.watched")} | tiers | others


def track_remark(ranking: Ranking, words: Wording) -> Block:
    """That no model was used, on the `rules` track."""
    return Text(words("track.rules_short"), "muted") if ranking.track == "rules" else None


def _rank(stock: Stock, ranking: Ranking, words: Wording) -> Text:
    rank = stock.rank if ranking.ranked else stock.quant_rank
    aside: str | Text = ""
    if gained := stock.places_gained:
        aside = signed(f"{'↑' if gained > 0 else '↓'}{abs(gained)}")
    elif stock.rank and not stock.rank_before and ranking.compared_with:
        aside = words("ranking.new")
    return Text(str(rank or MISSING), value=rank, aside=aside)


def _moves(stock: Stock, with_parts: bool) -> dict[str, float]:
    if stock.move is None:
        return {}
    parts = stock.move.rounded()
    moves = {"total": parts.total} | (parts._asdict() if with_parts else {})
    return {key: points for key, points in moves.items() if round(points, 2)}


def _remark(stock: Stock, ranking: Ranking, words: Wording) -> str:
    if not stock.rank:
        return sentences.absence(stock, words) if ranking.ranked or not stock.passes else ""
    has_fallen = (stock.places_gained or 0) < 0 < stock.newcomers_above
    return words("stock.newcomers", count=stock.newcomers_above) if has_fallen else ""
