"""Whole nights on a synthetic market: rotation, replay, no look ahead, and failures."""

from datetime import date
from itertools import pairwise

import polars as pl
import pytest
from tests.support.markets import LAST, invent, load_market
from tests.support.nights import after_a_night, one_night  # noqa: F401
from tests.support.views import query, results, rows

from meigara.market.tables import LISTINGS, PRICES, STATEMENTS
from meigara.night import night
from meigara.night.night import run_night
from meigara.night.replay import replay
from meigara.night.runner import StepError
from meigara.portfolio import watch
from meigara.portfolio.theses import commands as theses
from meigara.sources.market_data import upsert
from meigara.storage.access import writing
from meigara.workspace import Workspace


def on_rules(home, **settings):
    return Workspace.load(home, {"evaluator": {"backend": "rules"}} | settings)


def load_until(workspace, market, invented, day, since=date.min):
    """Store only what had happened by `day`. What had by `since` is there already."""
    delisted = pl.col("delisted_on")
    listings = invented.listings.remove(pl.max_horizontal("listed_on", "valid_from") > day)
    with writing(workspace, "test") as store:
        upsert(
            store, market, LISTINGS, listings.with_columns(pl.when(delisted <= day).then(delisted))
        )
        for table, all_rows in ((PRICES, invented.prices), (STATEMENTS, invented.statements)):
            is_new = pl.col(table.dated_by).is_between(since, day, closed="right")
            upsert(store, market, table, all_rows.filter(is_new))


@pytest.mark.parametrize("market", ["jp", "us"])
def test_on_130_days_some_fail_the_filters_and_all_that_pass_get_their_turn(workspace, market):
    invented = load_market(workspace, market, stocks=100, days=130)
    replay(workspace, market, invented.days[-7], invented.days[-2])
    run_night(workspace, market, LAST)

    scores = query(workspace, f"SELECT code, hard_pass FROM quant_scores WHERE date = '{LAST}'")
    passing = set(scores.filter(hard_pass=1)["code"])
    assert 60 < len(passing) < scores.height
    ranked = rows(workspace, f"SELECT code FROM tiers WHERE date = '{LAST}' AND tier IS NOT NULL")
    assert {code for (code,) in ranked} == passing
    chosen = "selections JOIN quant_scores USING (market, date, code)"
    assert rows(workspace, f"SELECT min(hard_pass) FROM {chosen}") == [(1,)]
    in_slots = "reason != 'event' OR detail NOT IN ('results', 'revision', 'disclosure')"
    nightly = rows(
        workspace, f"SELECT count(*) FROM selections WHERE {in_slots} GROUP BY date ORDER BY date"
    )
    assert nightly[0] == (30,)


@pytest.mark.slow
def test_a_replay_equals_nights_that_never_saw_later_data(tmp_path, monkeypatch):
    monkeypatch.setattr(night, "_SPAN_DAYS", 9)
    invented = invent(stocks=60, days=330)
    days = invented.days[-45:-21]
    short = {"rotation": {"due_after_days": [3, 5, 8, 30], "expires_after_days": 18}}
    replayed, nightly = on_rules(tmp_path / "a", **short), on_rules(tmp_path / "b", **short)

    load_until(replayed, "jp", invented, LAST)
    replay(replayed, "jp", days[0], days[-1])
    for since, day in pairwise([date.min, *days]):
        load_until(nightly, "jp", invented, day, since)
        run_night(nightly, "jp", day)

    expected, found = results(nightly), results(replayed)
    for view in expected:
        assert expected[view], view
        assert found[view] == expected[view], view
    reasons = rows(nightly, "SELECT DISTINCT reason FROM selections")
    assert {"event", "overdue", "discovery"} <= {reason for (reason,) in reasons}
    oldest = "SELECT max(date - last_evaluated_on) FROM tiers"
    assert 18 <= rows(nightly, oldest)[0][0] <= 18 + 14  # expiry, in calendar days


def test_a_tripwire_on_a_total_is_checked_once_each_replayed_day_is_ranked(workspace):
    invented = load_market(workspace)
    code, (first, *_, last) = invented.listings["code"][0], invented.days[-3:]
    watch.add(workspace, "jp", [code])
    theses.add(workspace, "jp", code, "It stays ranked", ["known(total)", "not known(total)"])

    replay(workspace, "jp", first, last)

    fired = rows(workspace, "SELECT formula, fired_on FROM tripwires WHERE author = 'user'")
    assert dict(fired) == {"known(total)": first, "not known(total)": None}
    events = f"SELECT date FROM events WHERE kind = 'tripwire' AND code = '{code}'"
    assert rows(workspace, events) == [(first,)]


