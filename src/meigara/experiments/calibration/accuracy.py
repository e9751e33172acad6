"""The calibration's invented companies, and the measures of how well they were scored."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from importlib.resources import files
from statistics import fmean
from typing import Any

from meigara.evaluation.dossier import Dossier, compile_dossier, growth, share
from meigara.evaluation.messages import Hit
from meigara.market.exchange import MARKETS
from meigara.market.tables import BALANCE_ITEMS, FLOW_ITEMS, STATEMENTS

_MILLION = 1_000_000
# The first day of each market's oldest year.
_FIRST_DAYS = {"jp": date(2021, 4, 1), "us": date(2021, 1, 1)}


@dataclass(frozen=True, eq=False)
class InventedCompany:
    """An invented company, the pages that a search would find, and the scores that it deserves."""

    about: str
    dossier: Dossier
    pages: tuple[Hit, ...]
    lowest: float
    highest: float


@dataclass(frozen=True)
class ScoredCase:
    """One evaluation of a case. `score` is None if the model never gave a valid answer."""

    case: InventedCompany
    score: float | None
    is_valid_at_once: bool
    claims: int = 0
    verified_claims: int = 0

    @property
    def passed(self) -> bool:
        return self.score is not None and self.case.lowest <= self.score <= self.case.highest


@dataclass(frozen=True)
class Accuracy:
    """How one configuration did. A measure with nothing to rest on is None.

    `pass_k` is the share of cases that were in their band in every one of the k runs, among those
    that had all k. `spread` is a case's highest score less its lowest, averaged over the cases.
    """

    valid_at_once: float | None
    in_band: float | None
    pass_k: float | None
    spread: float | None
    verified: float | None


def cases() -> list[InventedCompany]:
    """The shipped cases."""
    shipped = tomllib.loads((files("meigara.config") / "calibration.toml").read_text("utf-8"))
    return [_case(each, shipped["date"]) for each in shipped["cases"]]


def measure(trials: Sequence[ScoredCase], runs: int) -> Accuracy:
    """Sum up the trials of one configuration, in which each case was to be run `runs` times."""
    by_case: dict[InventedCompany, list[ScoredCase]] = {}
    for trial in trials:
        by_case.setdefault(trial.case, []).append(trial)
    whole = [own for own in by_case.values() if len(own) == runs]
    scores = ([each.score for each in own if each.score is not None] for own in by_case.values())
    spreads = [max(own) - min(own) for own in scores if len(own) > 1]
    return Accuracy(
        valid_at_once=share(sum(trial.is_valid_at_once for trial in trials), len(trials)),
        in_band=share(sum(trial.passed for trial in trials), len(trials)),
        pass_k=share(sum(all(trial.passed for trial in own) for own in whole), len(whole)),
        spread=fmean(spreads) if spreads else None,
        verified=share(
            sum(trial.verified_claims for trial in trials), sum(trial.claims for trial in trials)
        ),
    )


def _case(given: dict[str, Any], day: date) -> InventedCompany:
    currency, start = MARKETS[given["market"]].currency.code, _FIRST_DAYS[given["market"]]
    items = [item for item in (*FLOW_ITEMS, *BALANCE_ITEMS) if item in given]
    years = []
    for index in range(len(given["sales"])):
        begins, next_begins = (start.replace(year=start.year + index + ahead) for ahead in (0, 1))
        years.append(
            dict.fromkeys(STATEMENTS.schema)
            | {item: given[item][index] * _MILLION for item in items}
            | {"period_start": begins, "period_end": next_begins - date.resolution}
            | {"disclosed_on": next_begins.replace(month=start.month + 1, day=12)}
        )
    stock = given | _trailing(*years[-2:])
    pages = (
        Hit(f"https://news.example/{given['code']}/{page['on']}", "", str(page["on"]), page["text"])
        for page in given["pages"]
    )
    dossier = compile_dossier(given["market"], currency, day, stock, years)
    return InventedCompany(given["about"], dossier, tuple(pages), *given["band"])


def _trailing(before: dict[str, Any], last: dict[str, Any]) -> dict[str, float | None]:
    roe = share(last["net_income"], last["equity"])
    profit_growth = growth(last["net_income"], before["net_income"])
    # The cases have no one-off gains, so all their profit is core.
    return {f"{item}_ttm": last[item] for item in FLOW_ITEMS} | {
        "core_net_income_ttm": last["net_income"],
        "roe": roe,
        "core_roe": roe,
        "operating_margin": share(last["operating_profit"], last["sales"]),
        "equity_ratio": share(last["equity"], last["total_assets"]),
        "sales_growth": growth(last["sales"], before["sales"]),
        "profit_growth": profit_growth,
        "core_profit_growth": profit_growth,
    }
