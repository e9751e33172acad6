"""What the `rules` backend says."""

from collections.abc import Collection, Iterable, Mapping

from meigara.evaluation.dossier import Figures
from meigara.evaluation.rules.measures import kinds_of, rules_for
from meigara.render.wording import Wording

_HEADLINE = ("roe", "operating_margin", "sales_growth", "equity_ratio")
_DIFFERENCES = ("roe_change", "return_on_assets_change")
_NOTABLE_FORECAST_GROWTH = 0.1


def justification(measures: Figures, names: Collection[str], words: Wording) -> str:
    """A category's known measures with their figures, then those that are not known."""
    figures = _listing(measures, names, words)
    rebounds = _rebounds(measures, names, words)
    figures = words.listed(figures, *rebounds.values())
    missing = [
        words.label("rules.measure", name) for name in names if name not in {*measures, *rebounds}
    ]
    if not missing:
        return figures
    unknown = words("rules.unknown", names=words.listed(*missing))
    return words("rules.partly_known", figures=figures, unknown=unknown) if figures else unknown


def summary(
    measures: Figures, scores: Mapping[str, int], points: Mapping[str, int], words: Wording
) -> str:
    """The main figures, the best and worst of the categories that have any, and what is unknown."""
    scales = rules_for(measures).scales
    asked = list(dict.fromkeys(name for category in scales.values() for name in category))
    known = [name for name in asked if name in measures]
    credits = {
        name: scores[name] / points[name]
        for name in scales
        if points[name] and not measures.keys().isdisjoint(scales[name])
    }
    shown = [name for name in _HEADLINE if name in known] or known[:3]
    said = [words("rules.headline", figures=_listing(measures, shown, words))] if shown else []
    if len(set(credits.values())) > 1:
        best, worst = (
            words.label("rules.category", pick(credits, key=credits.__getitem__))
            for pick in (max, min)
        )
        said.append(words("rules.contrast", best=best, worst=worst))
    said += [words(f"rules.kind.{kind}") for kind in kinds_of(measures)[-1:]]
    if rebounds := _rebounds(measures, asked, words):
        said.append(words("rules.not_growth", figures=words.listed(*rebounds.values())))
    if unknown := len(asked) - len(known) - len(rebounds):
        said.append(words("rules.gaps", unknown=unknown, count=len(asked)))
    unjudged = [name for name in scales if points[name] and name not in credits]
    if unjudged := [words.label("rules.category", name) for name in unjudged]:
        said.append(words("rules.unjudged", names=words.listed(*unjudged)))
    return words.joined(*said)


def catalysts(measures: Figures, words: Wording) -> list[str]:
    """A clearly higher forecast of core profit: the only catalyst that figures can show."""
    rise = measures.get("forecast_growth", 0)
    # Beside a one-off gain core profit is only an estimate, and so is its rise.
    is_notable = rise >= _NOTABLE_FORECAST_GROWTH and "one_off_share" not in measures
    return [words("rules.rising_forecast", rise=rise)] if is_notable else []


def risks(measures: Figures, deductions: Iterable[str], words: Wording) -> list[str]:
    """A sentence for each deduction that was made, and one for profit that is largely one-off."""
    said = [words.label("rules.risk", name) for name in deductions]
    if "one_off_share" in measures:
        said.append(words("rules.one_off", share=measures["one_off_share"]))
    return said


def _rebounds(measures: Figures, names: Iterable[str], words: Wording) -> dict[str, str]:
    """What is said of each measure whose rate was set aside as no growth."""
    return {
        name: words(f"rules.rebound.{why}", name=words.label("rules.measure", name))
        for name in names
        for why in ("low_base", "smaller_loss")
        if f"{name}_{why}" in measures
    }


def _listing(measures: Figures, names: Iterable[str], words: Wording) -> str:
    """The known ones of some measures, as `core ROE 12.3%, operating margin 8.0%`."""
    return words.listed(
        *(
            f"{words.label('rules.measure', name)} {_figure(name, measures[name], words)}"
            for name in names
            if name in measures
        )
    )


def _figure(name: str, value: float, words: Wording) -> str:
    """A percentage, but the difference between two of them in points."""
    if name in _DIFFERENCES:
        return words("rules.points", change=words.numbers.change(value).removesuffix("%"))
    return words.numbers.percent(value)
