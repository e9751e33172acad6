"""A company's reported periods, counted in quarters back from its latest."""

from datetime import date, timedelta
from statistics import median
from typing import Any

from meigara.market.fiscal import QUARTER_DAYS
from meigara.rotation.results.findings import LINES, Progress

Row = dict[str, Any]
# How far a period may stray from whole quarters, as 52- and 53-week years do.
_SLACK_DAYS = 25
_PACE_YEARS, _FEWEST_PACE_YEARS = 3, 2
_PACED = ("operating_profit", "net_income")


def whole_quarters(span: timedelta) -> int | None:
    """A span of time in quarters, or None if it is not about a whole number of them."""
    quarters = round(span.days / QUARTER_DAYS)
    return quarters if abs(span.days - quarters * QUARTER_DAYS) <= _SLACK_DAYS else None


class Books:
    """A company's flows, by length and by how many quarters before its latest period they end."""

    def __init__(self, periods: list[Row], end: date) -> None:
        self._end = end
        self._flows: dict[tuple[int | None, int | None], dict[str, float]] = {}
        for row in periods:
            back = whole_quarters(end - row["period_end"])
            length = whole_quarters(row["period_end"] - (row["period_start"] or row["period_end"]))
            flows = self._flows.setdefault((back, length), {})
            flows.update({item: row[item] for item in LINES if row[item] is not None})

    def flows(self, back: int, length: int) -> dict[str, float]:
        """The flows of `length` quarters: as reported, or else as the sum of single quarters."""
        singles = [self._flows.get((back + step, 1), {}) for step in range(length)]
        summed = {
            item: sum(single[item] for single in singles)
            for item in LINES
            if all(item in single for single in singles)
        }
        return summed | self._flows.get((back, length), {})

    def quarter(self, year_end: date | None) -> int | None:
        """Which quarter of its fiscal year the latest period ends, if anything tells."""
        since_year = [back for back, length in self._flows if length == 4 and back is not None]
        if 0 in since_year:
            return 4
        if year_end and (left := whole_quarters(year_end - self._end)) is not None:
            return 4 - left % 4
        return (min(since_year) - 1) % 4 + 1 if since_year else None

    def progress(self, quarter: int, forecast: dict[str, float]) -> Progress | None:
        """That of operating profit, or of net income for a company that forecasts none."""
        so_far = self.flows(0, quarter)
        items = [item for item in _PACED if item in so_far and forecast.get(item, 0) > 0]
        if quarter == 4 or not items:
            return None
        item, shares = items[0], []
        for back in range(4, 4 * _PACE_YEARS + 1, 4):
            then, year = self.flows(back, quarter), self.flows(back + quarter - 4, 4)
            if item in then and year.get(item, 0) > 0:
                shares.append(then[item] / year[item])
        usual = median(shares) if len(shares) >= _FEWEST_PACE_YEARS else None
        return Progress(item, so_far[item] / forecast[item], usual)
