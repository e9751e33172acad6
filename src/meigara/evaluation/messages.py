"""What passes between a role and a backend."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from meigara import clock
from meigara.errors import InputError
from meigara.settings.evaluator import RoleName, RoleSettings

Blocks = list[dict[str, Any]]
FaultKind = Literal[
    "rate_limit",
    "server_error",
    "timeout",
    "connection",
    "junk",
    "rejected",
    "too_long",
    "batch_lost",
    "bad_key",
    "no_credit",
    "usage_limit",
    "no_workspace",
    "no_model",
]
OUTAGES = ("rate_limit", "server_error", "timeout", "connection", "junk")
# No retry mends these, and the next stock would meet them too.
FATAL = ("bad_key", "no_credit", "usage_limit", "no_workspace", "no_model")
# The causes of a setback for want of money: the account's own cap, and the month's.
SHORTFALLS = ("budget", "monthly_budget")


class UnavailableError(InputError):
    """No model can be asked, for want of something that the user has to supply."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause


@dataclass(frozen=True)
class Origin:
    """Which role asked, of which model, with which prompt."""

    role: RoleName | Literal["agent"]
    model: str
    prompt_version: str


@dataclass(frozen=True)
class Role:
    """A job for a model. `system` and `schema` are the same for every stock, and so are cached."""

    origin: Origin
    settings: RoleSettings
    system: str
    schema: Mapping[str, Any]


@dataclass(frozen=True)
class Request:
    """One request. `paused` holds the turns of a search that is to be taken up again.

    `code` is the company that the reply must be about.
    """

    role: Role
    task: str
    searches: int = 0
    paused: tuple[Blocks, ...] = ()
    code: str | None = None


@dataclass(frozen=True)
class Usage:
    """What a request consumed. `input_tokens` leaves out the cached ones."""

    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    searches: int = 0
    # The part of `cache_write_tokens` that is kept for an hour.
    hour_write_tokens: int = 0
    # A backend's own figure, where it mixes models that the counts cannot tell apart.
    reported_usd: float | None = None
    # The region that served it, where that is told.
    inference_geo: str = ""


@dataclass(frozen=True)
class Hit:
    """A page that a search returned, with any passages that the reply quotes from it."""

    url: str
    title: str = ""
    page_age: str = ""
    excerpt: str = ""


@dataclass(frozen=True)
class Fault:
    """Why a request brought no answer."""

    kind: FaultKind
    message: str
    retry_after_seconds: float | None = None


@dataclass(frozen=True)
class Reply:
    """Whatever came of a request.

    `usage` is None when the request may have been billed but did not say for what. `hits` is None
    when the backend cannot show what its search returned.
    """

    usage: Usage | None
    fault: Fault | None = None
    text: str = ""
    stop_reason: str = "end_turn"
    refusal_category: str = ""
    hits: tuple[Hit, ...] | None = ()
    paused: Blocks = field(default_factory=list)
    request_id: str | None = None
    received_at: datetime = field(default_factory=clock.now)


@dataclass(frozen=True)
class Setback:
    """Why there is no result. Only a failure of the stock's own makes it wait for its next turn."""

    cause: str
    message: str

    @property
    def is_failure(self) -> bool:
        return self.cause in ("invalid", "outage", "rejected", "refusal", "too_long")


@dataclass(frozen=True)
class Remark:
    """The ledger's status for a request, and what was wrong with it."""

    status: str
    message: str | None = None
