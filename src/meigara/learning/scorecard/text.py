"""The scorecard's figures in words, and the report's headline."""

from typing import Literal

from meigara.learning.headline import Headline
from meigara.learning.periods import Estimate
from meigara.render.numbers import MISSING, with_sign
from meigara.render.page import Text, Tone
from meigara.render.wording import Wording
from meigara.settings.markets import Weights

Unit = Literal["ic", "return", "share"]
TONES: dict[str, Tone] = {"positive": "good", "negative": "bad"}
_FORMATS = {"ic": "+.3f", "return": "+.2%", "share": ".1%"}


def figure(value: float | None, unit: Unit) -> str:
    """An IC as +0.071, a return as +0.85%, a share as 52.4%."""
    return MISSING if value is None else with_sign(format(value, _FORMATS[unit]))


def interval(estimate: Estimate, unit: Unit, words: Wording) -> str:
    """The two ends of the interval, or a dash while there is none."""
    if estimate.low is None:
        return MISSING
    low, high = figure(estimate.low, unit), figure(estimate.high, unit)
    return words("scorecard.range", low=low, high=high)


def verdict_badge(verdict: str, words: Wording) -> Text:
    """An estimate's verdict, as the answer to a question."""
    return Text(words(f"scorecard.answer.{verdict}"), TONES.get(verdict, "warning"))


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
