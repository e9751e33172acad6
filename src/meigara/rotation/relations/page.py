"""A company's place in the relation graph, as the terminal, dashboard and agents show it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal

from rich.console import Console
from rich.table import Table

from meigara.market.exchange import Market
from meigara.market.history import listed_on
from meigara.render.escaping import plain
from meigara.render.names import display_names
from meigara.render.wording import Wording
from meigara.rotation.relations import links
from meigara.rotation.relations.graph import Graph, Kind, Relation
from meigara.rotation.tables import TIERS
from meigara.settings import Settings
from meigara.storage.as_of import AsOf
from meigara.storage.store import Store

Standing = Literal["confirmed", "rejected", "counts", "unsure", "unresolved"]


@dataclass(frozen=True)
class Related:
    """A theme or competitor. `code` and `total` are a listed competitor's."""

    kind: Kind
    name: str
    code: str | None
    total: float | None
    confidence: float
    source: str
    standing: Standing


@dataclass(frozen=True)
class Relations:
    """One company's relations. `related_score` is context, and no part of its total."""

    code: str
    related: tuple[Related, ...]
    related_score: float | None

    def in_use(self, kind: Kind) -> list[Related]:
        """The competitors or themes that count towards `related_score`."""
        counted = ("confirmed", "counts")
        return [each for each in self.related if each.kind == kind and each.standing in counted]


def read_relations(
    store: Store, market: Market, settings: Settings, day: date, code: str
) -> Relations:
    """A company's relations at the end of `day`, the surest first."""
    track = settings.evaluator.track
    graph = links.graph(store, market.id, track, day, settings.rotation.relations)
    tiers = store.daily.read(TIERS, market.id, day, part=track, columns=("code", "total"))
    listed = listed_on(AsOf(store, market, day).listings(), [day])
    names = display_names(listed, settings.report.language)
    return relations_of(graph, code, names, dict(tiers.iter_rows()))


def relations_of(
    graph: Graph, code: str, names: Mapping[str, str], totals: Mapping[str, float]
) -> Relations:
    """The same from a graph at hand, with the day's names and totals by code."""
    related = (_related(graph, relation, code, names, totals) for relation in graph.of(code))
    return Relations(code, tuple(related), graph.related_score(code, totals))


def print_relations(console: Console, known: Relations, words: Wording) -> None:
    """A table of the relations, and the related-company score."""
    if not known.related:
        console.print(words("relations.none"))
        return
    headers = ("relation", "name", "total", "confidence", "status", "source")
    table = Table(*(words(f"relations.{header}") for header in headers), box=None)
    for each in known.related:
        table.add_row(
            words.label("relations.kind", each.kind),
            plain(f"{each.code or ''} {each.name}"),
            words.numbers.score(each.total),
            f"{each.confidence:.2f}",
            words.label("relations.standing", each.standing),
            plain(each.source),
        )
    console.print(table)
    if known.related_score is not None:
        console.print(words("relations.score", score=known.related_score))


def _related(
    graph: Graph,
    relation: Relation,
    code: str,
    names: Mapping[str, str],
    totals: Mapping[str, float],
) -> Related:
    other = None
    if relation.kind == "competitor":
        other = relation.target if relation.code == code else relation.code
    unjudged: Standing = (
        "counts" if graph.counts(relation) else "unsure" if relation.target else "unresolved"
    )
    return Related(
        kind=relation.kind,
        name=names.get(other or "", relation.name),
        code=other,
        total=totals.get(other or ""),
        confidence=relation.confidence,
        source=relation.source,
        standing=relation.verdict or unjudged,
    )
