"""Whether the scores have predicted anything, as `meigara scorecard` gives it."""

from meigara.learning.scorecard.page import scorecard_page
from meigara.learning.scorecard.reading import read_scorecard
from meigara.learning.tables import HORIZONS, LEARNING_HORIZON
from meigara.web.view import Choice, View
from meigara.web.visit import Visit


def show(visit: Visit) -> View:
    """At the chosen horizon."""
    words, horizon = visit.words, visit.address.chosen("horizon", (LEARNING_HORIZON, *HORIZONS))
    card = visit.remembered(
        ("scorecard", horizon), lambda: read_scorecard(visit.context, horizon, with_holdings=True)
    )
    horizons = {days: words("dashboard.days", count=days) for days in HORIZONS}
    choice = Choice("horizon", horizons, horizon, words("dashboard.horizon"))
    return View(scorecard_page(card, words), choices=[choice])
