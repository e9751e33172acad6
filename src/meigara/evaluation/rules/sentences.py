"""What the `rules` backend says."""

from collections.abc import Iterable, Mapping

from meigara.evaluation.dossier import Figures
from meigara.evaluation.rubric import CATEGORIES, rubric
from meigara.render.wording import Wording

_HEADLINE = ("roe", "operating_margin", "sales_growth", "equity_ratio")
_NOTABLE_FORECAST_GROWTH = 0.1


def listing(measures: Figures, names: Iterable[str], words: Wording) -> str:
    """The known ones of some measures, as `ROE 12.3%, operating margin 8.0%`."""
    known = (
        f"{words.label('rules.measure', name)} {measures[name]:.1%}"
        for name in names
        if name in measures
    )
    return words.listed(*known) or words("rules.unknown")


def summary(measures: Figures, scores: Mapping[str, int], words: Wording) -> str:
    """The main figures, and the best and worst of the categories that have any."""
    credits = {
        name: scores[name] / rubric().categories[name].points
        for name in CATEGORIES
        if not measures.keys().isdisjoint(rubric().rules.scales[name])
    }
    names = list(measures)[:3] if measures.keys().isdisjoint(_HEADLINE) else _HEADLINE
    text = words("rules.headline", figures=listing(measures, names, words))
    if len(set(credits.values())) < 2:
        return text
    best, worst = (
        words.label("rules.category", pick(credits, key=credits.__getitem__)) for pick in (max, min)
    )
    return words.joined(text, words("rules.contrast", best=best, worst=worst))


def catalysts(measures: Figures, words: Wording) -> list[str]:
    """A clearly higher profit forecast: the only catalyst that figures can show."""
    rise = measures.get("forecast_growth", 0)
    is_notable = rise >= _NOTABLE_FORECAST_GROWTH
    return [words("rules.rising_forecast", rise=rise)] if is_notable else []


def risks(deductions: Iterable[str], words: Wording) -> list[str]:
    """A sentence for each deduction that was made."""
    return [words.label("rules.risk", name) for name in deductions]
