"""A chart as data for `assets/charts.js`, which draws it with plotly."""

from collections.abc import Callable
from datetime import date
from html import escape

from pydantic_core import to_json

from meigara.render.escaping import plain
from meigara.render.page import Chart, Link, Series
from meigara.render.wording import Wording

# In days. A range is offered if the chart is longer.
_RANGES = {"1m": 31, "3m": 92, "1y": 366, "3y": 1096}
_FRACTIONS = ("percent", "share", "change")


def draw(chart: Chart, words: Wording, href: Callable[[Link], str | None]) -> str:
    """A place for the chart, with its data and its choice of range."""
    if chart.is_small:
        return _sparkline(chart)
    xs = [point[0] for each in chart.series for point in each.points]
    is_dated = isinstance(xs[0], date)
    data = {
        "axis": "date" if is_dated else "category" if isinstance(xs[0], str) else "linear",
        "isFraction": chart.format in _FRACTIONS or chart.format.endswith("%"),
        "isReversed": chart.is_reversed,
        "band": list(map(_inert, chart.band)),
        "series": [_series(each, chart.format, words) for each in chart.series],
        "marks": [
            {
                "x": _x(mark.x),
                "text": _inert(mark.label),
                "href": mark.link and (mark.link.web_address or href(mark.link)),
            }
            for mark in chart.marks
        ],
    }
    days = (max(xs) - min(xs)).days if is_dated else 0
    ranges = {name: span for name, span in _RANGES.items() if span < days}
    buttons = "".join(
        f"<button type=button data-range={name} data-days={span}>"
        f"{words(f'dashboard.range.{name}')}</button>"
        for name, span in (ranges | {"all": 0} if ranges else {}).items()
    )
    payload = escape(to_json(data, inf_nan_mode="null").decode(), quote=False).replace("'", "&#39;")
    return (
        f"<div class=ranges>{buttons}</div><div class=plot role=img "
        f"aria-label=\"{escape(plain(chart.title))}\" data-chart='{payload}'>"
        f"<noscript>{words('dashboard.no_script')}</noscript></div>"
    )


def _series(series: Series, spec: str, words: Wording) -> dict[str, object]:
    """Each point with its tooltip last, worded as it would be in a table."""
    points = [
        (_x(x), *ys, " / ".join(words.figure(y, spec) for y in ys)) for x, *ys in series.points
    ]
    return {"name": _inert(series.label), "kind": series.kind, "points": points}


def _x(x: object) -> object:
    return _inert(x) if isinstance(x, str) else x


def _inert(text: str) -> str:
    """Plotly reads some HTML in a label, links included."""
    return escape(plain(text), quote=False)


def _sparkline(chart: Chart) -> str:
    """A line with no axes needs no library: the browser scales it to its box."""
    ys = [point[-1] for point in chart.series[0].points if point[-1] is not None]
    low, span = min(ys), (max(ys) - min(ys)) or 1
    points = " ".join(f"{at},{100 - 100 * (y - low) / span:.0f}" for at, y in enumerate(ys))
    return (
        f'<svg viewBox="0 0 {len(ys) - 1} 100" preserveAspectRatio=none role=img '
        f'aria-label="{escape(plain(chart.title))}"><polyline points="{points}"/></svg>'
    )
