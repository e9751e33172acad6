"""Charts over time. They hold figures and our own words, and never a stored text.

They are plain Vega-Lite, since building the same through Altair doubles the time of a stock's page.
"""

from collections.abc import Mapping

import polars as pl
import streamlit as st

_GREY = "#8b94a3"
# The text's own colour, then those of business, value and momentum and two more, each between the
# report's light and dark shades.
_COLOURS = ("currentColor", "#4f7fc6", "#2fa58c", "#d4962f", "#9473c9", _GREY)
_FEWEST_WITHOUT_DOTS = 5
_DATE = {"field": "date", "type": "temporal"}
_DAYS = {
    "title": None,
    "grid": False,
    "tickCount": 6,
    "labelSeparation": 12,
    "labelExpr": "utcFormat(datum.value, utcdate(datum.value) == 1 ? '%Y-%m' : '%m-%d')",
}
_LEGEND = {
    "title": None,
    "orient": "top",
    "offset": 4,
    "columns": {"expr": "windowSize()[0] < 1000 ? 2 : 6"},
    "symbolType": "stroke",
}
_POINTED = {
    "name": "pointed",
    "select": {"type": "point", "fields": ["date"], "on": "pointerover", "nearest": True},
}


def lines(
    title: str,
    rows: pl.DataFrame,
    labels: Mapping[str, str],
    *,
    band: tuple[str, str] | None = None,
    is_rank: bool = False,
) -> None:
    """Draw a line for each labelled column, the first boldest, and shade between two in `band`."""
    rows, names = rows.select("date", *labels).rename(dict(labels)), list(labels.values())
    figure = {"type": "quantitative"}
    digits = ",d" if is_rank else ",.2~f"
    height = {
        "scale": {"zero": False, "reverse": is_rank, "nice": not is_rank},
        "axis": {"title": None, "format": digits, "tickCount": 5, "tickMinStep": int(is_rank)},
    }
    drawn = {
        "transform": [{"fold": names}],
        "mark": {"type": "line", "point": rows[names[0]].count() < _FEWEST_WITHOUT_DOTS},
        "encoding": {
            "y": {"field": "value", **figure, **height},
            "color": {
                "field": "key",
                "scale": {"domain": names, "range": _COLOURS[: len(names)]},
                "legend": _LEGEND if len(names) > 1 else None,
            },
            "strokeWidth": _either({"test": {"field": "key", "equal": names[0]}}, 1.8, 1.1),
        },
    }
    pointer = {
        "params": [_POINTED],
        "mark": {"type": "rule", "color": _GREY},
        "encoding": {
            "opacity": _either({"param": "pointed", "empty": False}, 1, 0),
            "tooltip": [
                {**_DATE, "title": " ", "timeUnit": "utcyearmonthdate", "format": "%Y-%m-%d"},
                *({"field": name, "format": digits, **figure} for name in names),
            ],
        },
    }
    layers = [drawn, pointer]
    if band:
        edges = {"y": {"field": labels[band[0]], **figure}, "y2": {"field": labels[band[1]]}}
        area = {"type": "area", "color": _GREY, "opacity": 0.22}
        layers.insert(0, {"mark": area, "encoding": edges})
    chart = {
        "title": title,
        "background": "transparent",
        "padding": {"left": 12, "right": 18, "top": 12, "bottom": 12},
        "encoding": {"x": {**_DATE, "axis": _DAYS, "scale": {"type": "utc"}}},
        "layer": layers,
    }
    st.vega_lite_chart(rows, chart, height=400 if band else 320)


def _either(condition: Mapping[str, object], then: float, otherwise: float) -> dict[str, object]:
    return {"condition": {**condition, "value": then}, "value": otherwise}
