"""The scorecard's figures in words: the report's headline, and the gate's checklist."""

from typing import Literal

from meigara.learning.gate.checklist import Gate, Line
from meigara.learning.headline import Headline
from meigara.learning.periods import Estimate
from meigara.render.numbers import MISSING, with_sign
from meigara.render.wording import Wording
from meigara.settings.markets import Weights

Unit = Literal["ic", "return", "share"]
_FORMATS = {"ic": "+.3f", "return": "+.2%", "share": ".1%"}
_UNITS: dict[str, Unit] = {"ic_ahead": "ic", "top_return": "return", "hit_rate": "share"}


def figure(value: float | None, unit: Unit) -> str:
    """An IC as +0.071, a return as +0.85%, a share as 52.4%."""
    return MISSING if value is None else with_sign(format(value, _FORMATS[unit]))


def interval(estimate: Estimate, unit: Unit, words: Wording) -> str:
    """The two ends of the interval, or a dash while there is none."""
    if estimate.low is None:
        return MISSING
    low, high = figure(estimate.low, unit), figure(estimate.high, unit)
    return words("scorecard.range", low=low, high=high)


def claim(key: str, estimate: Estimate, words: Wording) -> str:
    """What an estimate of an IC allows one to say: the sentence under `key` for its verdict."""
    if estimate.verdict == "too_early":
        return words("scorecard.too_early", periods=estimate.periods, days=estimate.days_to_go)
    evidence = words(
        "scorecard.evidence",
        mean=figure(estimate.mean, "ic"),
        interval=interval(estimate, "ic", words),
        periods=estimate.periods,
    )
    return words(f"scorecard.claim.{key}.{estimate.verdict}", evidence=evidence)


def headline_text(headline: Headline, words: Wording) -> str:
    """Whether the ranking has predicted anything so far, with the sample behind the answer.

    While it is too early to tell, the quant score may already have a record.
    """
    ic, claims = headline.ic, [claim("total", headline.ic, words)]
    if ic.verdict == "too_early" and headline.quant_ic.verdict != "too_early":
        ic = headline.quant_ic
        claims += [words("scorecard.meanwhile"), claim("quant", ic, words)]
    if ic.verdict != "too_early":
        claims.append(words("scorecard.covers", days=ic.days))
        if headline.scoring_changed_on:
            claims.append(words("scorecard.scoring.pooled", day=headline.scoring_changed_on))
    return words.joined(*claims)


def weights_text(weights: Weights, words: Wording) -> str:
    """The three weights, as in "business 60.0%, value 25.0%, momentum 15.0%"."""
    return words("scorecard.weights", **dict(weights))


def gate_line(line: Line, words: Wording) -> tuple[str, str, str]:
    """A line of the checklist as its verdict, its claim and its figure."""
    figures = dict(line.figures)
    if "learned" in figures:
        unit = _UNITS[line.name]
        figures |= {name: figure(figures[name], unit) for name in ("learned", "fixed")}
    key = f"gate.line.{line.name}"
    has_figure = None not in line.figures.values()
    detail = words(f"{key}.figure", **figures) if has_figure else words("gate.no_figure")
    if line.verdict == "fail" and f"{key}.fault" in words:
        detail = words.joined(detail, words(f"{key}.fault", **figures))
    return words(f"gate.verdict.{line.verdict}"), words(f"{key}.claim", **figures), detail


def gate_outcome(gate: Gate, words: Wording) -> str:
    """Whether the gate is open, and by how many lines it is not."""
    verdicts = [line.verdict for line in gate.lines]
    failed, waiting = verdicts.count("fail"), verdicts.count("wait")
    state = "open" if gate.is_open else "early" if waiting else "closed"
    return words(f"gate.{state}", failed=failed, waiting=waiting, lines=len(verdicts))


def gate_advice(gate: Gate, words: Wording) -> list[str]:
    """The setting to change, and how to go back."""
    if_applied, if_not = ("applied_open", "apply") if gate.is_open else ("applied", "hold")
    advice = if_applied if gate.is_applied else if_not
    return [
        *([] if gate.is_enabled else [words("gate.disabled")]),
        words(f"gate.{advice if gate.is_configured else 'other_track'}"),
        words("gate.go_back"),
    ]
