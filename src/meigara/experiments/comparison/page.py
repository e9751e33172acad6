"""What `bench compare` says: the answer, each side's use and cost, and each stock's scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from meigara.evaluation.costs.spending import Tally
from meigara.evaluation.dossier import share
from meigara.experiments.comparison.agreement import Agreement
from meigara.render.page import Cell, Column, Notice, Page, Table, Text
from meigara.render.wording import Wording

_LETTERS = ("A", "B")


@dataclass(frozen=True)
class Side:
    """One configuration. `finished` has each stock that it got to, with None where it failed."""

    description: str
    changes: str
    finished: Mapping[str, float | None]
    spent: Tally
    claims: int = 0
    verified_claims: int = 0
    trouble: str | None = None

    @property
    def scores(self) -> dict[str, float]:
        return {code: score for code, score in self.finished.items() if score is not None}

    def a_stock(self, amount: float) -> float | None:
        """An amount for each stock that was scored, so that failures make it dearer."""
        return share(amount, len(self.scores))


@dataclass(frozen=True)
class Comparison:
    """Both sides' reviews of the stocks in `names`."""

    market: str
    day: date
    names: Mapping[str, str]
    cap_usd: float
    sides: tuple[Side, Side]
    agreement: Agreement | None


def comparison_page(result: Comparison, words: Wording) -> Page:
    """The question, the answer in two sentences, and the figures behind it."""
    lettered = dict(zip(_LETTERS, result.sides, strict=True))
    usd = sum(side.spent.cost_usd for side in result.sides)
    title = words(
        "comparison.title", stocks=len(result.names), day=result.day, usd=usd, cap=result.cap_usd
    )
    letters = [Column(letter, letter, "figure") for letter in _LETTERS]
    first, second = (_measures(side, len(result.names), words) for side in result.sides)
    measures = [[words(f"comparison.measure.{name}"), first[name], second[name]] for name in first]
    stock_columns = [
        Column("stock", words("column.stock")),
        *(Column(letter, letter, "count") for letter in _LETTERS),
        Column("difference", "B − A", "figure"),
    ]
    return Page(
        title,
        words,
        [
            words("comparison.question"),
            *(
                f"{letter} ({side.changes or words('calibration.as_set')}) {side.description}"
                for letter, side in lettered.items()
            ),
            *(
                Notice(words("comparison.trouble", side=letter, why=side.trouble))
                for letter, side in lettered.items()
                if side.trouble
            ),
            _answer(result, words),
            Table([Column("measure", ""), *letters], measures),
            Table(stock_columns, [_stock(result, code, words) for code in result.names]),
            Text(words("comparison.footnote"), "muted"),
        ],
        data=lambda: result,
    )


def _answer(result: Comparison, words: Wording) -> str:
    if (agreed := result.agreement) is None:
        return words("comparison.nothing")
    a, b = (words.numbers.fine_usd(side.a_stock(side.spent.cost_usd)) for side in result.sides)
    return words.joined(
        words("comparison.cost", a=a, b=b),
        words("comparison.agreement", **vars(agreed)),
        "" if agreed.correlation is None else words("comparison.order", **vars(agreed)),
    )


def _measures(side: Side, asked: int, words: Wording) -> dict[str, str]:
    numbers, spent = words.numbers, side.spent
    tokens = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
    return {
        "scored": f"{len(side.scores)}/{asked}",
        "verified": numbers.share(share(side.verified_claims, side.claims)),
        "requests": numbers.score(side.a_stock(spent.requests)),
        "searches": numbers.score(side.a_stock(spent.searches)),
        **{name: numbers.count(side.a_stock(getattr(spent, name))) for name in tokens},
        "cost": numbers.fine_usd(side.a_stock(spent.cost_usd)),
    }


def _stock(result: Comparison, code: str, words: Wording) -> list[Cell]:
    a, b = (side.finished.get(code) for side in result.sides)
    difference = None if a is None or b is None else words.numbers.step(b - a)
    return [f"{code} {result.names[code]}", a, b, difference]
