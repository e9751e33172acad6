"""Whatever the formula, and whatever is learnt later, a day's values stay as they were."""

import random
from datetime import date, timedelta

import pytest
from polars.testing import assert_frame_equal
from tests.support.screening import DAY, Screened

from meigara.screening.formulas.formula import parse
from meigara.screening.formulas.reading import formula_values
from meigara.storage.access import writing

CUT = date(2026, 1, 30)
NAMES = ("close", "per", "pbr", "roe", "return_20", "shares_outstanding", "quant_score")
SHAPES = (
    *("({} + {})", "({} / {})", "({} > {})", "max({}, {})", "known({})"),
    *("ago({}, 3)", "ago({}, 6)", "rank({})", "sector_rank({})"),
)


def any_formula(draw, depth=3):
    if not depth:
        return draw.choice(NAMES)
    return draw.choice(SHAPES).format(*(any_formula(draw, draw.randrange(depth)) for _ in "ab"))


def happen(market, draw, code, first, last):
    """Prices, a split and results, all within a range of days."""
    days, close = market.calendar.days(first, last), draw.uniform(900, 1100)
    split_on = draw.choice(days[-10:])
    for day in days:
        ratio = draw.choice([1.5, 3]) if day == split_on else None
        close *= draw.uniform(0.97, 1.03) / (ratio or 1)
        market.bar(day, close, code, split_ratio=ratio)
    figures = {name: draw.uniform(2e9, 5e9) for name in ("equity", "net_income")}
    told = draw.choice(days[:10])
    market.report(told, "2024-04-01", "2025-03-31", code=code, shares_outstanding=2e7, **figures)


@pytest.mark.parametrize("seed", range(2))
def test_later_data_changes_no_value(workspace, seed):
    draw, codes = random.Random(seed), [str(1001 + n) for n in range(6)]
    formulas = {f"f{n}": parse(any_formula(draw)) for n in range(40)}
    with writing(workspace, "test") as store:
        market = Screened(workspace, store)
        for code in codes:
            market.listing(code, draw.choice(["Tools", "Foods"]))
            happen(market, draw, code, date(2025, 6, 2), CUT)
        market.save()
        before = formula_values(market.context, formulas, [CUT])

        market.listing("1000", listed_on=date(2026, 2, 2))
        market.listing("1001", before["sector"][0], delisted_on=DAY)
        for code in ("1000", *codes):
            happen(market, draw, code, CUT + timedelta(days=1), DAY)
        market.save()
        after = formula_values(market.context, formulas, market.calendar.days(CUT, DAY))

    assert_frame_equal(after.filter(date=CUT), before, check_exact=True)
    assert sum(before[name].n_unique() > 1 for name in formulas) > 20
