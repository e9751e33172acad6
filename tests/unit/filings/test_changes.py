import pytest
from tests.support.filings import CURRENCY, CYBER, QUAKE

from meigara.filings.changes import compare
from meigara.filings.documents import Passage

SUPPLY = "We buy all of our glass from one supplier, and a fire there would halt our production."
BREACH = "We have not suffered a breach of our systems that exposed the records of our customers."


def changes(before, after):
    old, new = (
        [Passage(name, "risks", number, text) for number, text in enumerate(texts, 1)]
        for name, texts in (("old", before), ("new", after))
    )
    return [(each.kind, each.passage.reference) for each in compare(old, new)]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([CURRENCY], [CURRENCY.replace("2024", "２０２５").replace("6割", "7割")]),
        ([CURRENCY, QUAKE], [QUAKE, CURRENCY]),
        ([SUPPLY], [SUPPLY.replace(", and a", ". A").replace("halt", "stop")]),
        (
            ["As of January 28, 2024, we owed our lenders $950 million."],
            ["As of February 2, 2025, we owed our lenders $1.2 billion."],
        ),
        (
            [QUAKE],
            [QUAKE, "当中間連結会計期間において、新たに発生した事業等のリスクはありません。"],
        ),
    ],
)
def test_new_figures_order_or_wording_are_no_change(before, after):
    assert changes(before, after) == []


def test_added_comes_before_removed():
    assert changes([CURRENCY, QUAKE], [CYBER, CURRENCY]) == [
        ("added", "new#1"),
        ("removed", "old#2"),
    ]


def test_a_further_clause_or_a_lost_denial_is_a_rewording():
    longer = (
        SUPPLY[:-1] + ", as happened when its only furnace in Ohio closed for repairs last winter."
    )
    assert changes([SUPPLY], [longer]) == [("reworded", "new#1")]
    assert changes([BREACH], [BREACH.replace("not ", "")]) == [("reworded", "new#1")]
