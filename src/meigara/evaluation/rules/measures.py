"""What the `rules` backend measures in an input package. Profit is core profit throughout."""

import math
from collections.abc import Iterable
from functools import cache
from statistics import median

from meigara.evaluation.dossier import Dossier, Figures, growth, share, shortened
from meigara.evaluation.rubric import Rules, shipped_rubric
from meigara.rotation.results.findings import one_off_share
from meigara.screening.rebounds import rebound

_FROM_TRAILING = {
    "roe": "core_roe",
    "profit_growth": "core_profit_growth",
    "forecast_growth": "core_forecast_growth",
} | {name: name for name in ("operating_margin", "equity_ratio", "accruals", "sales_growth")}
_LITTLE_EQUITY = 0.10
_MOSTLY_EQUITY = 0.5
_LENDERS_TURNOVER = 0.10
_STEADY_PERIODS, _STEADY_RETURN = 4, 0.05
_Found = dict[str, float | None]


def measure(dossier: Dossier) -> Figures:
    """The measures that can be worked out, and `is_<kind>` for each kind that the company is of."""
    trailing = dossier.figures.get("trailing", {})
    found = {name: trailing.get(feature) for name, feature in _FROM_TRAILING.items()}
    found |= _over_the_years(dossier) | _against_the_balance_sheet(dossier)
    if not _is_geared_financial(dossier):
        found |= _of_cash_flow(dossier)
    # Cash flow above a loss is no sign of sound profit.
    if _is_geared_financial(dossier) or trailing.get("net_income_ttm", 0) < 0:
        found["accruals"] = None
    for name in ("profit_growth", "forecast_growth"):
        if why := _rebound(dossier, _FROM_TRAILING[name]):
            found |= {name: None, f"{name}_{why}": 1}
    known = {name: shortened(value) for name, value in found.items() if value is not None}
    return known and known | {f"is_{kind}": 1 for kind in _kinds(dossier, known)}


def kinds_of(measures: Figures) -> list[str]:
    """The kinds of company that `measure` found it to be, the most particular last."""
    return [kind for kind in shipped_rubric().rules.kinds if f"is_{kind}" in measures]


def rules_for(measures: Figures) -> Rules:
    """The scales and deductions that suit the company."""
    return _rules_of(*kinds_of(measures))


@cache
def _rules_of(*kinds: str) -> Rules:
    return shipped_rubric().rules.suited_to(kinds)


def _rebound(dossier: Dossier, feature: str) -> str | None:
    """The package has no yield, since that rests on a price: the forecast itself gives the sign."""
    forecast = dossier.figures.get("forecast", {})
    profit = min(forecast.get("net_income", 0), forecast.get("ordinary_profit", 0))
    return rebound(feature, dossier.figures.get("trailing", {}) | {"core_forecast_yield": profit})


def _is_geared_financial(dossier: Dossier) -> bool:
    """The financial scales allow for borrowed money, and flatter a firm that lives on fees."""
    equity_ratio = dossier.figures.get("trailing", {}).get("equity_ratio", 0)
    return dossier.is_financial and equity_ratio < _MOSTLY_EQUITY


def _kinds(dossier: Dossier, measures: Figures) -> list[str]:
    if _is_geared_financial(dossier):
        turnovers = _yearly_over_assets(dossier, "sales")
        is_lender = bool(turnovers) and median(turnovers) < _LENDERS_TURNOVER
        return ["financial", "lender"] if is_lender else ["financial"]
    if measures.get("equity_ratio", 1) >= _LITTLE_EQUITY:
        return []
    returns = _yearly_over_assets(dossier, "net_income")
    is_steady = (
        len(returns) >= _STEADY_PERIODS
        and min(returns) > 0
        and median(returns) >= _STEADY_RETURN
        and measures.get("return_on_assets", 0) >= 0
    )
    return ["little_equity", "steady_earner"] if is_steady else ["little_equity"]


