"""What `bench calibrate` says: a column for each configuration."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from meigara.evaluation.costs.spending import Tally
from meigara.evaluation.dossier import share
from meigara.experiments.calibration.accuracy import InventedCompany, ScoredCase, measure
from meigara.experiments.calibration.reading import ReaderAccuracy
from meigara.render.page import Column, Page, Table, Text
from meigara.render.wording import Wording


@dataclass(frozen=True)
class Contender:
    """A configuration and its trials. `trouble` says why some trials were not finished."""

    description: str
    changes: str
    trials: Sequence[ScoredCase]
    spent: Tally
    trouble: str | None
    reader: ReaderAccuracy


@dataclass(frozen=True)
class Calibration:
    """Every configuration's trials of the same cases."""

    cases: Sequence[InventedCompany]
    runs: int
    cap_usd: float
    contenders: Sequence[Contender]


def calibration_page(result: Calibration, words: Wording) -> Page:
    """The configurations, their measures side by side, and then each case's scores."""
    lettered = dict(zip(ascii_uppercase, result.contenders, strict=False))
    usd = sum(each.spent.cost_usd for each in result.contenders)
    counts = {"cases": len(result.cases), "runs": result.runs}
    title, said = words("calibration.title", usd=usd, cap=result.cap_usd, **counts), []
    for letter, each in lettered.items():
        changes = each.changes or words("calibration.as_set")
        said.append(f"{letter} ({changes}) {each.description}")
        said += [words("calibration.trouble", why=each.trouble)] if each.trouble else []

    columns = [_measures(each, result, words) for each in result.contenders]
    measures = [
        [words(f"calibration.measure.{name}", k=result.runs), *(each[name] for each in columns)]
        for name in columns[0]
    ]
    scores = [
        [f"{case.dossier.code} {case.about}", f"{case.lowest}–{case.highest}"]
        + [_scores(each, case, words) for each in result.contenders]
        for case in result.cases
    ]
    letters = [Column(letter, letter, "figure") for letter in lettered]
    case = Column("case", words("calibration.case"))
    band = Column("band", words("calibration.band"), "figure")
    tables = (
        Table([Column("measure", ""), *letters], measures),
        Table([case, band, *letters], scores),
    )
    return Page(
        title,
        words,
        [
            words("calibration.question"),
            *said,
            *tables,
            Text(words("calibration.footnote"), "muted"),
        ],
    )


def _measures(contender: Contender, result: Calibration, words: Wording) -> dict[str, str]:
    numbers, spent, done = words.numbers, contender.spent, len(contender.trials)
    measures = measure(contender.trials, result.runs)
    return {
        "finished": f"{done}/{len(result.cases) * result.runs}",
        "valid_at_once": numbers.share(measures.valid_at_once),
        "in_band": numbers.share(measures.in_band),
        "pass_k": numbers.share(measures.pass_k),
        "spread": numbers.score(measures.spread),
        "verified": numbers.share(measures.verified),
        **{f"reader_{name}": numbers.share(x) for name, x in vars(contender.reader).items()},
        "requests": numbers.score(share(spent.requests, done)),
        "input": numbers.count(share(spent.prompt_tokens, done)),
        "output": numbers.count(share(spent.output_tokens, done)),
        "cost": numbers.fine_usd(share(spent.cost_usd, done)),
    }


def _scores(contender: Contender, case: InventedCompany, words: Wording) -> str:
    """The range of a case's scores, marked if any trial missed the band."""
    own = [trial for trial in contender.trials if trial.case is case]
    scores = [trial.score for trial in own if trial.score is not None]
    ends = dict.fromkeys((min(scores, default=None), max(scores, default=None)))
    mark = "" if all(trial.passed for trial in own) else "* "
    return mark + "–".join(map(words.numbers.count, ends))
