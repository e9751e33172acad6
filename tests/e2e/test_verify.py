import polars as pl
import pytest
from tests.support.markets import LAST, load_market
from tests.support.nights import after_a_night  # noqa: F401
from tests.support.views import rows

from meigara.night import steps
from meigara.night.night import run_night
from meigara.night.runner import StepError
from meigara.rotation.tables import TIERS
from meigara.screening.tables import QUANT_SCORES
from meigara.storage.access import writing


def changing(table, change, part=""):
    def spoil(store):
        stored = store.daily.read(table, "jp", LAST, part=part)
        store.daily.stage(table, "jp", [LAST], change(stored), part)
        store.daily.publish()

    return spoil


SPOILS = {
    "Scores cover the universe": changing(QUANT_SCORES, lambda scores: scores[1:]),
    "Each selected stock is accounted for": lambda store: store.database.execute(
        "UPDATE selections SET status = 'pending', code = 'none' WHERE position = 3"
    ),
    "Totals equal their parts": changing(
        TIERS, lambda tiers: tiers.with_columns(pl.col("value_score") + 1), "rules"
    ),
    "The report equals the views": changing(
        TIERS, lambda tiers: tiers.with_columns(pl.col("tier") + 1), "rules"
    ),
}


@pytest.mark.parametrize("claim", SPOILS)
@pytest.mark.usefixtures("after_a_night")
def test_each_check_notices_its_fault(meigara, workspace, claim):
    assert meigara("verify").code == 0
    with writing(workspace, "test") as store:
        SPOILS[claim](store)
    ran = meigara("verify")
    assert ran.code == 1
    assert f"FAILED {claim}" in ran.out


def test_a_night_that_fails_a_check_is_not_completed(workspace, monkeypatch):
    load_market(workspace)
    monkeypatch.setattr(steps, "evaluate_by_rules", lambda *_, **__: None)
    with pytest.raises(StepError, match="accounted for"):
        run_night(workspace, "jp", LAST)
    assert rows(workspace, "SELECT status, step FROM runs") == [("failed", "verify")]
    assert rows(workspace, "SELECT * FROM reports") == []
