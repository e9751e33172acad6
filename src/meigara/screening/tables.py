"""The columns of `quant_scores`, each with its labels and unit."""

import polars as pl

from meigara.market.fields import FIELDS, Column, Field
from meigara.market.tables import BALANCE_ITEMS, FLOW_ITEMS, DailyTable
from meigara.screening.metrics import METRICS, RATIOS


def _trailing(flow: Field) -> Column:
    return Column(f"{flow.name}_ttm", f"{flow.en}, 12 months", f"直近12か月{flow.ja}", flow.unit)


def _score(scored: Column) -> Column:
    return Column(f"{scored.name}_score", f"{scored.en} score", f"{scored.ja}スコア", "score")


_FEATURES = (
    *(FIELDS[name] for name in ("date", "code", "name", "sector", "close")),
    *(metric for name, metric in METRICS.items() if name not in RATIOS),
    *(_trailing(FIELDS[name]) for name in FLOW_ITEMS),
    *(FIELDS[name] for name in BALANCE_ITEMS),
    *(METRICS[name] for name in RATIOS),
    FIELDS["period_end"],
    Column("has_suspect_price", "Suspect price", "株価異常の疑い", "flag"),
    Column("history_days", "Days of prices", "株価の履歴日数", "days"),
    Column("days_since_trade", "Days since a trade", "約定からの日数", "days"),
    Column("statement_age_days", "Days since results", "決算からの日数", "days"),
)
_SCORES = (
    *(_score(METRICS[name]) for name in RATIOS),
    Column("value_score", "Value", "割安", "score"),
    Column("quality_score", "Quality", "質", "score"),
    Column("growth_score", "Growth", "成長", "score"),
    Column("momentum_score", "Momentum", "勢い", "score"),
    Column("stability_score", "Stability", "安定", "score"),
    Column("quant_score", "Quant", "定量", "score"),
    Column("hard_pass", "Passes the filters", "フィルター通過", "flag"),
    Column("fail_reason", "Filter failed", "除外理由", "text"),
    Column("percentile", "Percentile", "パーセンタイル", "score"),
    Column("doubts", "Doubts about its data", "データの疑義", "text"),
)

COLUMNS = {column.name: column for column in (*_FEATURES, *_SCORES)}
FEATURE_COLUMNS = pl.Schema({column.name: column.dtype for column in _FEATURES})
SCORE_COLUMNS = pl.Schema(
    {name: column.dtype for name, column in COLUMNS.items()} | {"hard_pass": pl.Int8()}
)
# What a row holds that no score goes into.
BEFORE_SCORING = frozenset((*FEATURE_COLUMNS, "hard_pass", "fail_reason", "doubts"))
QUANT_SCORES = DailyTable("quant_scores", SCORE_COLUMNS)


def column_named(name: str) -> Column:
    """A column of `quant_scores`. One that only stored days have is a fraction with no label."""
    return COLUMNS.get(name) or Column(name, name, name, "fraction")
