"""The ranking and the results as figures, for a spreadsheet or a program."""

from collections.abc import Iterable

import polars as pl

from meigara.learning.tables import PARTS
from meigara.market.fields import FIELDS
from meigara.pages import sentences
from meigara.pages.filtering import ITEMS
from meigara.pages.ranking import Ranking, Stock
from meigara.pages.stored_day import StoredDay
from meigara.render.wording import Wording
from meigara.rotation.nights import stored_nights
from meigara.rotation.results.findings import Disclosure
from meigara.screening.formulas.own_metrics import own_metrics
from meigara.screening.formulas.reading import formula_values
from meigara.screening.tables import COLUMNS

_STANDING = ("rank", "rank_before", "tier", "total")
_SCORES = (*PARTS, "quality", "growth", "stability", "quant")
_FIGURES = (
    *(f"{name}_score" for name in _SCORES),
    *("quant_rank", "close", "lot_cost", "market_cap", "per", "pbr", "dividend_yield"),
    "next_due_on",
    *("forecast_per", "forecast_dividend_yield"),
)
_MOVES = tuple(f"{part}_move" for part in ("total", *PARTS))
_IDENTITY = ("market", "date", "track", "code", "name", "sector", "is_watched")
# Each figure given for an item, and its Japanese heading.
_COMPARED = {
    "{}": "四半期{}",
    "{}_year_before": "前年同期の{}",
    "forecast_{}": "修正後の{}予想",
    "forecast_{}_before": "修正前の{}予想",
}
_PROGRESS = ("progress_item", "progress", "usual_progress")
_REPORTED = ("disclosed_on", "period_end", "quarter")
RANKING_FIELDS = (*_IDENTITY, *_STANDING, *_MOVES, *_FIGURES, "why_unranked", "score_origin")
RESULT_FIELDS = (
    *_IDENTITY,
    *_REPORTED,
    *_PROGRESS,
    *(pattern.format(item) for item in ITEMS for pattern in _COMPARED),
)
# In English a heading is the column's name, as in the JSON.
JAPANESE_HEADINGS = {
    **{name: column.ja for name, column in (FIELDS | COLUMNS).items()},
    **{
        pattern.format(item): heading.format(FIELDS[item].ja)
        for item in ITEMS
        for pattern, heading in _COMPARED.items()
    },
    "market": "市場",
    "track": "評価方式",
    "is_watched": "ウォッチ",
    "rank": "順位",
    "rank_before": "前回の順位",
    "tier": "ティア",
    "total": "総合",
    "total_move": "総合の変化",
    "business_move": "事業の寄与",
    "value_move": "割安の寄与",
    "momentum_move": "勢いの寄与",
    "business_score": "事業",
    "quant_rank": "定量順位",
    "lot_cost": "1単元の金額",
    "per": "PER",
    "forecast_per": "予想PER",
    "pbr": "PBR",
    "next_due_on": "次回評価",
    "why_unranked": "順位がない理由",
    "score_origin": "事業スコアの由来",
    "quarter": "四半期",
    "progress_item": "進捗率の項目",
    "progress": "進捗率",
    "usual_progress": "例年の進捗率",
}


def ranking_rows(ranking: Ranking, stocks: Iterable[Stock], words: Wording) -> pl.DataFrame:
    """`RANKING_FIELDS` of each stock, unrounded."""
    rows = (
        (
            *_identity(ranking, stock, words),
            *(getattr(stock, name) for name in _STANDING),
            *((stock.move.total, *stock.move) if stock.move else [None] * len(_MOVES)),
            *(getattr(stock, name) for name in _FIGURES),
            None if stock.rank else sentences.absence(stock, words),
            stock.origin,
        )
        for stock in stocks
    )
    return _frame(rows, RANKING_FIELDS)


def with_own_metrics(rows: pl.DataFrame, today: StoredDay) -> pl.DataFrame:
    """With a last column for each of the user's metrics. One whose name is taken ends in `_own`."""
    if not (metrics := own_metrics(today.settings)):
        return rows
    formulas = {f"own {name}": metric.formula for name, metric in metrics.items()}
    nights = stored_nights(today.context)
    values = formula_values(today.context, formulas, [today.day], nights=nights).select(
        "code", *(pl.col(f"own {name}").alias(name) for name in metrics)
    )
    rows = rows.cast({"code": pl.String})  # it has no type in an empty list
    return rows.join(values, "code", how="left", suffix="_own", maintain_order="left")


def result_rows(
    ranking: Ranking, disclosures: Iterable[Disclosure], words: Wording
) -> pl.DataFrame:
    """`RESULT_FIELDS` of each disclosure. A forecast is given only where it was revised."""
    unknown = (None, None)
    rows = (
        (
            *_identity(ranking, ranking.by_code[each.code], words),
            *(getattr(each, name) for name in _REPORTED),
            *(each.progress or [None] * len(_PROGRESS)),
            *(
                amount
                for item in ITEMS
                for amount in (*each.growth.get(item, unknown), *each.revisions.get(item, unknown))
            ),
        )
        for each in disclosures
    )
    return _frame(rows, RESULT_FIELDS)


def headings(words: Wording) -> dict[str, str]:
    """A spreadsheet's headings, by field."""
    return JAPANESE_HEADINGS if words.language == "ja" else {}


def _identity(ranking: Ranking, stock: Stock, words: Wording) -> tuple[object, ...]:
    named = (stock.code, stock.name_in(words.language), stock.sector, stock.is_watched)
    return (ranking.market, ranking.day, ranking.track, *named)


def _frame(rows: Iterable[tuple[object, ...]], fields: tuple[str, ...]) -> pl.DataFrame:
    return pl.DataFrame(list(rows), fields, orient="row", infer_schema_length=None)
