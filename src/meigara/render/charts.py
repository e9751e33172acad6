"""A chart as SVG for a saved page. pygal lays out the axes, and the page's style colours it."""

import re
from collections.abc import Callable, Iterator
from datetime import date
from html import escape
from typing import Any

from meigara.render.escaping import plain
from meigara.render.page import Chart, Series
from meigara.render.wording import Wording

_SIZE = {"width": 460, "height": 230, "margin": 6, "margin_right": 36}
_SMALL = {"width": 320, "height": 44, "margin": 2, "show_x_labels": False, "show_y_labels": False}
_LABELS = 5
_COLOURS = 6
# pygal's own style, script and tooltips. Its comment holds today's date.
_UNUSED = re.compile(
    r"<(defs|desc|title)\b[^>]*(?<!/)>.*?</\1>|<!--.*?-->| id=\"[^\"]*\"", re.DOTALL
)
_TAG, _LONG_DECIMALS = re.compile("<[^<>]*>"), re.compile(r"(?<=\.\d)\d+")
_SERIES = re.compile(r'class="series serie-(\d+) color-\d+"')
_Stroke = tuple[str, list[tuple[float, float | None]]]


def draw_svg(chart: Chart, words: Wording) -> str:
    """The drawing, then its legend and its marks. The same chart always gives the same text."""
    import pygal

    xs = list(dict.fromkeys(point[0] for each in chart.series for point in each.points))
    options = (_SMALL if chart.is_small else _SIZE) | {
        "show_legend": False,
        "inverse_y_axis": chart.is_reversed,
        "css": [],
        "js": [],
        "min_scale": 2,
        "max_scale": 6,
        "truncate_label": -1,
        "value_formatter": lambda y: words.figure(y, chart.format),
        "style": pygal.style.Style(label_font_size=13, major_label_font_size=13),
    }
    if all(each.kind == "bars" for each in chart.series) and not chart.marks:
        xs = xs if isinstance(xs[0], str) else sorted(xs)
        drawing = pygal.Bar(x_labels_major_count=_LABELS, show_minor_x_labels=False, **options)
        drawing.x_labels = [plain(str(x)) for x in xs]
        kinds = [f"c{at % _COLOURS}" for at in range(len(chart.series))]
        for each in chart.series:
            heights = dict(each.points)
            drawing.add("", [heights.get(x) for x in xs])
    else:
        place, label = _axis(xs)
        drawing, kinds = pygal.XY(allow_interruptions=True, x_value_formatter=label, **options), []
        if isinstance(xs[0], str):
            drawing.x_labels = list(range(0, len(xs), -(-len(xs) // _LABELS)))
        for kind, points in _strokes(chart, place):
            kinds.append(kind)
            is_dots = kind.startswith("points")
            drawing.add("", points, show_dots=is_dots, stroke=not is_dots, allow_interruptions=True)
    svg = drawing.render(is_unicode=True, disable_xml_declaration=True)
    svg = _TAG.sub(lambda tag: _LONG_DECIMALS.sub("", tag[0]), _UNUSED.sub("", svg))
    svg = _SERIES.sub(lambda found: f'class="series {kinds[int(found[1])]}"', svg)
    width = f"--width:{min(24, 240 / len(xs)):.1f}"
    picture = f'<div role=img aria-label="{escape(plain(chart.title))}" style="{width}">{svg}</div>'
    return picture if chart.is_small else picture + _legend(chart)


def _axis(xs: list[Any]) -> tuple[Callable[[Any], float], Callable[[float], str]]:
    """How an `x` becomes a number, and a number a label."""
    if isinstance(xs[0], str):
        return xs.index, lambda at: plain(xs[round(at)])
    if isinstance(xs[0], date):
        length = len("2026-02") if (max(xs) - min(xs)).days > 240 else None
        return date.toordinal, lambda day: date.fromordinal(round(day)).isoformat()[:length]
    return float, "{:g}".format


def _strokes(chart: Chart, place: Callable[[Any], float]) -> Iterator[_Stroke]:
    """Each series as lines with a class. Bars, candles and marks are upright strokes."""

    def upright(spans: list[tuple[Any, float, float]]) -> list[tuple[float, float | None]]:
        return [(place(x), y) for x, low, high in spans for y in (low, high, None)]

    for at, each in enumerate(chart.series):
        known = [point for point in each.points if None not in point]
        if each.kind == "candles":
            for tone, rose in (("up", True), ("down", False)):
                days = [point for point in known if (point[4] >= point[1]) == rose]
                yield f"wick {tone}", upright([(x, low, high) for x, _, high, low, _ in days])
                yield f"thick {tone}", upright([(x, first, last) for x, first, _, _, last in days])
        elif each.kind == "bars":
            yield f"thick c{at % _COLOURS}", upright([(x, 0, y) for x, y in known])
        else:
            yield f"{each.kind} c{at % _COLOURS}", [(place(x), y) for x, y in each.points]
    if chart.marks:
        ys = [y for each in chart.series for y in _heights(each)]
        yield "mark", upright([(mark.x, min(ys), max(ys)) for mark in chart.marks])


def _heights(series: Series) -> list[float]:
    return [y for point in series.points for y in point[1:] if y is not None]


def _legend(chart: Chart) -> str:
    keys = [
        (f"c{at % _COLOURS}", each.label)
        for at, each in enumerate(chart.series)
        if each.label and each.kind != "candles"
    ]
    keys += [("mark", f"{mark.x} {mark.label}") for mark in chart.marks]
    items = (f"<small><i class={kind}></i>{escape(plain(label))}</small>" for kind, label in keys)
    return f"<div class=legend>{' '.join(items)}</div>"
