"""The relation graph's step, and the user's verdicts on it."""

from collections.abc import Iterator
from datetime import date

from meigara import clock
from meigara.errors import InputError
from meigara.evaluation import evaluations
from meigara.evaluation.results import Extraction
from meigara.market.history import listed_on
from meigara.market.names import Directory
from meigara.rotation.relations import links
from meigara.rotation.relations.graph import (
    USER,
    Relation,
    Verdict,
    resolve_competitor,
    theme_key,
)
from meigara.storage.access import MarketContext


def link_relations(context: MarketContext, day: date) -> None:
    """Resolve the names in new extractions to the companies listed on `day`."""
    store, market = context.store, context.market.id
    if not (waiting := links.unlinked(store, market, day)):
        return
    directory = directory_on(context, day)
    for found_on, code, found in evaluations.extractions(store, market, min(waiting)[0], day):
        if (found_on, code) in waiting:
            links.add(store, market, found_on, _resolved(directory, code, found))


def directory_on(context: MarketContext, day: date) -> Directory:
    """The companies listed on `day`."""
    return Directory(listed_on(context.as_of(day).listings(), [day]), context.market.id)


def judge(
    context: MarketContext, code: str, other: str, verdict: Verdict, *, is_theme: bool
) -> Relation:
    """Confirm or reject that a company competes with `other`, or has the theme `other`."""
    if is_theme:
        relation = Relation(code, "theme", other, theme_key(other), 1, USER, verdict)
    else:
        rival = directory_on(context, context.market.calendar.local_date(clock.now())).require(
            other
        )
        relation = Relation(code, "competitor", rival.name, rival.code, 1, USER, verdict)
    if relation.target in (code, ""):
        raise InputError("A relation needs two different ends. Name another company, or a theme.")
    links.set_verdict(context.store, context.market.id, relation)
    return relation


def _resolved(directory: Directory, code: str, found: Extraction) -> Iterator[Relation]:
    for theme in found.themes:
        key = theme_key(theme.name)
        yield Relation(code, "theme", theme.name, key, theme.confidence, theme.source)
    for rival in found.competitors:
        target = resolve_competitor(directory, rival.name, rival.code)
        other = None if target == code else target
        yield Relation(code, "competitor", rival.name, other, rival.confidence, rival.source)
