"""Whatever the screen, and whatever is learnt later, a curve's earlier part stays as it was."""

import random
from datetime import date, timedelta

import pytest
from tests.support.screening import DAY, Screened
from tests.unit.screening.formulas.test_no_future import CUT, any_formula, happen

from meigara.experiments.backtest.figures import Request
from meigara.experiments.backtest.running import run_backtest
from meigara.storage.access import writing


@pytest.mark.parametrize("seed", range(2))
def test_later_data_changes_no_earlier_part_of_a_curve(workspace, seed):
    draw, codes = random.Random(seed), [str(1001 + n) for n in range(6)]
    rank_by = f"rank(return_20) + known({any_formula(draw, 2)})"
    request = Request(None, rank_by, 2, draw.randint(2, 5), first=date(2026, 1, 5))
    with writing(workspace, "test") as store:
        market = Screened(workspace, store)
        for code in codes:
            market.listing(code, "Tools")
            happen(market, draw, code, date(2025, 6, 2), CUT)
        market.save()
        before = run_backtest(workspace, store, request)

        market.listing("1000", listed_on=date(2026, 2, 2))
        market.listing("1001", "Tools", delisted_on=DAY)
        for code in ("1000", *codes):
            happen(market, draw, code, CUT + timedelta(days=1), DAY)
        market.save()
        after = run_backtest(workspace, store, request)

    assert (before.days[-1], after.days[-1]) == (CUT, DAY)
    for name in ("portfolio", "equal_weight"):
        earlier, later = (getattr(each, name).equity for each in (before, after))
        assert len(set(earlier)) > 10
        assert later[: len(earlier)] == pytest.approx(earlier, rel=1e-12)