def _yearly_over_assets(dossier: Dossier, item: str) -> list[float]:
    """Each period's flow, at its yearly rate, over its total assets."""
    shares = (
        (share(figures.get(item), figures.get("total_assets")), months)
        for months, figures in dossier.periods
    )
    return [each * 12 / months for each, months in shares if each is not None and months]


def _over_the_years(dossier: Dossier) -> _Found:
    years = dossier.years

    def series(name: str) -> list[float]:
        return [year[name] for year in years if name in year]

    def returns_on(base: str, among: Iterable[Figures]) -> list[float]:
        shares = (share(_core(year), year.get(base)) for year in among)
        return [each for each in shares if each is not None]

    with_equity = (
        year
        for year in years
        if dossier.is_financial or year.get("equity_ratio", 1) >= _LITTLE_EQUITY
    )
    roe, roa = returns_on("equity", with_equity), returns_on("total_assets", years)
    factors = [1 + change for change in series("sales_growth") if change > -1]
    # A one-off gain does not deliver a forecast, though the forecast may have counted on one.
    surprises = (growth(_delivered(year), year.get("first_forecast_net_income")) for year in years)
    return {
        "average_roe": _mean(roe),
        # One year alone says nothing of a bad one.
        "lowest_roe": min(roe) if len(roe) > 1 else None,
        "roe_change": roe[-1] - roe[0] if len(roe) > 1 else None,
        "average_return_on_assets": _mean(roa),
        "return_on_assets_change": roa[-1] - roa[0] if len(roa) > 1 else None,
        "lowest_operating_margin": min(series("operating_margin"), default=None),
        "sales_cagr": math.prod(factors) ** (1 / len(factors)) - 1 if factors else None,
        "profitable_years": _mean(each > 0 for each in map(_core, years) if each is not None),
        # Clipped, so that one year with a forecast near zero cannot decide it.
        "forecast_delivery": _mean(min(0.5, max(-0.5, by)) for by in surprises if by is not None),
    }


def _core(year: Figures) -> float | None:
    return year.get("core_net_income", year.get("net_income"))


def _delivered(year: Figures) -> float | None:
    if "net_income" not in year or "first_forecast_net_income" not in year:
        return None
    met = min(year["net_income"], year["first_forecast_net_income"])
    return max(met, year.get("core_net_income", year["net_income"]))


def _against_the_balance_sheet(dossier: Dossier) -> _Found:
    trailing, sheet = dossier.figures.get("trailing", {}), _latest_sheet(dossier)
    core, net = trailing.get("core_net_income_ttm"), trailing.get("net_income_ttm")
    return {
        "return_on_assets": share(core, sheet.get("total_assets")),
        "profit_to_liabilities": share(core, _liabilities(sheet)),
        "one_off_share": one_off_share(net, core),
    }


def _of_cash_flow(dossier: Dossier) -> _Found:
    """Over twelve months or, where those cannot be put together, over the last full year.

    Many companies give cash flow only twice a year, and a poor figure must not lapse in between.
    """
    trailing, year = dossier.figures.get("trailing", {}), next(reversed(dossier.years), {})
    if (flow := trailing.get("operating_cash_flow_ttm")) is not None:
        return {"cash_flow_to_liabilities": share(flow, _liabilities(_latest_sheet(dossier)))}
    if (flow := year.get("operating_cash_flow")) is None:
        return {}
    accrued = year["net_income"] - flow if year.get("net_income", -1) >= 0 else None
    return {
        "cash_flow_to_liabilities": share(flow, _liabilities(year)),
        "accruals": share(accrued, year.get("total_assets")),
    }


def _latest_sheet(dossier: Dossier) -> Figures:
    return next((each for _, each in reversed(dossier.periods) if "equity_ratio" in each), {})


def _liabilities(sheet: Figures) -> float | None:
    return sheet["total_assets"] - sheet["equity"] if "equity_ratio" in sheet else None


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return sum(listed) / len(listed) if listed else None