def test_later_data_changes_nothing_in_a_forced_day(workspace):
    invented = invent()
    day = invented.days[-25]
    load_until(workspace, "jp", invented, day)
    run_night(workspace, "jp", day)
    before = results(workspace)
    load_until(workspace, "jp", invented, LAST, day)
    run_night(workspace, "jp", day, force=True)
    assert results(workspace) == before


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    return results(one_night(tmp_path_factory))


def breaking_after(step):
    def runner(name, work, retry):
        result = work()
        if name == step:
            raise StepError(name, "The disk is on fire.")
        return result

    return runner


@pytest.mark.parametrize("step", ["scores", "select", "evaluate", "report", "complete"])
def test_a_failed_night_shows_nothing_and_the_next_run_completes_it(workspace, undisturbed, step):
    load_market(workspace)
    with pytest.raises(StepError):
        run_night(workspace, "jp", LAST, runner=breaking_after(step))
    assert rows(workspace, "SELECT status, step FROM runs") == [("failed", step)]
    assert not any(results(workspace, names=["quant_scores", "tiers", "shadow_scores"]).values())

    run_night(workspace, "jp", LAST)
    assert results(workspace) == undisturbed


@pytest.mark.usefixtures("after_a_night")
def test_a_failed_forced_run_leaves_the_day_completed(workspace, undisturbed):
    with pytest.raises(StepError):
        run_night(workspace, "jp", LAST, force=True, runner=breaking_after("complete"))
    assert rows(workspace, "SELECT status FROM runs") == [("completed",)]
    assert results(workspace) == undisturbed


def test_a_selection_that_a_crash_left_open_is_not_bought_a_day_late(workspace):
    load_market(workspace)
    run_night(workspace, "jp", date(2026, 2, 10))
    with pytest.raises(StepError):
        run_night(workspace, "jp", date(2026, 2, 12), runner=breaking_after("select"))
    run_night(workspace, "jp", LAST)
    fates = "SELECT DISTINCT day(date), status, cause FROM selections ORDER BY 1"
    assert rows(workspace, fates) == [
        (10, "evaluated", None),
        (12, "left_out", "interrupted"),
        (13, "evaluated", None),
    ]


def test_a_hole_in_the_data_does_not_stop_the_days_after_it(workspace):
    invented = invent()
    with writing(workspace, "test") as store:
        for table, stored in invented.tables().items():
            hole = stored.remove(date=date(2026, 2, 10)) if table is PRICES else stored
            upsert(store, "jp", table, hole)
    run_night(workspace, "jp", date(2026, 2, 9))
    result = run_night(workspace, "jp", LAST)
    states = rows(workspace, "SELECT day(date), status FROM runs ORDER BY 1")
    assert states == [(9, "completed"), (10, "failed"), (12, "completed"), (13, "completed")]
    assert any("2026-02-10" in remark for remark in result.remarks)


def test_the_tracks_never_mix(workspace):
    load_market(workspace)
    run_night(workspace, "jp", date(2026, 2, 12))
    run_night(Workspace.load(workspace.home), "jp", LAST)  # a model is configured, with no key
    tonight = f"WHERE date = '{LAST}'"
    assert rows(workspace, f"SELECT count(*) FROM tiers {tonight}") == [(0,)]
    fates = rows(
        workspace, f"SELECT track, status, count(*) FROM selections {tonight} GROUP BY ALL"
    )
    assert fates == [("model", "left_out", 30)]


@pytest.mark.parametrize(
    ("arguments", "mend"),
    [
        (["--date", "2099-01-05"], "has not closed"),
        (["--date", "2026-02-30"], "not a date"),
        (["--date", "2026-02-10"], "--force"),
        (["--market", "us"], "meigara import"),
    ],
)
@pytest.mark.usefixtures("after_a_night")
def test_wrong_input_exits_with_2_and_the_mend(meigara, workspace, arguments, mend):
    ran = meigara("run", "--direct", *arguments)
    assert ran.code == 2
    assert mend in ran.err
