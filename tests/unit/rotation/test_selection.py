import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.support.rotation import TODAY, Stock, ago, chosen_from, queue_of

from meigara.settings.markets import Slots


def evaluated(code, tier=2, **facts):
    return Stock(code, **{"last_evaluated_on": ago(15), "tier": tier} | facts)


def slots(**given):
    return Slots(**dict.fromkeys(Slots.model_fields, 0) | given)


def codes(stocks, **options):
    return chosen_from(stocks, **options)["code"].to_list()


def test_events_go_by_watchlist_then_tier_then_size_with_ripples_last():
    stocks = [
        evaluated("A", 1, events=[(0, "ripple", 9.0)]),
        evaluated("B", 2, events=[(0, "results", 0.1)]),
        evaluated("C", 2, events=[(3, "revision", -0.5), (1, "results", 0.01)]),
        evaluated("D", 1, events=[(0, "results", None)]),
        evaluated("E", 4, events=[(0, "price_move", 0.08)]),
        Stock("F", events=[(0, "results", 5.0)]),
    ]
    chosen = chosen_from(stocks, watchlist={"E"})
    assert chosen["code"].to_list() == list("EDCBFA")
    assert chosen.filter(code="C")["detail"].item() == "revision"


def test_an_evaluation_on_or_after_an_event_clears_it():
    stocks = [
        evaluated(code, last_evaluated_on=ago(days), events=[(3, "results", 0.2)])
        for code, days in (("A", 4), ("B", 3), ("C", 2))
    ]
    assert codes(stocks) == ["A"]


def test_overdue_goes_by_tier_then_lateness_from_the_due_day_itself():
    due = {"A": (2, 9), "B": (1, 0), "C": (1, 2), "D": (1, -1)}
    stocks = [evaluated(code, tier, next_due_on=ago(late)) for code, (tier, late) in due.items()]
    assert codes(stocks) == list("CBA")


def test_discovery_takes_watched_longest_waiting_rivals_then_the_best():
    stocks = [Stock(f"S{n}", quant_score=n, waiting_since=ago(20 - n)) for n in range(10)]
    chosen = chosen_from(stocks, slots(discovery=7), {"S0"}, ["S1", "S5", "S4", "S3", "elsewhere"])
    assert chosen.select("code", "detail").rows() == [
        ("S0", "watchlist"),
        ("S1", "longest_waiting"),
        ("S2", "longest_waiting"),
        ("S5", "rival"),
        ("S4", "rival"),
        ("S9", "quant_score"),
        ("S8", "quant_score"),
    ]


def test_revival_needs_tier_4_and_twenty_points():
    facts = {"A": (4, 50.3), "B": (4, 50.2), "C": (3, 90), "D": (4, 80)}
    stocks = [evaluated(c, t, percentile=p, percentile_then=30.3) for c, (t, p) in facts.items()]
    assert codes(stocks) == list("DA")


def test_spare_slots_pass_to_discovery_then_overdue_then_event():
    stocks = [
        *(Stock(f"N{n}") for n in range(2)),
        *(evaluated(f"O{n}", next_due_on=TODAY) for n in range(2)),
        *(evaluated(f"E{n}", events=[(0, "results", 1)]) for n in range(2)),
    ]
    assert set(codes(stocks, slots=slots(revival=3))) == {"N0", "N1", "O0"}
    assert set(codes(stocks, slots=slots(revival=5))) == {"N0", "N1", "O0", "O1", "E0"}


def test_only_passing_and_watched_stocks_with_no_request_out_are_chosen():
    stocks = [
        Stock("A", hard_pass=0),
        Stock("B", hard_pass=0),
        Stock("C", attempts=[(1, "submitted")]),
    ]
    assert codes(stocks, watchlist={"B", "C"}) == ["B"]
    held = queue_of(stocks, {"B", "C"}).drop_nulls("held").select("code", "held")
    assert dict(held.rows()) == {"A": "filtered", "C": "request_out"}


