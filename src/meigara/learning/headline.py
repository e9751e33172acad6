"""The scorecard in one line, for the morning report."""

from dataclasses import dataclass
from datetime import date

from meigara.learning.periods import Estimate

# Two years. A night's work must not grow with the record, and `scorecard` has the whole of it.
HEADLINE_DAYS = 500


@dataclass(frozen=True)
class Headline:
    """The latest matured days' 20-day IC: of the total that ranked, and of `quant_score`.

    `scoring_changed_on` is the latest change of scoring since the first of those days.
    """

    ic: Estimate
    quant_ic: Estimate
    scoring_changed_on: date | None = None
