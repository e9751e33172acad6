"""Resolved relations, and the user's verdicts on them."""

from collections.abc import Iterable, Iterator
from datetime import date
from typing import Any

from meigara import clock
from meigara.rotation.relations.graph import USER, Graph, Relation
from meigara.settings.rotation import RelationSettings
from meigara.storage import reused_codes
from meigara.storage.access import MarketContext
from meigara.storage.store import Store

_COLUMNS = ("code", "kind", "name", "target", "confidence", "source")


def unlinked(store: Store, market: str, until: date) -> set[tuple[date, str]]:
    """The day and code of extractions whose names have not been resolved yet."""
    rows = store.database.rows(
        """SELECT date, code FROM extractions AS found
           WHERE market = :market AND date <= :until
             AND (themes != '[]' OR competitors != '[]')
             AND NOT EXISTS (SELECT 1 FROM relations WHERE market = :market
                                                       AND code = found.code AND date = found.date)
        """,
        market=market,
        until=until,
    )
    return {(row["date"], row["code"]) for row in rows}


def add(store: Store, market: str, day: date, relations: Iterable[Relation]) -> None:
    """Store the relations extracted for `day`."""
    place = {"market": market, "date": day}
    rows = (place | {name: getattr(each, name) for name in _COLUMNS} for each in relations)
    store.database.insert("relations", rows)


def set_verdict(store: Store, market: str, relation: Relation) -> None:
    """Store the user's verdict, replacing an earlier one on the same link."""
    kind, code, target = relation.link
    link = {"market": market, "kind": kind, "code": code, "target": target}
    said = {"date": clock.now().date(), "name": relation.name, "verdict": relation.verdict}
    store.database.insert("relation_verdicts", [link | said], "REPLACE")


def graph(store: Store, market: str, track: str, day: date, settings: RelationSettings) -> Graph:
    """The graph at the end of `day`. On the `rules` track it holds nothing that a model said."""
    extracted = store.database.rows(
        f"""SELECT date, {", ".join(_COLUMNS)} FROM relations
            JOIN (SELECT market, code, max(date) AS date FROM relations
                  WHERE market = :market AND date <= :day AND :track = 'model' GROUP BY code)
            USING (market, code, date) ORDER BY code, relations.rowid""",
        market=market,
        track=track,
        day=day,
    )
    verdicts = store.database.rows(
        """SELECT date, code, kind, name, target, verdict FROM relation_verdicts
           WHERE market = :market""",
        market=market,
    )
    began = reused_codes.beginnings(store, market, day) if extracted or verdicts else {}

    def current(rows: Iterable[Any]) -> Iterator[dict[str, Any]]:
        """Less those about a company whose code another now has."""
        for row in map(dict, rows):
            said_on = row.pop("date")
            if all(said_on >= began.get(row[end], date.min) for end in ("code", "target")):
                yield row

    return Graph(
        (Relation(**row) for row in current(extracted)),
        (Relation(**row, confidence=0, source=USER) for row in current(verdicts)),
        settings.min_confidence,
    )


def graph_on(context: MarketContext, day: date) -> Graph:
    """The graph at the end of `day`."""
    settings = context.settings.rotation.relations
    return graph(context.store, context.market.id, context.track, day, settings)
