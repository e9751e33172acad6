"""What an evaluation yields. Every text here may come from a model or the web: keep it text."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final, Literal

from meigara.evaluation.rubric import CATEGORIES, DEDUCTION
from meigara.settings.evaluator import Track

Confidence = Literal["low", "medium", "high"]
ClaimStatus = Literal["verified", "contradicted", "unverified"]
ResearchStatus = Literal["searched", "not_searched", "failed"]
# The `backend` of an evaluation from the user's file, and the track of a replay that ranks by them.
IMPORTED: Final = "imported"


def stored_track(track: str) -> str:
    """The track under which a run's evaluations are stored."""
    return "model" if track == IMPORTED else track


@dataclass(frozen=True)
class Source:
    """An http(s) page, dated no later than the run's day.

    `is_confirmed` is false when only the model says that its search returned the page.
    """

    url: str
    title: str
    published_on: dt.date | None
    age: Literal["recent", "old", "undated"]
    is_confirmed: bool = True


@dataclass(frozen=True)
class Claim:
    """A piece of evidence, as checked by code.

    `cites` is a field of the input, such as `trailing.roe`, a passage, or a URL; link to it only
    if it is among the evaluation's sources. `actual` is the cited field's value, a ratio being a
    fraction. `quote` is kept only if it stands in its source. A sentence from another `part` of
    the reply, such as its summary, is a claim about one `figure` in it.
    """

    text: str
    cites: str
    status: ClaimStatus
    reason: str
    actual: float | None = None
    quote: str = ""
    part: str = ""
    figure: str = ""


@dataclass(frozen=True)
class FilingRead:
    """A filing whose notes the scorer was given. `share_read` is of its passages, from 0 to 1."""

    filing_id: str
    kind: str
    date: dt.date
    period_end: dt.date | None = None
    url: str | None = None
    share_read: float = 1


@dataclass(frozen=True)
class Tripwire:
    """A sentence, and a formula that would show a view to be wrong. Neither is checked here."""

    text: str
    formula: str


@dataclass(frozen=True)
class Theme:
    """A market or trend that the company's results depend on. `confidence` runs from 0 to 1.

    `source` is a URL from the research, or `model` for the model's own knowledge.
    """

    name: str
    confidence: float
    source: str


@dataclass(frozen=True)
class Competitor:
    """A rival as the model named it. `code` is the model's guess, and is not checked."""

    name: str
    code: str | None
    confidence: float
    source: str


@dataclass(frozen=True)
class Extraction:
    """The themes and competitors found for one company."""

    themes: tuple[Theme, ...] = ()
    competitors: tuple[Competitor, ...] = ()


@dataclass(frozen=True)
class Grounds:
    """Why an evaluation came out as it did. `justifications` is keyed like the scores.

    `tripwires` and `profit_up_probability` are how it could be proved wrong, as its author gave
    them.
    """

    justifications: Mapping[str, str] = field(default_factory=dict)
    evidence: tuple[Claim, ...] = ()
    sources: tuple[Source, ...] = ()
    research: ResearchStatus = "not_searched"
    filings: tuple[FilingRead, ...] = ()
    tripwires: tuple[Tripwire, ...] = ()
    profit_up_probability: float | None = None


@dataclass(frozen=True)
class Assessment:
    """A valid answer to the rubric. `scores` has the five categories and the risk deduction."""

    scores: Mapping[str, int]
    confidence: Confidence
    summary: str
    catalysts: Sequence[str]
    risks: Sequence[str]
    grounds: Grounds


@dataclass(frozen=True)
class Evaluation:
    """A row of the `evaluations` view. One imported has no confidence, and may lack scores."""

    market: str
    date: dt.date
    track: Track
    code: str
    backend: str
    model: str | None
    prompt_version: str
    moat: int | None
    growth: int | None
    profitability: int | None
    financial_strength: int | None
    management: int | None
    risk_deduction: int | None
    business_score: float
    baseline_score: float | None
    grade: str
    confidence: Confidence | None
    retries: int
    summary: str
    catalysts: Sequence[str]
    risks: Sequence[str]
    known_from: dt.date
    expires_on: dt.date
    entered_on: dt.date | None
    received_at: dt.datetime
    is_first_pass: bool = False

    @property
    def scores(self) -> dict[str, int]:
        """The five categories, then the risk deduction, as far as they are known."""
        scores = {name: getattr(self, name) for name in (*CATEGORIES, DEDUCTION)}
        return {name: score for name, score in scores.items() if score is not None}
