"""How far two configurations' scores of the same stocks agree."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

import polars as pl

from meigara.evaluation.rubric import Rubric

# With fewer stocks a rank correlation can take only a handful of values.
FEWEST_TO_CORRELATE = 5


@dataclass(frozen=True)
class Agreement:
    """Over the `stocks` that both scored.

    `shift` is the mean of second less first, and `distance` the mean of its size. `correlation` is
    Spearman's, ties sharing their ranks: None for few stocks, or where one side's are all equal.
    """

    stocks: int
    shift: float
    distance: float
    same_grade: int
    correlation: float | None


def agreement(
    first: Mapping[str, float], second: Mapping[str, float], rubric: Rubric
) -> Agreement | None:
    """Of two sets of business scores by code. None if they have no stock in common."""
    pairs = [(score, second[code]) for code, score in first.items() if code in second]
    if not pairs:
        return None
    scores = pl.DataFrame(pairs, ["a", "b"], orient="row")
    correlation = scores.select(pl.corr("a", "b", method="spearman").fill_nan(None)).item()
    return Agreement(
        stocks=len(pairs),
        shift=fmean(b - a for a, b in pairs),
        distance=fmean(abs(b - a) for a, b in pairs),
        same_grade=sum(rubric.grade(a) == rubric.grade(b) for a, b in pairs),
        correlation=correlation if len(pairs) >= FEWEST_TO_CORRELATE else None,
    )
