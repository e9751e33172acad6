"""A company's news, passed on to its competitors."""

import polars as pl

from meigara.rotation.relations.graph import Graph
from meigara.rotation.tables import EVENT_COLUMNS
from meigara.settings.rotation import RelationSettings

_LEAST_RESULTS_CHANGE = 0.20


def ripples(events: pl.DataFrame, graph: Graph, settings: RelationSettings) -> pl.DataFrame:
    """`ripple` events for the competitors of companies with direct news of some size.

    Revisions and price moves are large already, and results need profit to move 20%. A ripple
    goes one step only, and never to a stock with news of its own that day. Each day keeps
    its `ripples_per_day` largest by `abs(change) × confidence`, at most one for a stock.
    """
    direct = events.filter(pl.col("kind") != "ripple")
    pairs = [
        (origin, rival, confidence)
        for origin in direct["code"].unique()
        for rival, confidence in graph.rivals(origin).items()
    ]
    links = pl.DataFrame(pairs, {"origin": str, "code": str, "confidence": float}, orient="row")
    is_large = pl.col("change").abs() >= _LEAST_RESULTS_CHANGE
    size = pl.col("change").abs() * pl.col("confidence")
    return (
        direct.filter((pl.col("kind") != "results") | is_large)
        .select("date", "change", origin="code")
        .join(links, "origin")
        .join(direct, ["date", "code"], how="anti")
        .sort("date", -size, "code", "origin", "change", nulls_last=True)
        .unique(["date", "code"], keep="first", maintain_order=True)
        .filter(pl.int_range(pl.len()).over("date") < settings.ripples_per_day)
        .with_columns(kind=pl.lit("ripple"))
        .select(*EVENT_COLUMNS)
    )
