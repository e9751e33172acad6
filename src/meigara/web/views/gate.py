"""Whether the learned weights have earned the right to rank, as `meigara gate` gives it."""

from meigara.learning.gate.page import gate_page
from meigara.learning.gate.reading import read_gate
from meigara.night.verify import verify_day
from meigara.web.view import Choice, View
from meigara.web.visit import Visit


def show(visit: Visit) -> View:
    """On the track of the latest night, unless another that has ranked is chosen."""
    words = visit.words
    tracks = {
        run.track: words(f"track.{run.track}") for run in visit.runs if run.status == "completed"
    }
    track = visit.address.chosen("track", tracks)
    gate = visit.remembered(("gate", track), lambda: read_gate(visit.context, verify_day, track))
    return View(gate_page(gate, words), choices=[Choice("track", tracks, track)])
