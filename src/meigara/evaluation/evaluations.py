"""Evaluations, the grounds for each, and what the extractor found."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from datetime import date
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from meigara.evaluation.results import Evaluation, Extraction, Grounds, stored_track
from meigara.portfolio.theses import tripwires
from meigara.storage import reused_codes
from meigara.storage.store import Store

_KEY = "market = :market AND track = :track AND date = :day AND code = :code"
_GROUNDS = TypeAdapter(Grounds)
_GROUND_COLUMNS = ", ".join(each.name for each in fields(Grounds))
_EXTRACTION = TypeAdapter(Extraction)


class Made(NamedTuple):
    """An evaluation with its grounds, the input that it was `given`, and the raw reply."""

    evaluation: Evaluation
    grounds: Grounds
    given: Mapping[str, Any]
    reply: str


def add(store: Store, made: Sequence[Made]) -> None:
    """Store evaluations of one market, track and day. Call it inside a transaction.

    Each takes the place of an imported one of the same day.
    """
    first = made[0].evaluation
    place = {"market": first.market, "date": first.date, "track": first.track}
    store.database.execute(
        """DELETE FROM evaluations WHERE market = :market AND track = :track AND date = :date
             AND backend = 'imported' AND code IN (SELECT value FROM json_each(:codes))""",
        codes=[each.evaluation.code for each in made],
        **place,
    )
    store.database.insert("evaluations", (vars(each.evaluation) for each in made))
    details = (
        place | _GROUNDS.dump_python(grounds) | {"code": one.code, "input": given, "reply": reply}
        for one, grounds, given, reply in made
    )
    store.database.insert("evaluation_details", details)
    given = {
        each.evaluation.code: [(wire.text, wire.formula) for wire in each.grounds.tripwires]
        for each in made
    }
    tripwires.give(
        store, first.market, first.track, given, day=first.date, expires_on=first.expires_on
    )


def of_day(store: Store, market: str, track: str, day: date) -> list[Evaluation]:
    """The evaluations that Meigara made for a day, the best first."""
    rows = store.database.rows(
        """SELECT * FROM evaluations WHERE market = :market AND track = :track AND date = :day
             AND backend != 'imported'
           ORDER BY business_score DESC, code""",
        market=market,
        track=track,
        day=day,
    )
    return [Evaluation(**row) for row in rows]


def of_stock(
    store: Store, market: str, track: str, code: str, until: date = date.max
) -> list[Evaluation]:
    """A company's evaluations dated up to `until`, the newest first, expired ones included."""
    rows = store.database.rows(
        """SELECT * FROM evaluations INDEXED BY evaluations_by_code
           WHERE market = :market AND track = :track AND code = :code
             AND date BETWEEN :since AND :until
           ORDER BY date DESC""",
        market=market,
        track=stored_track(track),
        code=code,
        since=reused_codes.beginnings(store, market, until).get(code, date.min),
        until=until,
    )
    return [Evaluation(**row) for row in rows]


def grounds_of(store: Store, evaluation: Evaluation) -> Grounds:
    """An evaluation's justifications, checked evidence and sources."""
    rows = store.database.rows(
        f"SELECT {_GROUND_COLUMNS} FROM evaluation_details WHERE {_KEY}",
        market=evaluation.market,
        track=evaluation.track,
        day=evaluation.date,
        code=evaluation.code,
    )
    return _GROUNDS.validate_python(dict(rows[0])) if rows else Grounds()


def measures_of(store: Store, evaluation: Evaluation) -> dict[str, float]:
    """The figures that the rules scored. A model's evaluation has none."""
    if evaluation.track != "rules":
        return {}
    measures = store.database.value(
        f"SELECT input FROM evaluation_details WHERE {_KEY}",
        market=evaluation.market,
        track=evaluation.track,
        day=evaluation.date,
        code=evaluation.code,
    )
    return measures or {}


def add_extraction(store: Store, market: str, day: date, code: str, found: Extraction) -> None:
    """Store the themes and competitors that go with a model's evaluation."""
    key = {"market": market, "date": day, "code": code}
    store.database.insert("extractions", [key | asdict(found)], "REPLACE")


def extractions(
    store: Store, market: str, first: date = date.min, last: date = date.max
) -> list[tuple[date, str, Extraction]]:
    """The day, code and result of each extraction in a range, oldest first."""
    rows = store.database.rows(
        """SELECT * FROM extractions WHERE market = :market AND date BETWEEN :first AND :last
           ORDER BY date, code""",
        market=market,
        first=first,
        last=last,
    )
    return [(row["date"], row["code"], _EXTRACTION.validate_python(dict(row))) for row in rows]
