"""The geometry of the scorecard's charts, in percent of the box so that they fit any screen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from meigara.learning.periods import Daily, Estimate

_MARGIN = 0.06


@dataclass(frozen=True)
class Whisker:
    """A mean and its interval, on a scale that a table's rows share."""

    zero: float
    mean: float | None
    low: float | None
    high: float | None
    verdict: str


@dataclass(frozen=True)
class Path:
    """One line of a chart. `colour` names a variable of the style sheet."""

    label: str
    colour: str
    points: str


@dataclass(frozen=True)
class LineChart:
    """Lines over time. `ticks` are labelled heights, and `marks` are the places of breaks."""

    title: str
    paths: list[Path]
    ticks: list[tuple[float, str]]
    marks: list[tuple[float, date]]
    first: date
    last: date


def whiskers(estimates: Sequence[Estimate], *, judged: bool = True) -> list[Whisker]:
    """The estimates on one scale that includes 0. Unless `judged`, they carry no verdict."""
    ends = [end for each in estimates for end in (each.mean, each.low, each.high) if end]
    least, most = min([0, *ends]), max([0, *ends])
    span = (most - least) or 1

    def place(value: float) -> float:
        return round(100 * (_MARGIN + (1 - 2 * _MARGIN) * (value - least) / span), 1)

    def whisker(each: Estimate) -> Whisker:
        mean, low, high = (
            None if x is None else place(x) for x in (each.mean, each.low, each.high)
        )
        return Whisker(place(0), mean, low, high, each.verdict if judged else "")

    return list(map(whisker, estimates))


def line_chart(
    title: str, lines: Mapping[tuple[str, str], Daily], breaks: Sequence[date], tick_format: str
) -> LineChart | None:
    """A chart of lines keyed by label and colour. None until there are two days to join."""
    days = sorted({day for line in lines.values() for day in line})
    if len(days) < 2:
        return None
    first, last = days[0], days[-1]
    ticks = _ticks([0, *(value for line in lines.values() for value in line.values())])

    def across(day: date) -> float:
        return round(100 * (day - first) / (last - first), 2)

    def down(value: float) -> float:
        return round(100 * (ticks[-1] - value) / (ticks[-1] - ticks[0]), 2)

    paths = [
        Path(*key, " ".join(f"{across(day)},{down(value)}" for day, value in line.items()))
        for key, line in lines.items()
    ]
    labels = [(down(tick), format(tick, tick_format).replace("-", "−")) for tick in ticks]
    marks = [(across(day), day) for day in sorted(set(breaks)) if first <= day <= last]
    return LineChart(title, paths, labels, marks, first, last)


def _ticks(values: Sequence[float]) -> list[float]:
    """About five round values that enclose all of `values`."""
    least, most = min(values), max(values)
    steps = (digit * 10.0**power for power in range(-2, 9) for digit in (1, 2, 5))
    step = next(step for step in steps if step * 5 >= most - least)
    lowest = int(least // step)
    return [step * n for n in range(lowest, max(int(-(-most // step)), lowest + 1) + 1)]
