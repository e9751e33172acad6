"""Imported evaluations in the store: adding them, copying them for a replay, taking them back."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from typing import Any

from meigara import clock
from meigara.errors import InputError
from meigara.evaluation.imported.reading import SCORES, EvaluationsRead
from meigara.evaluation.results import IMPORTED, Evaluation
from meigara.evaluation.rubric import Rubric
from meigara.sources import removal
from meigara.sources.files.findings import some_of
from meigara.storage import runs
from meigara.storage.access import MarketContext
from meigara.storage.store import Store
from meigara.workspace import Workspace

_IS_IMPORTED = "market = :market AND track = 'model' AND backend = 'imported'"
# A stored day rests on it: a night admitted it in time, or a replay went by its date.
_HAS_RANKED = """(coalesce(entered_on < expires_on, FALSE) OR EXISTS (
    SELECT 1 FROM runs WHERE runs.market = evaluations.market AND runs.track = 'imported'
      AND runs.date >= known_from AND runs.date < expires_on))"""
_GIVEN = ("business_score", *SCORES, "summary", "model", "prompt_version")
_RESTORED = (*_GIVEN, "grade")
_WAS_REPLACED = """(market, date, code, received_at) IN (
    SELECT market, date, code, replaced_at FROM replaced_evaluations)"""
_WHY_LEFT_OUT = {
    "own": "Meigara evaluated the stock on that day itself",
    "ranked": "another imported evaluation of that day has ranked; give a correction a later date",
}


def store_evaluations(context: MarketContext, found: EvaluationsRead, rubric: Rubric) -> list[str]:
    """Store what was read, and return the lines that tell of it.

    Each is known from the trading day after its date, and expires as one of Meigara's own would.
    One of the same stock and day is replaced only if it was imported too, and has never ranked.
    """
    database, market = context.store.database, context.market.id
    outcomes, new = Counter[str](), []
    with database.transaction():
        query = f"""SELECT *, {_HAS_RANKED} AS has_ranked FROM evaluations
                    WHERE market = :market AND track = 'model'"""
        stored = {(row["code"], row["date"]): row for row in database.rows(query, market=market)}
        for each in _evaluations(context, found, rubric):
            outcome = _outcome(each, stored.get((each.code, each.date)))
            outcomes[outcome] += 1
            new += [each] if outcome in ("added", "replaced") else []
            if outcome == "replaced":
                _keep_for_undo(context.store, stored[each.code, each.date], each.received_at)
        database.insert("evaluations", map(vars, new), "REPLACE")
    return [
        f"Read evaluations from {some_of(found.labels)}",
        *(f"Note: {note}" for note in (*found.notes, *_notes(context, found, new))),
        f"evaluations: {outcomes['added']:,} added, {outcomes['replaced']:,} replaced, "
        f"{outcomes['same']:,} already stored, {outcomes['own'] + outcomes['ranked']:,} left out",
        *(f"- {why}: {outcomes[name]:,}" for name, why in _WHY_LEFT_OUT.items() if outcomes[name]),
    ]


def count(store: Store, market: str) -> int:
    """How many of a market's evaluations were imported."""
    query = f"SELECT count(*) FROM evaluations WHERE {_IS_IMPORTED}"
    return int(store.database.value(query, market=market))


def copy(source: Store, target: Store, market: str) -> None:
    """Give a replay's own folder the imported evaluations, as yet unseen by any night."""
    rows = source.database.rows(f"SELECT * FROM evaluations WHERE {_IS_IMPORTED}", market=market)
    unseen = (dict(row) | {"entered_on": None} for row in rows)
    target.database.insert("evaluations", unseen, "INSERT OR IGNORE")


@dataclass(frozen=True)
class Undo:
    """An import of evaluations. Those that have ranked stay on record, and only `end`."""

    market: str
    imported_at: datetime
    removed: int
    restored: int
    ended: int
    end: date


