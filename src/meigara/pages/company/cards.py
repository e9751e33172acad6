"""Read model: an evaluation beside the one before it, with its evidence."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from meigara.evaluation import evaluations, own_rubric
from meigara.evaluation.results import IMPORTED, Claim, Evaluation, Grounds, Source
from meigara.evaluation.rubric import Rubric
from meigara.evaluation.rules import scoring
from meigara.pages.ranking import Stock
from meigara.pages.stored_day import StoredDay
from meigara.render.wording import Wording


class CategoryScore(NamedTuple):
    """A line of the rubric. `change` is since the previous evaluation, if on the same scale."""

    name: str
    score: int
    out_of: int | None
    change: int | None
    justification: str

    @property
    def as_fraction(self) -> str:
        """As `18/25`, or `18` where the rubric is not known."""
        return str(self.score) if self.out_of is None else f"{self.score}/{self.out_of}"


@dataclass(frozen=True)
class Card:
    """The evaluation that stands behind a stock's total.

    `points` are those of the rubric that it was made under, and `rubric` is today's.
    """

    stock: Stock
    evaluation: Evaluation
    previous: Evaluation | None
    grounds: Grounds
    measures: dict[str, float]
    points: dict[str, int]
    points_before: dict[str, int]
    rubric: Rubric
    is_older: bool

    @classmethod
    def of(
        cls, day: StoredDay, stock: Stock, evaluation: Evaluation, previous: Evaluation | None
    ) -> Self:
        def points(made: Evaluation | None) -> dict[str, int]:
            if made is None or made.backend == IMPORTED:
                return {}
            return own_rubric.points_under(day.store, made.prompt_version)

        return cls(
            stock,
            evaluation,
            previous,
            evaluations.grounds_of(day.store, evaluation),
            evaluations.measures_of(day.store, evaluation),
            points(evaluation),
            points(previous),
            own_rubric.load_rubric(day.home),
            is_older=day.version not in (None, evaluation.prompt_version),
        )

    def worded(self, words: Wording) -> Self:
        """With the rules' sentences in the reader's language, made from the stored figures.

        A model's sentences stay as written, and so do those of rules that are no longer today's.
        """
        if not self.measures or self.is_older:
            return self
        said = scoring.assess(self.measures, self.rubric, words)
        evaluation = replace(
            self.evaluation, summary=said.summary, catalysts=said.catalysts, risks=said.risks
        )
        return replace(self, evaluation=evaluation, grounds=said.grounds)

    @property
    def change(self) -> float | None:
        """The change in `business_score` since the previous evaluation."""
        if self.previous is None:
            return None
        return self.evaluation.business_score - self.previous.business_score

    @property
    def categories(self) -> list[CategoryScore]:
        before = self.previous.scores if self.previous else {}
        return [
            CategoryScore(
                name,
                score,
                self.points.get(name),
                score - before[name]
                if name in before and self.points.get(name) == self.points_before.get(name)
                else None,
                self.grounds.justifications.get(name, ""),
            )
            for name, score in self.evaluation.scores.items()
        ]

    @property
    def verified(self) -> int:
        return sum(claim.status == "verified" for claim in self.grounds.evidence)

    def source_of(self, claim: Claim) -> Source | None:
        """The web page that a claim cites, if the research really returned it."""
        pages = (page for page in self.grounds.sources if page.url == claim.cites)
        return next((page for page in pages if page.url.startswith(("http://", "https://"))), None)


def read_card(today: StoredDay, stock: Stock) -> Card | None:
    """The stock's card as of the day, or None if it had no valid evaluation."""
    if stock.last_evaluated_on is None:
        return None
    latest, *earlier = evaluations.of_stock(
        today.store, today.market.id, today.run.track, stock.code, stock.last_evaluated_on
    )
    return Card.of(today, stock, latest, earlier[0] if earlier else None)