@pytest.mark.parametrize(("failures", "wait"), [(1, 2), (2, 4), (3, 8), (5, 32), (6, 60), (9, 60)])
def test_after_k_failed_nights_a_stock_waits_2_to_the_k_days(failures, wait):
    def failing(code, since):
        return Stock(code, attempts=[(since + n, "failed") for n in range(failures)])

    assert codes([failing("A", wait - 1), failing("B", wait)]) == ["B"]


def test_waiting_counts_from_the_first_passing_day_and_survives_a_failed_filter():
    stocks = [Stock("A"), Stock("B", hard_pass=0), Stock("C", hard_pass=0, waiting_since=ago(5))]
    waiting = dict(queue_of(stocks).select("code", "waiting_since").rows())
    assert waiting == {"A": TODAY, "B": None, "C": ago(5)}


@given(st.lists(st.tuples(st.booleans(), st.booleans(), st.booleans()), max_size=60))
def test_no_stock_takes_two_slots_and_no_slot_idles_while_one_waits(traits):
    stocks = [
        Stock(
            f"S{n:02}",
            last_evaluated_on=ago(15) if is_known else None,
            next_due_on=TODAY if is_due else None,
            events=[(1, "results", 0.1)] * has_news,
        )
        for n, (is_known, is_due, has_news) in enumerate(traits)
    ]
    waiting = sum(not is_known or is_due or has_news for is_known, is_due, has_news in traits)
    chosen = chosen_from(stocks)
    assert chosen["code"].n_unique() == chosen.height == min(30, waiting)


def test_overdue_takes_the_expiring_then_news_then_older_versions_then_the_rest():
    due = {"next_due_on": TODAY}
    stocks = [
        evaluated("A", 1, **due, disclosures=[(15, True), (-1, True)], expires_on=ago(-21)),
        evaluated("B", 2, origin="older"),
        evaluated("C", 3, **due, disclosures=[(14, False)]),
        evaluated("D", 4, **due, expires_on=ago(-20)),
        evaluated("E", 1, disclosures=[(14, True)]),
    ]
    assert chosen_from(stocks).select("code", "detail").rows() == [
        ("D", "expiring"),
        ("C", "unseen_news"),
        ("B", "older_version"),
        ("A", None),
    ]


def test_watched_results_take_other_lines_slots_but_no_more_than_all():
    news = [(0, "results", 0.01), (0, "revision", 0.5)]
    stocks = [*(evaluated(f"W{n}", 4, events=news) for n in range(5)), Stock("N")]
    watched = {f"W{n}" for n in range(5)}
    assert (
        codes(stocks, slots=slots(event=1, discovery=3), watchlist=watched) == sorted(watched)[:4]
    )
    assert codes(stocks, slots=slots(event=1, discovery=5), watchlist=watched)[-1] == "N"


@pytest.mark.parametrize(("since", "is_chosen"), [(1, False), (5, False), (6, True)])
def test_a_reaction_or_ripple_buys_nothing_for_five_days(since, is_chosen):
    then = {"last_evaluated_on": ago(since)}
    stocks = [
        evaluated("A", **then, events=[(since, "price_move", -0.2), (0, "price_move", -0.2)]),
        evaluated("B", **then, events=[(0, "ripple", 0.5)]),
        evaluated("C", **then, events=[(since, "results", 0.2), (0, "revision", 0.3)]),
    ]
    assert set(codes(stocks)) == ({"A", "B", "C"} if is_chosen else {"C"})


def test_free_evaluations_follow_every_disclosure_however_small():
    stocks = [
        evaluated("A", disclosures=[(0, False)], events=[(0, "price_move", 0.3)]),
        evaluated("B", disclosures=[(14, True)]),
        evaluated("C", disclosures=[(15, True), (-1, True)]),
        Stock("D", disclosures=[(0, False)]),
        Stock("E", disclosures=[(12, True)]),
        evaluated("F", disclosures=[(0, True)], hard_pass=0),
    ]
    assert set(codes(stocks, slots=slots(), is_free=True)) == set("ABD")
    assert codes(stocks, slots=slots()) == []
