"""What a field of the input is: its label, its format, and the words by which people name it."""

import re
import unicodedata

from meigara.market.fields import FIELDS, Column
from meigara.render.wording import Wording
from meigara.screening.formulas.names import DERIVED
from meigara.screening.metrics import METRICS

_QUALIFIERS = ("first_forecast_", "last_forecast_", "previous_")
_OF_SEGMENTS = {
    "sales_share": Column("sales_share", "Share of sales", "売上構成比", "fraction"),
    "segment_profit": Column("segment_profit", "Segment profit", "セグメント利益", "money"),
}
_OF_THE_PRICE = {
    **{column.name: column for column in DERIVED},
    "core_per": Column("core_per", "Core PER", "実質PER", "multiple"),
    "implied_growth": Column(
        "implied_growth",
        "Ten years' profit growth that would return 8% a year at a final PER of 15",
        "10年後のPERを15倍として年8%の収益に必要な利益成長率",
        "fraction",
    ),
}
_PROFIT = r"(?<!operating )(?<!gross )(?<!ordinary )(?<!pretax )(?:profits?|earnings|loss(?:es)?)\b"
# Each subject, as a part of a field's name and in a sentence. A field has the first that fits.
_SUBJECTS = {
    "roe": r"\broe\b|returns? on equity|自己資本利益率",
    "margin": r"margin|利益率",
    "equity_ratio": r"equity(?: ratio|[ -]to[ -]assets)|of (?:total )?assets|自己資本比率",
    "sales": r"sales|revenue|turnover|top line|売上|[増減]収|営業収益|経常収益",
    "operating_profit": r"operating (?:profit|income|loss|earnings)|営業(?:[利損増減]益|損失|赤字)",
    "ordinary_profit": r"(?:ordinary|recurring|pre-?tax) (?:profit|income|loss)|経常[利損増減赤]",
    "gross_profit": r"gross profit|売上総利益|粗利",
    "cash": r"cash|キャッシュ|cf|現金|現預金",
    "net_income": rf"net income|{_PROFIT}|純利益|純損|最終|[増減]益|[赤黒]字",
    "total_assets": r"assets|資産",
    "equity": r"equity|net assets|自己資本|純資産",
    "debt": r"debt|borrowing|負債|借入",
    "dividend": r"dividend|配当|[増減]配",
    "capex": r"capex|capital (?:spending|expenditure)|設備投資",
    "buybacks": r"buy-?back|repurchas|自社株|自己株",
}


def subject_of(name: str) -> str | None:
    """What a field is about, or None for one that has no usual name."""
    item = name.rpartition(".")[2].removeprefix("core_")
    if item in ("profit_growth", "forecast_growth"):
        return "net_income"
    if item == "sales_share":
        return None
    return next((subject for subject in _SUBJECTS if subject in item), None)


def subjects_in(sentence: str) -> set[str]:
    """The subjects that a sentence may be naming."""
    text = unicodedata.normalize("NFKC", sentence).lower()
    return {subject for subject, words in _SUBJECTS.items() if re.search(words, text, re.ASCII)}


def column_of(name: str) -> Column | None:
    """The statement field or metric that a field of the input is an instance of."""
    item = name.rpartition(".")[2]
    for qualifier in _QUALIFIERS:
        item = item.removeprefix(qualifier)
    plain = item.removesuffix("_ttm")
    own = METRICS.get(item) or FIELDS.get(plain) or METRICS.get(f"{plain}_ttm")
    return own or _OF_SEGMENTS.get(item) or _OF_THE_PRICE.get(item)


def described(name: str, value: float, words: Wording) -> str:
    """A field's name and its true value: "Sales, 12 months to 2025-03: ¥1.23T"."""
    if (column := column_of(name)) is None:
        return f"{name}: {words.numbers.figure(value)}"
    section, _, item = name.rpartition(".")
    label = column.label(words.language)
    if column.name == "core_net_income_ttm":
        label = words("cited.core_net_income")
    for qualifier in filter(item.startswith, _QUALIFIERS):
        label = words(f"cited.{qualifier}label", label=label)
    where = _section(section, words)
    return words("cited.field", label=label, where=where, value=words.figure(value, column.format))


def _section(section: str, words: Wording) -> str:
    if period := re.fullmatch(r"(\d+)M_([\d-]+)", section):
        return words("cited.period", months=period[1], end=period[2])
    group, _, member = section.partition(".")
    if f"cited.{group}" not in words:
        return section
    return words("cited.peer_median" if member == "median" else f"cited.{group}", name=member)
