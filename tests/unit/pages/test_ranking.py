from dataclasses import replace
from datetime import date

import polars as pl
import pytest
from tests.support.markets import invent
from tests.support.reports import RAISER, THIN, render_html, render_markdown
from tests.support.views import rows

from meigara.evaluation import evaluations
from meigara.pages.company.explanation import read_explanation
from meigara.pages.company.explanation_text import movement
from meigara.pages.company.history import closes
from meigara.pages.morning.briefing import read_briefing
from meigara.pages.morning.digest import render_digest
from meigara.pages.morning.overview import rules_left_behind, tier_moves
from meigara.pages.ranking import read_ranking
from meigara.pages.stored_day import StoredDay
from meigara.render.wording import Wording
from meigara.storage import runs
from meigara.storage.access import reading


@pytest.fixture
def day(mornings):
    workspace = mornings.workspace
    with reading(workspace) as store:
        place = (store, workspace.market("jp"), workspace.settings)
        yield lambda number: StoredDay.of(*place, date(2026, 2, number))


def stored(mornings, number, column):
    query = f"SELECT code, {column} FROM tiers WHERE day(date) = {number} AND {column} IS NOT NULL"
    return dict(rows(mornings.workspace, query))


@pytest.mark.parametrize("since", [9, 12])
def test_the_parts_of_each_move_sum_to_the_change_in_the_stored_total(mornings, day, since):
    now, before = stored(mornings, 13, "total"), stored(mornings, since, "total")
    moves = {s.code: s.move.total for s in read_ranking(day(13), day(since)).stocks if s.move}
    assert len(moves) >= 25
    assert moves == pytest.approx(
        {code: now[code] - before[code] for code in before if code in now}
    )


def test_a_change_of_weights_is_shared_out_among_the_parts(day):
    before = day(12)
    run = replace(before.run, weight_business=0.5, weight_value=0.3, weight_momentum=0.2)
    then = read_ranking(before).by_code[RAISER]
    now = read_ranking(day(13), replace(before, run=run)).by_code[RAISER]
    old_total = 0.5 * then.business_score + 0.3 * then.value_score + 0.2 * then.momentum_score
    assert now.move.total == pytest.approx(now.total - old_total)


def test_tracks_are_never_compared(day):
    other = replace(day(12), run=replace(day(12).run, track="model"))
    ranking = read_ranking(day(13), other)
    assert ranking.compared_with is None
    assert not any(stock.move or stock.rank_before for stock in ranking.stocks)


def test_who_crossed_a_stock_accounts_for_its_change_of_rank(mornings, day):
    now, before = stored(mornings, 13, "rank"), stored(mornings, 9, "rank")
    both = sorted(now.keys() & before.keys(), key=now.get)
    for code in both[::6]:
        above = {other for other in now if now[other] < now[code]}
        was_above = {other for other in before if before[other] < before[code]}
        assert read_explanation(day(13), code, day(9)).passings == (
            len(above - before.keys()),
            len((above & before.keys()) - was_above),
            len((was_above & now.keys()) - above),
            len(was_above - now.keys()),
        )


def test_a_metric_stands_beside_its_sectors_median_or_else_the_markets(mornings, day):
    pillars = read_explanation(day(13), THIN).pillars
    roe = next(
        metric for pillar in pillars for metric in pillar.metrics if metric.name == "core_roe"
    )
    query = "SELECT median(core_roe) FROM quant_scores WHERE day(date) = 13"
    ((median,),) = rows(mornings.workspace, f"{query} AND sector = '電気機器'")
    # Twelve months to September: 0.7 x (24 + 50 - 20) over equity of 300.
    assert (roe.value, roe.median) == pytest.approx((0.126, median))

    strict = day(13)
    vars(strict)["scored_by"] = strict.scored_by.model_copy(update={"min_peers": 40})
    pillars = read_explanation(strict, THIN).pillars
    roe = next(
        metric for pillar in pillars for metric in pillar.metrics if metric.name == "core_roe"
    )
    assert roe.is_market_median
    assert [(pytest.approx(roe.median),)] == rows(mornings.workspace, query)


def test_a_price_path_is_adjusted_for_a_split(day):
    prices = invent(stocks=50).prices
    code, split_on, ratio = (
        prices.remove(split_ratio=1)["code", "date", "split_ratio"].drop_nulls().row(0)
    )
    traded = prices.filter(code=code).drop_nulls("close")
    path = closes(day(13).as_of.history(traded["date"][0], [code]))["close"]
    assert traded["date"][0] < split_on
    assert (path[0], path[-1]) == pytest.approx((traded["close"][0] / ratio, traded["close"][-1]))


def test_a_past_days_briefing_is_what_that_night_wrote(mornings):
    for number, digest in mornings.digests.items():
        briefing = mornings.briefing(date(2026, 2, number))
        assert render_digest(briefing, Wording("en", "JPY")) == digest


def test_a_business_move_is_explained_from_the_evaluation_in_force_then(day, monkeypatch):
    today = day(13)
    (latest, first) = evaluations.of_stock(today.store, "jp", "rules", RAISER)
    first = replace(latest, date=first.date, moat=latest.moat - 3)
    between = replace(latest, date=date(2026, 2, 12))
    past = [latest, between, first]
    monkeypatch.setattr(
        evaluations, "of_stock", lambda *key: [each for each in past if each.date <= key[-1]]
    )
    said = movement(read_explanation(today, RAISER, day(9)), Wording("en", "JPY"))
    moat = latest.moat
    assert f"Business score moved on a new evaluation: Moat {moat - 3} → {moat}." in said


def test_a_stock_delisted_overnight_is_said_to_have_left(day):
    today, words = day(13), Wording("en", "JPY")
    for table in ("scores", "tiers"):
        vars(today)[table] = getattr(today, table).filter(pl.col("code") != RAISER)
    briefing = read_briefing(today)
    assert [stock.code for stock in tier_moves(briefing, words)["Left the ranking"]] == [RAISER]
    assert "Has left the ranking. It is no longer listed." in render_digest(briefing, words)
    assert "上方電機 (Has left the ranking. It is no longer listed.)" in render_markdown(
        briefing, words
    )
    assert "It is no longer listed." in render_html(briefing, words)


def test_a_day_is_compared_with_the_last_one_of_its_own_track(day, monkeypatch):
    *earlier, eve = day(13).ranked_before("rules")
    today = day(13)
    monkeypatch.setattr(runs, "between", lambda *_, last: [*earlier, replace(eve, track="model")])
    assert read_ranking(today).compared_with == date(2026, 2, 10)


def test_a_keyless_night_after_a_replay_says_where_the_ranking_went(day):
    keyless = replace(day(13), run=replace(day(13).run, track="model"))
    said = rules_left_behind(read_ranking(keyless), Wording("en", "JPY"))
    assert "up to Thu 2026-02-12 was by fixed rules" in said
    assert read_ranking(day(13)).rules_until is None
