"""Storing the evaluations that were read from the user's files."""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from functools import cache
from typing import Any

from meigara import clock
from meigara.evaluation.imported.reading import EvaluationsRead
from meigara.evaluation.imported.rows import GIVEN, HAS_RANKED
from meigara.evaluation.imported.undoing import keep_for_undo
from meigara.evaluation.results import IMPORTED, Evaluation
from meigara.evaluation.rubric import Rubric
from meigara.sources.files.findings import some_of
from meigara.sources.summaries import counted
from meigara.storage.access import MarketContext

_REASONS = ("evaluated_here", "has_ranked")  # for leaving one out


def store_evaluations(context: MarketContext, found: EvaluationsRead, rubric: Rubric) -> list[str]:
    """Store what was read, and return the lines that tell of it.

    Each is known from the trading day after its date, and expires as one of Meigara's own would.
    One of the same stock and day is replaced only if it was imported too, and has never ranked.
    """
    database, market = context.store.database, context.market.id
    outcomes, new = Counter[str](), []
    with database.transaction():
        query = f"""SELECT *, {HAS_RANKED} AS has_ranked FROM evaluations
                    WHERE market = :market AND track = 'model'"""
        stored = {(row["code"], row["date"]): row for row in database.rows(query, market=market)}
        for each in _evaluations(context, found, rubric):
            outcome = _outcome(each, stored.get((each.code, each.date)))
            outcomes[outcome] += 1
            new += [each] if outcome in ("added", "replaced") else []
            if outcome == "replaced":
                keep_for_undo(context.store, stored[each.code, each.date], each.received_at)
        database.insert("evaluations", map(vars, new), "REPLACE")
    words = found.findings.words
    table = words("import.table.evaluations")
    counts = {kind: outcomes[kind] for kind in ("added", "replaced", "known")}
    reasons = {why: outcomes[why] for why in _REASONS if outcomes[why]}
    return [
        words("import.read", table=table, names=some_of(found.labels, words)),
        *(words("import.noted", note=note) for note in _notes(context, found, new)),
        *counted("evaluations", counts, reasons, words),
    ]


def _evaluations(
    context: MarketContext, found: EvaluationsRead, rubric: Rubric
) -> Iterator[Evaluation]:
    shift, now = cache(context.market.calendar.shift), clock.now()
    for row in found.rows.iter_rows(named=True):
        row |= {name: row[name] or "" for name in ("summary", "prompt_version")}
        yield Evaluation(
            **row,
            market=context.market.id,
            track="model",
            backend=IMPORTED,
            baseline_score=None,
            grade=rubric.grade(row["business_score"]),
            confidence=None,
            retries=0,
            catalysts=(),
            risks=(),
            known_from=shift(row["date"], 1),
            expires_on=shift(row["date"], context.settings.rotation.expires_after_days),
            entered_on=None,
            received_at=now,
        )


def _outcome(new: Evaluation, stored: Any) -> str:
    if stored is None:
        return "added"
    if stored["backend"] != IMPORTED:
        return "evaluated_here"
    if all(stored[name] == getattr(new, name) for name in GIVEN):
        return "known"
    return "has_ranked" if stored["has_ranked"] else "replaced"


def _notes(context: MarketContext, found: EvaluationsRead, new: list[Evaluation]) -> Iterator[str]:
    findings, words = found.findings, found.findings.words
    listed = context.as_of(date.max).listings()["code"]
    findings.note("unlisted_evaluations", sorted({*found.rows["code"]} - {*listed}))
    yield from findings.notes
    if not new:
        return
    today = context.market.calendar.local_date(clock.now())
    in_force = len({each.code for each in new if each.expires_on > today})
    if context.track == "rules":
        yield words("import.evaluations.other_track")
    else:
        yield words("import.evaluations.in_force", count=in_force)
    first = min(each.known_from for each in new)
    yield words("import.evaluations.scorecard", market=context.market.id, first=first)
