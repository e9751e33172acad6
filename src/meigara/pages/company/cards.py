"""Read model: an evaluation beside the one before it, with its evidence."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from meigara.evaluation import evaluations
from meigara.evaluation.results import Claim, Evaluation, Grounds, Source
from meigara.evaluation.rubric import rubric
from meigara.evaluation.rules import scoring
from meigara.pages.ranking import Stock
from meigara.pages.stored_day import StoredDay
from meigara.render.wording import Wording
from meigara.storage.store import Store


class CategoryScore(NamedTuple):
    """A line of the rubric. `change` is since the previous evaluation."""

    name: str
    score: int
    out_of: int
    change: int | None
    justification: str


@dataclass(frozen=True)
class Card:
    """The evaluation that stands behind a stock's total."""

    stock: Stock
    evaluation: Evaluation
    previous: Evaluation | None
    grounds: Grounds
    measures: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(
        cls, store: Store, stock: Stock, evaluation: Evaluation, previous: Evaluation | None
    ) -> Self:
        grounds = evaluations.grounds_of(store, evaluation)
        return cls(stock, evaluation, previous, grounds, evaluations.measures_of(store, evaluation))

    def worded(self, words: Wording) -> Self:
        """With the rules' sentences in the reader's language, made from the stored figures.

        A model's sentences stay as written, and so do those of rules that are no longer today's.
        """
        if not self.measures or self.evaluation.prompt_version != scoring.version():
            return self
        said = scoring.assess(self.measures, words)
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
                rubric().categories[name].points,
                score - before[name] if before else None,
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
    return Card.of(today.store, stock, latest, earlier[0] if earlier else None)
