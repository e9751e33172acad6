"""Reading a workspace as a user would, through the views."""

from meigara.night.steps import DAILY_TABLES
from meigara.storage import views
from meigara.storage.access import reading

RESULTS = {
    "quant_scores": "*",
    "events": "*",
    "news": "*",
    "queue": "*",
    "selections": "*",
    "evaluations": "* EXCLUDE (received_at)",
    "tiers": "*",
    "shadow_scores": "*",
    "outcomes": "*",
    "weights": "*",
    "ichimoku": "*",
}


def query(workspace, text):
    with reading(workspace) as store:
        return views.query(store, DAILY_TABLES, text)


def rows(workspace, text):
    return query(workspace, text).rows()


def results(workspace, where="true", names=RESULTS):
    """Every stored result by view, in a fixed order and without clock times."""
    return {
        name: rows(workspace, f"SELECT {RESULTS[name]} FROM {name} WHERE {where} ORDER BY ALL")
        for name in names
    }
