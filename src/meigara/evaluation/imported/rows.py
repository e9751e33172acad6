"""The imported rows among the stored evaluations."""

from meigara.evaluation.rubric import CATEGORIES, DEDUCTION
from meigara.storage.store import Store

IS_IMPORTED = "market = :market AND track = 'model' AND backend = 'imported'"
# A stored day rests on it: a night admitted it in time, or a replay went by its date.
HAS_RANKED = """(coalesce(entered_on < expires_on, FALSE) OR EXISTS (
    SELECT 1 FROM runs WHERE runs.market = evaluations.market AND runs.track = 'imported'
      AND runs.date >= known_from AND runs.date < expires_on))"""
# The columns that a file can give.
GIVEN = ("business_score", *CATEGORIES, DEDUCTION, "summary", "model", "prompt_version")


def count(store: Store, market: str) -> int:
    """How many of a market's evaluations were imported."""
    query = f"SELECT count(*) FROM evaluations WHERE {IS_IMPORTED}"
    return int(store.database.value(query, market=market))


def copy(source: Store, target: Store, market: str) -> None:
    """Give a replay's own folder the imported evaluations, as yet unseen by any night."""
    rows = source.database.rows(f"SELECT * FROM evaluations WHERE {IS_IMPORTED}", market=market)
    unseen = (dict(row) | {"entered_on": None} for row in rows)
    target.database.insert("evaluations", unseen, "INSERT OR IGNORE")
