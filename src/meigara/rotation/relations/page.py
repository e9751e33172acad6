"""A company's place in the relation graph, as the terminal, dashboard and agents show it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from meigara.market.exchange import Market
from meigara.market.history import listed_on
from meigara.render.names import display_names
from meigara.render.page import Cell, Column, Link, Page, Section, Table, Text
from meigara.render.wording import Wording
from meigara.rotation.relations import links
from meigara.rotation.relations.graph import Graph, Kind, Relation, theme_key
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


@dataclass(frozen=True)
class Network:
    """A market's graph at the end of a day, with that day's names and totals by code."""

    market: str
    graph: Graph
    names: Mapping[str, str]
    totals: Mapping[str, float]

    def of(self, code: str) -> Relations:
        """A company's relations, the surest first."""
        return relations_of(self.graph, code, self.names, self.totals)

    def themes(self, text: str) -> dict[str, list[Relation]]:
        """The ties of listed companies to the theme so named, or else to each that holds it."""
        key, ties = theme_key(text), defaultdict(list)
        for each in self.graph.relations:
            if each.kind == "theme" and key in (each.target or "") and each.code in self.names:
                ties[each.target].append(each)
        return {own[0].name: own for own in ([ties[key]] if key in ties else ties.values())}


def read_network(store: Store, market: Market, settings: Settings, day: date) -> Network:
    """The graph of the configured track."""
    track = settings.evaluator.track
    graph = links.graph(store, market.id, track, day, settings.rotation.relations)
    tiers = store.daily.read(TIERS, market.id, day, part=track, columns=("code", "total"))
    listed = listed_on(AsOf(store, market, day).listings(), [day])
    names = display_names(listed, settings.report.language)
    return Network(market.id, graph, names, dict(tiers.iter_rows()))


def relations_of(
    graph: Graph, code: str, names: Mapping[str, str], totals: Mapping[str, float]
) -> Relations:
    """A company's relations, with the day's names and totals by code."""
    related = (_related(graph, relation, code, names, totals) for relation in graph.of(code))
    return Relations(code, tuple(related), graph.related_score(code, totals))


def relations_page(network: Network, code: str, words: Wording) -> Page:
    """A company's competitors and themes, and the related companies' mean total."""
    known = network.of(code)
    score = known.related_score
    return Page(
        f"{code} {network.names.get(code, '')}",
        words,
        [
            _table(known.related, network.market, words)
            if known.related
            else words("relations.none"),
            None if score is None else words("relations.score", score=score),
        ],
    )


def theme_page(network: Network, text: str, words: Wording) -> Page:
    """The companies of each theme that `text` names, the surest first."""

    def company(tie: Relation) -> Related:
        related = _related(network.graph, tie, tie.code, network.names, network.totals)
        total = network.totals.get(tie.code)
        return replace(related, name=network.names[tie.code], code=tie.code, total=total)

    sections = [
        Section("", name, [_table(map(company, ties), network.market, words)])
        for name, ties in network.themes(text).items()
    ]
    return Page(
        words("relations.members", market=words.label("market", network.market)), words, sections
    )


def _table(related: Iterable[Related], market: str, words: Wording) -> Table:
    def row(each: Related) -> list[Cell]:
        theme = Link("relations", {"market": market, "theme": each.name})
        link = (
            Link.stock(market, each.code) if each.code else theme if each.kind == "theme" else None
        )
        source = Text(words.label("relations.origin", each.source), is_outside=True)
        return [
            Text(f"{each.code or ''} {each.name}".strip(), link=link, is_outside=True),
            words.label("relations.kind", each.kind),
            each.total,
            each.confidence,
            words.label("relations.standing", each.standing),
            replace(source, link=Link.url(each.source)),
        ]

    formats = {"total": "score", "confidence": "share"}
    keys = ("name", "relation", "total", "confidence", "status", "source")
    columns = [Column(key, words(f"relations.{key}"), formats.get(key, "")) for key in keys]
    return Table(columns, list(map(row, related)), is_list=True)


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
