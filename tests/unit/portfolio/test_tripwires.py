from datetime import date

import pytest
from tests.support.screening import DAY, Screened

from meigara.portfolio.theses import tripwires
from meigara.portfolio.theses.page import fired_sentence
from meigara.portfolio.theses.steps import changed_stocks, check_tripwires
from meigara.render.wording import Wording
from meigara.screening.formulas.by_stock import Answers

GIVEN, EVE = date(2026, 2, 10), date(2026, 2, 12)


@pytest.fixture
def market(workspace, store):
    """Two stocks with an ROE of 10%. That of 1001 falls to 4% on `DAY`."""
    market = Screened(workspace, store)
    market.sound_company("1001")
    market.sound_company("1002")
    market.report(DAY, "2025-01-01", "2025-12-31", net_income=2e8)
    market.scores(GIVEN, DAY)
    return market


def give(market, code, *formulas, day=GIVEN):
    given = [("Returns fade", formula) for formula in formulas]
    store = market.context.store
    tripwires.give(store, "jp", "rules", {code: given}, day=day, expires_on=date(2027, 1, 1))


def check(market, day, changed=None):
    check_tripwires(market.context, day, changed, Answers(market.context))
    return tripwires.fired(market.context.store, "jp", "rules", GIVEN, day)


def test_only_a_readable_price_free_and_false_tripwire_is_set(market, store):
    statuses = {
        "roe < 8%": "set",
        "roe < 3% or sector = 'Ships'": "set",
        "roe <": "unreadable",
        "roe": "unreadable",
        "pbr > 9": "uses_price",
        "roe < 12%": "not_false",
        "operating_margin < 12%": "not_false",
        "1 > 2": "not_false",
    }
    give(market, "1001", *statuses)
    check(market, EVE)
    assert dict(store.database.rows("SELECT formula, status FROM tripwires")) == statuses


def test_each_stock_is_held_to_its_own_numbers(market):
    give(market, "1001", "roe < 8%", "roe < 3%", "roe < ago(roe, 2) / 2")
    give(market, "1002", "roe < 9%")
    changed = changed_stocks(market.context, [GIVEN, EVE, DAY])
    assert changed == {EVE: [], DAY: ["1001"]}
    assert check(market, EVE, changed[EVE]) == []

    plain, earlier = check(market, DAY, changed[DAY])

    assert check(market, DAY) == [plain, earlier]
    assert (plain.code, plain.formula, plain.fired_on) == ("1001", "roe < 8%", DAY)
    assert fired_sentence(earlier, Wording("ja", "JPY")).text == (
        "見直し条件「Returns fade」(roe < ago(roe, 2) / 2)に該当しました。"
        "ROE 4.0%、ago(roe, 2) 10.0%。"
    )


def test_a_later_evaluation_ends_the_earlier_ones_tripwires(market):
    give(market, "1001", "roe < 2%", day=EVE)
    give(market, "1001", "roe < 8%", day=GIVEN)
    give(market, "1002", "roe < 8%", day=GIVEN)
    give(market, "1002", "roe < 1%", day=EVE)

    assert check(market, DAY) == []
    standing = tripwires.of_stock(market.context.store, "jp", "rules", DAY, "1002")
    assert [each.formula for each in standing] == ["roe < 1%"]


def test_a_rerun_on_corrected_figures_takes_the_firing_back(market):
    give(market, "1001", "roe < 8%")
    assert len(check(market, DAY)) == 1
    market.report(DAY, "2025-01-01", "2025-12-31", net_income=6e8)
    market.scores(DAY)

    assert check(market, DAY) == []


def test_true_and_false_stay_truths_in_a_tripwire(market):
    give(market, "1001", "roe < 8% or false", "roe < 8% and true", "not (roe > 8% or false)")
    give(market, "1002", "(roe < 8%) = true", "roe < 8% or not true")
    assert check(market, EVE) == []
    assert [each.code for each in check(market, DAY)] == ["1001"] * 3
