from datetime import date

import pytest
from tests.support.markets import LAST, load_market
from tests.support.views import results, rows

from meigara.night import night, steps
from meigara.night.night import run_night
from meigara.night.replay import replay
from meigara.storage.access import writing
from meigara.workspace import Workspace

RANGE = ("--market", "jp", "--from", "2026-02-02", "--to", "2026-02-13")


def test_it_uses_rules_whatever_is_configured_and_reports_the_last_day_only(meigara, workspace):
    load_market(workspace)
    assert meigara("replay", *RANGE).code == 0
    assert rows(workspace, "SELECT DISTINCT track, backend FROM evaluations") == [("rules",) * 2]
    assert rows(workspace, "SELECT count(*) FROM runs WHERE status = 'completed'") == [(9,)]
    assert rows(workspace, "SELECT date FROM reports") == [(LAST,)]
    assert meigara("verify").code == meigara("verify", "--date", "2026-02-03").code == 0


def test_an_interrupted_replay_goes_on_and_equals_one_in_a_folder_of_its_own(
    meigara, workspace, tmp_path, monkeypatch
):
    load_market(workspace)
    assert meigara("replay", *RANGE, "--into", tmp_path / "other").code == 0
    assert rows(workspace, "SELECT * FROM runs") == []

    monkeypatch.setattr(night, "_SPAN_DAYS", 4)
    rank = steps.rank

    def interrupted(context, day, *rest):
        if day == date(2026, 2, 10):
            raise KeyboardInterrupt
        rank(context, day, *rest)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(steps, "rank", interrupted)
        replay(workspace, "jp", date(2026, 2, 2), LAST)
    assert rows(workspace, "SELECT max(date) FROM runs") == [(date(2026, 2, 5),)]
    assert "replayed 5 trading days" in meigara("replay", *RANGE).out
    assert results(workspace) == results(Workspace.load(tmp_path / "other"))


@pytest.mark.parametrize("latest", [date(2026, 1, 27), date(2026, 2, 5)])
def test_a_range_that_does_not_follow_the_latest_run_needs_into(meigara, workspace, latest):
    load_market(workspace)
    run_night(workspace, "jp", latest)
    ran = meigara("replay", *RANGE)
    assert (ran.code, "--into" in ran.err) == (2, True)


def test_a_workspace_with_a_models_evaluations_needs_into(meigara, workspace):
    load_market(workspace)
    run_night(workspace, "jp", date(2026, 1, 30))
    with writing(workspace, "test") as store:
        store.database.execute("PRAGMA foreign_keys = OFF")
        store.database.execute("UPDATE evaluations SET track = 'model'")
    ran = meigara("replay", *RANGE)
    assert (ran.code, "--into" in ran.err) == (2, True)
