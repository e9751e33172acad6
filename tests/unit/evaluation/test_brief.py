"""A company's peers, and the occasion of its review."""

from datetime import date

import polars as pl
import pytest

from meigara.evaluation import occasion, peers
from meigara.evaluation.dossier import Dossier
from meigara.render.wording import Wording


def test_rivals_come_first_and_then_the_nearest_in_sales():
    sales = {"ME": 100, "A": 1000, "B": 110, "C": 40, "D": 5, "E": 80, "F": 300, "FAR": 7}
    rows = [
        dict.fromkeys(peers.RATIOS, place / 100)
        | {"code": code, "name": code.lower(), "sales_ttm": float(sales[code])}
        | {"sector": "Other" if code == "FAR" else "Pumps"}
        for place, code in enumerate(sales, 1)
    ]
    own = Dossier("us", "ME", "me", "Pumps", date.min, "USD", {"trailing": {"sales_ttm": 100}})

    found = peers.with_peers(own, pl.DataFrame(rows), ["FAR", "DELISTED"])

    assert list(found.peers) == ["FAR", "B", "E", "C", "F", "median"]
    assert found.peer_names["FAR"] == "far (competitor)"
    assert found.fields["peers.median.core_roe"] == 0.04
    assert found.place_in_sector["core_roe"] == "7 of 7"


@pytest.mark.parametrize("detail", ["watchlist", "quant_score", "rival", None])
def test_neither_the_watchlist_nor_a_rank_shows_in_the_reason(detail):
    said = {
        occasion.why_chosen(reason, detail, is_first=False) for reason in ("revival", "discovery")
    }
    assert said == {"Its turn has come round."}


def test_only_what_came_after_the_last_review_is_new():
    cut = {"subject": "net_income", "period_end": date(2026, 3, 31), "old": 5e10, "new": 2e10}
    changes = [cut | {"disclosed_on": date(2026, 2, day)} for day in (2, 3)]

    assert occasion.news_since(date(2026, 2, 2), [], changes, [], Wording("en", "JPY")) == [
        "2026-02-03: Revised its forecast for the year to 2026-03-31: net income ¥50.0B → ¥20.0B."
    ]
