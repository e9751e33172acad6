"""Settings for the user's own AI agent. None of them switches a control off."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, NonNegativeFloat

from meigara.settings.markets import MarketId
from meigara.settings.section import SettingsTable

ReadName = Literal[
    "changes", "explain", "ranking", "evaluations", "relations", "scorecard", "costs", "status",
    "screen", "portfolio", "backtest", "filings", "search_filings",
]  # fmt: skip
ActionName = Literal[
    "evaluate_stock", "review_stock", "rerun_day", "edit_watchlist", "send_report",
    "apply_weights", "raise_budget",
]  # fmt: skip


def _label(text: str) -> str:
    if not re.fullmatch(r"[\w-]{1,40}", text):
        raise ValueError("a recipient is the label of a [notify] target, never its URL")
    return text


class Profile(SettingsTable):
    """The `[assistant]` table: all that an agent may see and do."""

    reads: tuple[ReadName, ...]
    actions: tuple[ActionName, ...]
    markets: tuple[MarketId, ...] = Field(min_length=1)
    recipients: tuple[Annotated[str, AfterValidator(_label)], ...]
    ceiling_usd: NonNegativeFloat
    approval_above_usd: NonNegativeFloat
    approval_minutes: int = Field(ge=1, le=7 * 24 * 60)
