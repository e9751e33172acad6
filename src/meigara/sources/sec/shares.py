"""The number of common shares, and whether the public holds any."""

from collections.abc import Sequence
from math import isclose

from meigara.sources.sec.facts import Filing, Period, first
from meigara.sources.sec.items import net_income

PUBLIC_FLOAT = "EntityPublicFloat"
_COVER = "EntityCommonStockSharesOutstanding"
_AVERAGES = (
    "WeightedAverageNumberOfSharesOutstandingBasic",
    "WeightedAverageNumberOfShareOutstandingBasicAndDiluted",
    "WeightedAverageNumberOfDilutedSharesOutstanding",
)
_EPS = ("EarningsPerShareBasic", "EarningsPerShareBasicAndDiluted", "EarningsPerShareDiluted")
_LARGEST_PLACEHOLDER = 1000
# Counts this many times apart differ in their unit. No issue or buyback does that.
_OTHER_UNIT = 200


def share_count(filing: Filing, period: Period, previous: float | None) -> float | None:
    """The count on the filing's cover, else its balance sheet, else its weighted average.

    1. The three counts, profit over EPS and the `previous` count are witnesses. A count is passed
       over unless more of them are in its unit than in another.
    2. So is one under half of the average, which is one class of several, and one of 1,000 or
       fewer that the average does not bear out, which is a placeholder.
    3. An average in thousands or millions is rescaled, if that brings it to profit over EPS.
    """
    latest_first = [
        filing.tags(each) for each in sorted(filing.flows, reverse=True) if each.end == period.end
    ]
    average = next(filter(None, (first(tags, *_AVERAGES) for tags in latest_first)), 0.0)
    implied = next(
        (
            profit / eps
            for tags in latest_first
            if (eps := first(tags, *_EPS)) and (profit := next(filter(None, net_income(tags)), 0))
        ),
        0.0,
    )
    dated, cover = filing.cover.get(_COVER, (period.end, 0.0))
    counts = [
        count
        for count in (
            cover if dated >= period.end else 0.0,
            latest_first[0].get("CommonStockSharesOutstanding", 0.0),
        )
        if count > _LARGEST_PLACEHOLDER or 0 < average / 2 < count
    ]
    witnesses = [each for each in (*counts, average, implied, previous or 0) if each > 0]

    def is_believed(count: float) -> bool:
        agreeing = sum(1 / _OTHER_UNIT < count / each < _OTHER_UNIT for each in witnesses)
        return count > 0 and 2 * agreeing > len(witnesses)

    if not is_believed(average):
        rescaled = (average * 1000.0**power for power in (-2, -1, 1, 2))
        average = next((each for each in rescaled if isclose(each, implied, rel_tol=0.2)), 0.0)
    believed = (count for count in counts if count > average / 2 and is_believed(count))
    return next(believed, average if is_believed(average) else None)


def is_privately_held(filings: Sequence[Filing]) -> bool:
    """Whether, by the last of these filings, the ticker can only be of a note or preferred share.

    Its latest public float is 0. So is that of a company listed since mid-year, but such a company
    reports earnings per share, and does not say 0 two years running.
    """
    floats = sorted({each.cover[PUBLIC_FLOAT] for each in filings if PUBLIC_FLOAT in each.cover})
    if not floats or floats[-1][1]:
        return False
    if len(floats) > 1 and not floats[-2][1]:
        return True
    latest = next((each.flows for each in reversed(filings) if each.flows), {})
    return all(first(tags, *_EPS, *_AVERAGES) is None for tags in latest.values())
