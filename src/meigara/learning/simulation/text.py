"""A lead in words."""

from typing import Any

from meigara.learning.simulation.curves import Lead
from meigara.render.numbers import with_sign
from meigara.render.wording import Wording


def points(difference: Any) -> str:
    """A difference of returns in percentage points: +4.2."""
    return with_sign(f"{100 * difference:+,.1f}")


def lead_text(lead: Lead, words: Wording) -> str:
    """The lead over equal weight, with its interval if it has one."""
    key = "simulation.lead.short" if lead.low is None else "simulation.lead.measured"
    return words(key, **vars(lead) | {"total": points(lead.total)})