def is_latest_import(store: Store, market: str | None) -> bool:
    """Whether evaluations were imported after the latest import of market data or filings."""
    latest, of_data = _latest(store, market), removal.latest_import(store, market)
    if latest is None:
        return False
    return of_data is None or of_data.imported_at <= latest[1]


def plan_undo(workspace: Workspace, store: Store, market: str | None) -> Undo:
    """What taking back the latest import of evaluations would do."""
    if latest := _latest(store, market):
        name, imported_at = latest
        last_run = runs.latest_completed(store, name)
        end = workspace.market(name).calendar.shift(last_run, 1) if last_run else date.min
        ((unranked, restored, ended),) = store.database.rows(
            f"""SELECT total(NOT {_HAS_RANKED}), total(NOT {_HAS_RANKED} AND {_WAS_REPLACED}),
                       total({_HAS_RANKED} AND expires_on > :end)
                FROM evaluations WHERE {_IS_IMPORTED} AND received_at = :at""",
            market=name,
            at=imported_at,
            end=end,
        )
        if unranked or ended:
            return Undo(name, imported_at, int(unranked - restored), int(restored), int(ended), end)
    raise InputError("Nothing of the latest import, of evaluations, is left to undo.")


def undo(store: Store, planned: Undo) -> None:
    """Carry out a plan, in one transaction."""
    place = {"market": planned.market, "at": planned.imported_at, "end": planned.end}
    rows = f"{_IS_IMPORTED} AND received_at = :at"
    records = "FROM replaced_evaluations WHERE market = :market AND replaced_at = :at"
    columns = ", ".join(f"{name} = :{name}" for name in (*_RESTORED, "received_at"))
    with store.database.transaction():
        for before in store.database.rows(f"SELECT * {records}", **place):
            store.database.execute(
                f"""UPDATE evaluations SET {columns}
                    WHERE {rows} AND date = :date AND code = :code AND NOT {_HAS_RANKED}""",
                **dict(before) | before["given"] | place,
            )
        store.database.execute(f"DELETE {records}", **place)
        store.database.execute(
            f"DELETE FROM evaluations WHERE {rows} AND NOT {_HAS_RANKED}", **place
        )
        store.database.execute(
            f"UPDATE evaluations SET expires_on = min(expires_on, :end) WHERE {rows}", **place
        )


def _keep_for_undo(store: Store, stored: Any, replaced_at: datetime) -> None:
    row = {name: stored[name] for name in ("market", "date", "code", "received_at")}
    row |= {"given": {name: stored[name] for name in _RESTORED}, "replaced_at": replaced_at}
    store.database.insert("replaced_evaluations", [row])


def _latest(store: Store, market: str | None) -> tuple[Any, datetime] | None:
    rows = store.database.rows(
        """SELECT market, received_at FROM evaluations
           WHERE backend = 'imported' AND market = coalesce(:market, market)
           ORDER BY received_at DESC LIMIT 1""",
        market=market,
    )
    return (rows[0]["market"], rows[0]["received_at"]) if rows else None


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
        return "own"
    if all(stored[name] == getattr(new, name) for name in _GIVEN):
        return "same"
    return "ranked" if stored["has_ranked"] else "replaced"


def _notes(context: MarketContext, found: EvaluationsRead, new: list[Evaluation]) -> Iterator[str]:
    listed = context.as_of(date.max).listings()["code"]
    if unlisted := sorted({*found.rows["code"]} - {*listed}):
        yield f"No listing names {some_of(unlisted)}. An evaluation ranks once its stock is listed."
    if not new:
        return
    today = context.market.calendar.local_date(clock.now())
    in_force = len({each.code for each in new if each.expires_on > today})
    if context.track == "rules":
        yield "They are on the model track, so no night ranks by them while the backend is `rules`."
    else:
        yield f"Stocks with one that has not expired: {in_force:,}. They rank from the next night."
    yield (
        f"For their scorecard: meigara replay --market {context.market.id} --imported "
        f"--from {min(each.known_from for each in new)} --to DATE --into DIR"
    )
