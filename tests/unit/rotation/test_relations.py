from datetime import date

import polars as pl
import pytest
from tests.support.rotation import SETTINGS

from meigara.market.names import Directory
from meigara.rotation.relations.graph import Graph, Relation, resolve_competitor, theme_key
from meigara.rotation.relations.ripples import ripples
from meigara.rotation.tables import EVENT_COLUMNS

DAY, NEXT = date(2026, 2, 12), date(2026, 2, 13)
DIRECTORY = Directory(
    pl.DataFrame(
        {
            "code": ["1A01", "1A02", "1A03"],
            "name": ["ＫＸ雲海電機", "霧島野製菓", "霧島野製菓"],
            "name_en": ["KX Unkai Electric Co., Ltd.", None, None],
        }
    ),
    "jp",
)


def rival(code, other, confidence=0.9, verdict=None):
    return Relation(code, "competitor", str(other), other, confidence, "model", verdict)


def theme(code, name, confidence):
    return Relation(code, "theme", name, theme_key(name), confidence, "model")


@pytest.mark.parametrize(
    ("name", "guess", "code"),
    [
        ("株式会社KX雲海電機", None, "1A01"),
        ("KX UNKAI ELECTRIC", "1A01.T", "1A01"),
        ("KX雲海電機", "9Z99", "1A01"),
        ("KX雲海電機", "1A02", None),
        ("霧島野製菓", "1A02", None),
        ("Nowhere Widgets", "1A01", None),
    ],
)
def test_a_name_decides_and_a_guessed_code_can_only_cast_doubt(name, guess, code):
    assert resolve_competitor(DIRECTORY, name, guess) == code


def test_only_resolved_and_confident_rivals_count_and_they_are_mutual():
    graph = Graph([rival("A", "B", 0.7), rival("A", "C", 0.69), rival("A", None, 1)], [], 0.7)
    assert (graph.rivals("A"), graph.rivals("B"), graph.rivals("C")) == ({"B": 0.7}, {"A": 0.7}, {})
    assert len(graph.of("A")) == 3


def test_a_verdict_holds_in_both_directions():
    verdicts = [rival("A", "B", 0, "rejected"), rival("A", "C", 0, "confirmed")]
    graph = Graph([rival("B", "A"), rival("A", "B")], verdicts, 0.7)
    assert graph.rivals("A") == {"C": 1}


def test_the_related_score_weighs_rivals_above_shared_themes():
    extracted = [rival("A", "B", 0.8), theme("A", "生成ＡＩ", 1), theme("C", "生成 ai", 0.8)]
    graph = Graph(extracted, [], 0.7)
    assert graph.related_score("A", {"A": 0, "B": 60, "C": 90}) == pytest.approx(70)
    assert graph.related_score("A", {"A": 50}) is None


def test_ripples_go_one_step_to_the_largest_within_each_days_cap():
    graph = Graph([rival("A", "B"), rival("B", "C"), rival("D", "E"), rival("D", "A")], [], 0.7)
    news = [(DAY, "A", "results", 0.2), (DAY, "D", "revision", -0.5), (NEXT, "A", "revision", None)]
    news += [(NEXT, "C", "results", 0.005), (NEXT, "E", "results", None)]  # too small, or unknown
    events = pl.DataFrame([(*row, None) for row in news], EVENT_COLUMNS, orient="row")

    def found(cap):
        settings = SETTINGS.relations.model_copy(update={"ripples_per_day": cap})
        return ripples(events, graph, settings).select("date", "code", "origin").rows()

    assert found(9) == [(DAY, "E", "D"), (DAY, "B", "A"), (NEXT, "B", "A"), (NEXT, "D", "A")]
    assert found(1) == [(DAY, "E", "D"), (NEXT, "B", "A")]
