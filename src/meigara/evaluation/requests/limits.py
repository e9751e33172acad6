"""Keeping each role's `max_tokens` at twice its expected output or more.

A reply that is cut off is paid for in full and is of no use, and how long a model thinks is known
only from its replies.
"""

from datetime import timedelta
from statistics import median_high

from meigara import clock
from meigara.settings.evaluator import EvaluatorSettings, RoleSettings
from meigara.storage.store import Store

_REMEMBERED = timedelta(days=30)
_FEWEST_REPLIES, _MOST_REPLIES = 5, 100


def with_room(store: Store, settings: EvaluatorSettings) -> EvaluatorSettings:
    """The settings, with no role's limit under twice the median of its model's recent replies."""
    names = (*settings.roles, "writer")
    roles: dict[str, RoleSettings] = {name: getattr(settings, name) for name in names}
    return settings.model_copy(
        update={
            name: own.with_room_for(_usual_output(store, settings.backend, name, own.model))
            for name, own in roles.items()
        }
    )


def _usual_output(store: Store, backend: str, role: str, model: str) -> int:
    rows = store.database.rows(
        """SELECT output_tokens FROM llm_calls
           WHERE requested_at >= :since AND status = 'ok' AND output_tokens IS NOT NULL
             AND backend = :backend AND role = :role AND model = :model
           ORDER BY id DESC LIMIT :most""",
        since=clock.now() - _REMEMBERED,
        backend=backend,
        role=role,
        model=model,
        most=_MOST_REPLIES,
    )
    return int(median_high(count for (count,) in rows)) if len(rows) >= _FEWEST_REPLIES else 0
