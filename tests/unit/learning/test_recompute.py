import json

import pytest
from tests.support.learning import Study

from meigara.learning import recompute, records
from meigara.learning.breaks import Break
from meigara.learning.gate.reading import _weights_equal_scorecard
from meigara.learning.history import breaks_in_outcomes, shadow_history
from meigara.learning.steps import with_outcomes
from meigara.storage.store import Store


@pytest.fixture
def study(home):
    """The best stock's close was typed a tenth too low on the day that ends the first 20."""
    with Store(home / "data", writable=True) as store:
        study = Study(home, store, days=22)
        study.evaluate_all()
        study.right = {"code": "1031", "date": study.days[20], "close": 1000 * 1.0031**20}
        study.right["open"] = study.right["close"]
        study.set_bars([study.right | {"close": study.right["close"] * 0.9}])
        study.run(*study.days)
        yield study


def test_outcomes_follow_a_corrected_price_only_when_asked(study, meigara):
    days, weights = study.days, study.weights()
    assert "No outcome of jp differs" in meigara("recompute", "--market", "jp").out
    study.set_bars([study.right])
    assert meigara("recompute", "--market", "jp").code == 2
    assert study.outcomes(20, days[0])["stock_return"][31] < 0
    other_day, asked = study.outcomes(20, days[1]), []
    recompute.recompute_outcomes(study.context.workspace, "jp", asked.append)
    assert asked == [recompute.Corrections(2, 0, ["1031"], days[0], days[15])]
    assert study.outcomes(20, days[0])["stock_return"][31] == pytest.approx(1.0031**19 - 1)
    assert study.outcomes(5, days[15])["stock_return"][31] == pytest.approx(1.0031**4 - 1)
    assert study.outcomes(20, days[1]).equals(other_day)
    assert records.matured(study.store, "jp")["ic_quant"].min() == 1
    assert study.weights()["ic_fixed"][0] == 1 > weights["ic_fixed"][0]
    assert study.weights()["value"].equals(weights["value"])
    matured = with_outcomes(study.context, shadow_history(study.context, "rules", days[-1]), 20)
    assert _weights_equal_scorecard(study.weights(), matured).passed
    assert breaks_in_outcomes(study.context) == [
        Break(days[-1], "outcomes", str(days[0]), 2, False)
    ]
    assert "outcomes were recomputed" in meigara("scorecard").out
    lines = json.loads(meigara("gate", "--format", "json").out)[0]["lines"]
    assert [line["verdict"] for line in lines if line["name"] == "breaks"] == ["fail"]


def test_forgotten_prices_erase_no_outcomes(study, meigara):
    meigara("forget", "--market", "jp", "--yes")
    assert "No outcome" in meigara("recompute", "--market", "jp", "--yes").out
