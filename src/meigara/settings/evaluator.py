"""Settings for evaluations and what they may cost."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AnyHttpUrl,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
)

from meigara.settings.section import Choice, SettingsTable, folded

# Each but "rules" is a module of `evaluation/backends/`.
BACKENDS = ("anthropic", "claude-cli", "openai", "rules")
WITHOUT_SEARCH = ("openai",)
# The key in `prices` for every model that has no price of its own.
OTHER_MODELS = "*"
_MODEL_NAME = "[A-Za-z0-9][!-~]{0,99}"
_MOST_TOKENS = 128_000
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|\[::1\]")
_KINDS_OF_TOKEN = ("input", "output", "cache_read", "cache_write_5m", "cache_write_1h")
# A model on this machine is free and slow, and a request would time out in its queue.
_ON_THIS_MACHINE = {
    "concurrency": 1,
    "timeout_seconds": 1800,
    "prices": {OTHER_MODELS: dict.fromkeys(_KINDS_OF_TOKEN, 0)},
}
_FOR_A_SHORT_CONTEXT = {"filings": {"part_bytes": 24_000}, "notes": {"whole_bytes": 24_000}}

# A replay by imported evaluations has a track of its own, so that it is no model's record.
Track = Literal["rules", "model", "imported"]
RoleName = Literal["researcher", "scorer", "extractor", "analyst", "reader", "writer"]
PromptVersion = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,39}$")]


class RoleSettings(SettingsTable):
    """The model behind one role."""

    model: str = Field(pattern=f"^{_MODEL_NAME}$")
    effort: Literal["low", "medium", "high", "xhigh", "max"]
    prompt_version: PromptVersion
    max_tokens: int = Field(ge=256, le=_MOST_TOKENS)

    def with_room_for(self, output_tokens: int) -> Self:
        """The same, with a limit of at least twice that output, as far as any model allows."""
        limit = max(self.max_tokens, min(2 * output_tokens, _MOST_TOKENS))
        return self.model_copy(update={"max_tokens": limit})


class SearchSettings(SettingsTable):
    """Web search, by the researcher or the one-agent analyst."""

    max_searches: int = Field(ge=0, le=20)
    max_days_behind: NonNegativeInt
    old_after_days: PositiveInt
    reserved_tokens: PositiveInt


class FilingSettings(SettingsTable):
    """The reading of filings, and how much of it the scorer is given."""

    read: bool
    part_bytes: int = Field(ge=5_000)
    notes_bytes: PositiveInt


class NoteSettings(SettingsTable):
    """The one-page notes of a night, and of `review`."""

    per_night: NonNegativeInt
    night_share: float = Field(ge=0, le=1)
    whole_bytes: NonNegativeInt


class BudgetSettings(SettingsTable):
    """The caps on spending, in US dollars."""

    daily_usd: NonNegativeFloat
    monthly_usd: NonNegativeFloat


class BatchSettings(SettingsTable):
    """Message Batches."""

    enabled: bool
    wait_minutes: NonNegativeFloat
    poll_seconds: PositiveFloat


class Price(SettingsTable):
    """A model's prices, in US dollars per million tokens.

    A request with more than `long_prompt_tokens` of input pays `long_prompt_factor` times each.
    """

    input: NonNegativeFloat
    output: NonNegativeFloat
    cache_read: NonNegativeFloat
    cache_write_5m: NonNegativeFloat
    cache_write_1h: NonNegativeFloat
    long_prompt_tokens: PositiveInt | None = None
    long_prompt_factor: float = Field(default=1, ge=1)


class EvaluatorSettings(SettingsTable):
    """The `[evaluator]` table."""

    backend: Choice
    model: str = Field(pattern=f"^({_MODEL_NAME})?$")
    mode: Literal["roles", "one-agent"]
    concurrency: int = Field(ge=1, le=64)
    retries: int = Field(ge=0, le=10)
    outage_retries: int = Field(ge=0, le=10)
    retry_wait_seconds: NonNegativeFloat
    stop_after_failures: PositiveInt
    timeout_seconds: PositiveFloat
    calibration_version: PromptVersion
    claude_command: str = Field(min_length=1)
    budget: BudgetSettings
    search: SearchSettings
    filings: FilingSettings
    notes: NoteSettings
    batch: BatchSettings
    researcher: RoleSettings
    scorer: RoleSettings
    extractor: RoleSettings
    analyst: RoleSettings
    reader: RoleSettings
    writer: RoleSettings
    prices: dict[str, Price]

    @property
    def track(self) -> Track:
        """The track that this backend's evaluations belong to. Tracks never mix."""
        return "rules" if self.backend == "rules" else "model"

    @property
    def has_search(self) -> bool:
        """Whether the backend has a tool for searching the web."""
        return self.backend not in WITHOUT_SEARCH

    @property
    def roles(self) -> tuple[RoleName, ...]:
        """The roles of the mode, the one that scores coming first."""
        reader: tuple[RoleName, ...] = ("reader",) if self.filings.read else ()
        if self.mode == "roles":
            return ("scorer", "researcher", "extractor", *reader)
        return ("analyst", *reader)

    @field_validator("backend")
    @classmethod
    def _is_known(cls, backend: str) -> str:
        if backend not in BACKENDS:
            raise ValueError(f"should be one of {', '.join(BACKENDS)}")
        return backend


def is_loopback(address: str) -> bool:
    """Whether an http(s) address names this machine."""
    try:
        return bool(_LOOPBACK.fullmatch(AnyHttpUrl(address).host or ""))
    except ValueError:
        return False


def default_evaluator(
    shipped: dict[str, Any], written: Mapping[str, Any], openai_address: str
) -> dict[str, Any]:
    """The defaults under a workspace's own `[evaluator]`, some of which follow from it."""
    table = dict(shipped)
    if isinstance(model := written.get("model"), str) and re.fullmatch(_MODEL_NAME, model):
        table |= {name: shipped[name] | {"model": model} for name in get_args(RoleName)}
    if folded(written.get("backend")) == "openai" and is_loopback(openai_address):
        table |= _ON_THIS_MACHINE
        table |= {name: shipped[name] | short for name, short in _FOR_A_SHORT_CONTEXT.items()}
    return table
