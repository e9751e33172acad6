"""Settings for evaluations and what they may cost."""

from typing import Annotated, Literal

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
)

from meigara.settings.section import Choice, SettingsTable

# Each but "rules" is a module of `evaluation/backends/`.
BACKENDS = ("anthropic", "claude-cli", "rules")
WITHOUT_SEARCH = ("openai",)

Track = Literal["rules", "model"]
RoleName = Literal["researcher", "scorer", "extractor", "analyst"]
PromptVersion = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,39}$")]


class RoleSettings(SettingsTable):
    """The model behind one role."""

    model: str = Field(pattern=r"^[A-Za-z0-9][!-~]{0,99}$")
    effort: Literal["low", "medium", "high", "xhigh", "max"]
    prompt_version: PromptVersion
    max_tokens: int = Field(ge=256, le=128_000)


class SearchSettings(SettingsTable):
    """Web search, by the researcher or the one-agent analyst."""

    max_searches: int = Field(ge=0, le=20)
    max_days_behind: NonNegativeInt
    old_after_days: PositiveInt
    reserved_tokens: PositiveInt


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
    batch: BatchSettings
    researcher: RoleSettings
    scorer: RoleSettings
    extractor: RoleSettings
    analyst: RoleSettings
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
        return ("scorer", "researcher", "extractor") if self.mode == "roles" else ("analyst",)

    @field_validator("backend")
    @classmethod
    def _is_known(cls, backend: str) -> str:
        if backend not in BACKENDS:
            raise ValueError(f"should be one of {', '.join(BACKENDS)}")
        return backend
