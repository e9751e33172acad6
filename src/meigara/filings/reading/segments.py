"""A report's segments, from amounts that are tagged by member."""

import re
from collections.abc import Mapping
from math import isclose

from meigara.filings.documents import Segment

OTHER = "Other"
_ROUNDING = 0.005
_ENDING = re.compile(r"(?:Reportable|Operating)?(?:Segments?)?Member$")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def segments_of(
    sales: Mapping[str, float],
    year_before: Mapping[str, float],
    profits: Mapping[str, float],
    total: float | None,
    labels: Mapping[str, str],
) -> list[Segment]:
    """The segments, the largest first, or none if they cannot be parts of `total` sales.

    All are keyed by member. Subtotals stand among the members. One is known by being just what
    the sum is too large by.
    """
    if not total or total < 0:
        return []
    if (excess := sum(sales.values()) - total) > _ROUNDING * total:
        subtotals = [name for name, x in sales.items() if isclose(x, excess, rel_tol=_ROUNDING)]
        if len(subtotals) != 1:
            return []
        sales = {name: amount for name, amount in sales.items() if name not in subtotals}
    found = (
        Segment(_name(x), amount, amount / total, year_before.get(x), profits.get(x), labels.get(x))
        for x, amount in sales.items()
    )
    return sorted(found, key=lambda each: (each.name == OTHER, -each.sales))


def _name(member: str) -> str:
    if member.startswith(("OperatingSegmentsNotIncluded", "AllOther")):
        return OTHER
    return _WORD_BREAK.sub(" ", _ENDING.sub("", member)).replace(" And ", " and ")[:80] or OTHER
