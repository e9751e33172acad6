"""Results in words. Every page, message and prompt uses these, so none can disagree."""

from collections.abc import Iterable

from meigara.render.numbers import MISSING
from meigara.render.wording import Wording
from meigara.rotation.results.dividends import is_like_a_split
from meigara.rotation.results.findings import (
    DIVIDEND,
    LINES,
    PROFITS,
    AgainstForecast,
    Comparison,
    Disclosure,
    DividendChange,
    Finding,
    ForecastChange,
    NoGuidance,
    OneOff,
)

# What a reader with time for one or two sentences must not miss, the gravest first.
_GRAVE = ("to_loss", "first_loss", "dividend_cut", "not_given", "missed", "no_guidance", "one_off")

# Companies do double a forecast dividend. Three times is more often another share basis.
_TRIPLED = 2.9


def disclosed(disclosure: Disclosure, words: Wording) -> list[str]:
    """A sentence for each finding, then the quarter, the progress and the new year's forecast."""
    said = [worded(finding, words) for finding in disclosure.findings]
    if disclosure.period_end:
        profit = [item for item in PROFITS if item in disclosure.growth][:1]
        growth = _changes(disclosure.growth, ["sales", *profit], words)
        key = "quarter.growth" if growth else "quarter.reported"
        named = period(disclosure, words)
        named = named if disclosure.quarter else words("quarter.unnamed", end=named)
        said.append(words(key, period=named, figures=growth))
    if progress := disclosure.progress:
        key = "quarter.progress" if progress.usual is None else "quarter.progress_usual"
        key = "quarter.progress_loss" if progress.done < 0 else key
        item = words(f"item.{progress.item}")
        said.append(words(key, item=item, done=progress.done, usual=progress.usual))
    if disclosure.guidance:
        said.append(words("quarter.guidance", figures=_changes(disclosure.guidance, LINES, words)))
    if disclosure.is_late:
        said.append(words("finding.late", day=disclosure.disclosed_on))
    return said


def headline(disclosure: Disclosure, words: Wording) -> list[str]:
    """One or two sentences: the main change of forecast, and the gravest finding beside it."""
    main = disclosure.main_change
    grave = [each for each in disclosure.findings if each.kind in _GRAVE and each != main]
    # Of a grave kind, net income is the line that owners feel.
    grave.sort(key=lambda f: (_GRAVE.index(f.kind), getattr(f, "item", "") != "net_income"))
    chosen = [worded(each, words) for each in (main, *grave) if each]
    return chosen[:2] or disclosed(disclosure, words)[:1]


def gravest_first(disclosure: Disclosure, words: Wording) -> list[str]:
    """All that `disclosed` says, led by the `headline`, for a line that may lose its end."""
    return list(dict.fromkeys([*headline(disclosure, words), *disclosed(disclosure, words)]))


def worded(finding: Finding, words: Wording) -> str:
    """One finding as one sentence, with its figures."""
    match finding:
        case ForecastChange(item, new, old, earlier):
            amount = words.numbers.price if item == DIVIDEND else words.numbers.money
            return words(
                f"finding.{finding.kind if earlier is None else 'again'}",
                item=words(f"item.{item}"),
                new=amount(new),
                old=amount(old if earlier is None else earlier),
                change=change_of(finding.comparison, words),
            )
        case AgainstForecast(item, actual, forecast):
            size = abs(finding.comparison.change)
            return words(
                f"finding.{finding.kind}",
                item=words(f"item.{item}"),
                actual=actual,
                forecast=forecast,
                by=words("finding.by", size=size) if min(actual, forecast) > 0 else "",
            )
        case NoGuidance(items):
            names = words.listed(*(words(f"item.{item}") for item in items))
            return words("finding.no_guidance", items=names)
        case DividendChange():
            return _dividend(finding, words)
        case OneOff():
            return _one_off(finding, words)


def core_multiple(disclosure: Disclosure | None, market_cap: float | None, words: Wording) -> str:
    """What the price is on core profit, where one-off gains flatter the usual multiple."""
    findings = disclosure.findings if disclosure else ()
    gain = next((f for f in findings if isinstance(f, OneOff) and not f.is_forecast), None)
    if gain is None or not market_cap:
        return ""
    key = "finding.one_off.multiple" if gain.core > 0 else "finding.one_off.no_multiple"
    return words(key, multiple=market_cap / gain.core if gain.core > 0 else None)


def period(disclosure: Disclosure, words: Wording) -> str:
    """The quarter that was reported."""
    if disclosure.quarter:
        return words("quarter.name", quarter=disclosure.quarter)
    return str(disclosure.period_end or MISSING)


def change_of(comparison: Comparison | None, words: Wording) -> str:
    """A percentage, or words where a loss would make one mislead."""
    if comparison is None:
        return MISSING
    new, old = comparison
    if new == old or (old > 0 and new >= 0):
        return words.numbers.change(comparison.change)
    if new > 0:
        return words("quarter.to_profit")
    if old >= 0:
        return words("quarter.to_loss")
    return words("quarter.loss_narrower" if new > old else "quarter.loss_wider")


def _dividend(change: DividendChange, words: Wording) -> str:
    is_revised = change.is_forecast and change.against == "forecast"
    old = words(f"finding.dividend.of_{change.against}", old=change.old)
    kind = change.kind.removeprefix("dividend_") if change.new else "stopped"
    if (
        is_revised
        and change.new >= _TRIPLED * change.old
        and is_like_a_split(change.new, change.old)
    ):
        kind = "raised_or_rebased"
    return words(
        f"finding.dividend.{kind}",
        what=words(f"finding.dividend.{'forecast' if change.is_forecast else 'declared'}"),
        old=words.numbers.price(change.old) if is_revised else old,
        new=change.new,
    )


def _one_off(found: OneOff, words: Wording) -> str:
    key = "forecast" if found.is_forecast else "quarter" if found.quarter_end else "trailing"
    how = words(f"finding.one_off.{'mostly' if found.core < found.net_income / 2 else 'partly'}")
    figures = {"net": found.net_income, "core": found.core, "end": found.quarter_end}
    return words(f"finding.one_off.{key}", how=how, **figures)


def _changes(comparisons: dict[str, Comparison], items: Iterable[str], words: Wording) -> str:
    """Each item's change. A loss has no percentage, so it gives its amount."""
    return words.listed(
        *(
            words(
                "quarter.figure_with_amount" if min(pair) < 0 else "quarter.figure",
                item=words(f"item.{item}"),
                new=pair.new,
                change=change_of(pair, words),
            )
            for item in items
            if (pair := comparisons.get(item))
        )
    )
