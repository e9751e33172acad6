"""A company's news, passed on to its competitors."""

import polars as pl

from meigara.rotation.relations.graph import Graph
from meigara.rotation.tables import EVENT_COLUMNS


def ripples(events: pl.DataFrame, graph: Graph, daily_cap: int) -> pl.DataFrame:
    """`ripple` events for the competitors of companies with direct news.

    A ripple goes one step only, and never to a stock with news of its own that day. Each day keeps
    its `daily_cap` largest by `abs(change) × confidence`, at most one for a stock.
    """
    direct = events.filter(pl.col("kind") != "ripple")
    pairs = [
        (origin, rival, confidence)
        for origin in direct["code"].unique()
        for rival, confidence in graph.rivals(origin).items()
    ]
    links = pl.DataFrame(pairs, {"origin": str, "code": str, "confidence": float}, orient="row")
    size = pl.col("change").abs() * pl.col("confidence")
    return (
        direct.select("date", "change", origin="code")
        .join(links, "origin")
        .join(direct, ["date", "code"], how="anti")
        .sort("date", -size, "code", "origin", "change", nulls_last=True)
        .unique(["date", "code"], keep="first", maintain_order=True)
        .filter(pl.int_range(pl.len()).over("date") < daily_cap)
        .with_columns(kind=pl.lit("ripple"))
        .select(*EVENT_COLUMNS)
    )
