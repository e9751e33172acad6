"""The profile's spending ceiling, which holds for all agents of a workspace together."""

import math
from datetime import timedelta

from meigara import clock
from meigara.assistant.tools import Plan, RefusalError
from meigara.settings.assistant import Profile
from meigara.storage import assistant
from meigara.storage.assistant import Intent
from meigara.storage.store import Store


def recent_intents(store: Store) -> list[Intent]:
    """The actions of the last 24 hours, oldest first."""
    return assistant.intents(store, clock.now() - timedelta(hours=24))


def left_usd(store: Store, profile: Profile) -> float:
    """The ceiling less what recent actions spent. One that never ended counts at its greatest."""
    spent = math.fsum(intent.cost_usd for intent in recent_intents(store))
    return max(0.0, round(profile.ceiling_usd - spent, 6))


def require_room(store: Store, profile: Profile, plan: Plan) -> None:
    """Refuse an action whose greatest cost does not fit."""
    if plan.max_usd > (left := left_usd(store, profile)):
        raise RefusalError(
            "authorisation",
            f"It could spend ${plan.max_usd:.2f}, and ${left:.2f} is left of the profile's ceiling "
            f"of ${profile.ceiling_usd:.2f} in 24 hours.",
            "No approval lifts the ceiling. Read the stored results, or use escalate: the person "
            "can change assistant.ceiling_usd.",
        )
