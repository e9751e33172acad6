"""What the `rules` backend says, in English and Japanese."""

from collections.abc import Iterable, Mapping

from meigara.evaluation.dossier import Figures
from meigara.evaluation.rubric import CATEGORIES, rubric
from meigara.settings.report import Language

_WORDS = {
    "moat": ("moat", "競争優位"),
    "growth": ("growth", "成長性"),
    "profitability": ("profitability", "収益性"),
    "financial_strength": ("financial strength", "財務健全性"),
    "management": ("management", "経営と資本配分"),
    "average_roe": ("average ROE", "平均ROE"),
    "lowest_operating_margin": ("lowest operating margin", "最低営業利益率"),
    "sales_cagr": ("yearly sales growth", "年平均増収率"),
    "sales_growth": ("sales growth", "増収率"),
    "profit_growth": ("profit growth", "増益率"),
    "forecast_growth": ("forecast profit growth", "予想増益率"),
    "roe": ("ROE", "ROE"),
    "operating_margin": ("operating margin", "営業利益率"),
    "accruals": ("accruals", "アクルーアル比率"),
    "equity_ratio": ("equity ratio", "自己資本比率"),
    "cash_flow_to_liabilities": ("cash flow to liabilities", "営業CF対負債比率"),
    "profitable_years": ("profitable years", "黒字年度の割合"),
    "forecast_delivery": ("profit against first forecast", "期初予想比の純利益"),
    "roe_change": ("change in ROE", "ROEの変化幅"),
    "return_on_assets": ("ROA", "ROA"),
    "trailing_loss": ("A net loss over the last twelve months.", "直近12か月は最終赤字。"),
    "thin_equity": ("Equity is thin against total assets.", "総資産に対して自己資本が薄い。"),
    "cash_outflow": ("Operating cash flow is negative.", "営業キャッシュフローがマイナス。"),
    "falling_sales": ("Sales have fallen sharply.", "大幅な減収。"),
    "falling_forecast": ("The company forecasts a sharp fall in profit.", "会社予想は大幅な減益。"),
    "profit_without_cash": ("Profit runs well ahead of cash flow.", "利益に現金の裏付けが乏しい。"),
    "rising_forecast": ("The company forecasts profit up {:.0%}.", "会社予想は{:.0%}の増益。"),
    "unknown": ("no figures, so half marks", "数値がないため半分の点"),
    "comma": (", ", "、"),
    "headline": ("From statements alone: {}.", "財務数値のみの評価：{}。"),
    "contrast": (" Strongest in {}, weakest in {}.", "最も高いのは{}、最も低いのは{}。"),
}
_HEADLINE = ("roe", "operating_margin", "sales_growth", "equity_ratio")
_NOTABLE_FORECAST_GROWTH = 0.1


def listing(measures: Figures, names: Iterable[str], language: Language) -> str:
    """The known ones of some measures, as `ROE 12.3%, operating margin 8.0%`."""
    known = (f"{_say(name, language)} {measures[name]:.1%}" for name in names if name in measures)
    return _say("comma", language).join(known) or _say("unknown", language)


def summary(measures: Figures, scores: Mapping[str, int], language: Language) -> str:
    """The main figures, and the best and worst of the categories that have any."""
    credits = {
        name: scores[name] / rubric().categories[name].points
        for name in CATEGORIES
        if not measures.keys().isdisjoint(rubric().rules.scales[name])
    }
    names = list(measures)[:3] if measures.keys().isdisjoint(_HEADLINE) else _HEADLINE
    text = _say("headline", language).format(listing(measures, names, language))
    if len(set(credits.values())) < 2:
        return text
    best, worst = max(credits, key=credits.__getitem__), min(credits, key=credits.__getitem__)
    return text + _say("contrast", language).format(_say(best, language), _say(worst, language))


def catalysts(measures: Figures, language: Language) -> list[str]:
    """A clearly higher profit forecast: the only catalyst that figures can show."""
    rise = measures.get("forecast_growth", 0)
    is_notable = rise >= _NOTABLE_FORECAST_GROWTH
    return [_say("rising_forecast", language).format(rise)] if is_notable else []


def risks(deductions: Iterable[str], language: Language) -> list[str]:
    """A sentence for each deduction that was made."""
    return [_say(name, language) for name in deductions]


def _say(key: str, language: Language) -> str:
    return _WORDS[key][language == "ja"]
