"""Charts over time. They hold figures and our own words, and never a stored text."""

from collections.abc import Mapping

import altair as alt
import polars as pl
import streamlit as st

# The text's own colour, then those of business, value and momentum and two more, each between the
# report's light and dark shades.
_COLOURS = ("currentColor", "#4f7fc6", "#2fa58c", "#d4962f", "#9473c9", "#8b94a3")
_GREY = "#8b94a3"
_DAYS = alt.Axis(
    title=None,
    tickCount=6,
    labelSeparation=12,
    grid=False,
    labelExpr="utcFormat(datum.value, utcdate(datum.value) == 1 ? '%Y-%m' : '%m-%d')",
)
_LEGEND = alt.Legend(
    title=None,
    orient="top",
    offset=4,
    columns=alt.ExprRef("max(3, floor(width / 90))"),
    symbolType="stroke",
    symbolOpacity=1,
)
_FEWEST_JOINED = 5
_X = alt.X("date:T", axis=_DAYS, scale=alt.Scale(type="utc"))
_DATE_TIP = alt.Tooltip("date:T", title=" ", format="%Y-%m-%d", formatType="utc")


def lines(
    title: str,
    rows: pl.DataFrame,
    labels: Mapping[str, str],
    *,
    band: tuple[str, str] | None = None,
    is_rank: bool = False,
) -> None:
    """Draw a line for each labelled column, the first boldest, and shade between two in `band`."""
    digits, names = ",d" if is_rank else ",.1~f", list(labels.values())
    scale = alt.Scale(zero=False, reverse=is_rank, nice=not is_rank)
    axis = alt.Axis(title=None, format=digits, tickCount=5, tickMinStep=1 if is_rank else 0.1)
    drawn = (
        alt.Chart()
        .transform_fold(names)
        .mark_line(point=rows[next(iter(labels))].count() < _FEWEST_JOINED)
        .encode(
            x=_X,
            y=alt.Y("value:Q", scale=scale, axis=axis),
            color=alt.Color(
                "key:N",
                scale=alt.Scale(domain=names, range=_COLOURS[: len(names)]),
                legend=_LEGEND if len(names) > 1 else None,
            ),
            strokeWidth=alt.when(key=names[0]).then(alt.value(1.8)).otherwise(alt.value(1.1)),
        )
    )
    pointed = alt.selection_point(nearest=True, on="pointerover", fields=["date"], empty=False)
    tips = [_DATE_TIP, *(alt.Tooltip(field=x, type="quantitative", format=digits) for x in names)]
    opacity = alt.when(pointed).then(alt.value(1)).otherwise(alt.value(0))
    pointer = alt.Chart().mark_rule(color=_GREY).encode(x=_X, tooltip=tips, opacity=opacity)
    layers = [drawn, pointer.add_params(pointed)]
    if band:
        one, other = (labels[column] for column in band)
        edges = alt.Y(field=one, type="quantitative"), alt.Y2(field=other)
        layers.insert(0, alt.Chart().mark_area(color=_GREY, opacity=0.22).encode(_X, *edges))
    data = rows.select("date", *labels).rename(dict(labels))
    padding = {"left": 12, "right": 18, "top": 12, "bottom": 12}
    st.altair_chart(
        alt.layer(*layers, data=data, title=title, padding=padding, background="transparent"),
        height=400 if band else 320,
    )
