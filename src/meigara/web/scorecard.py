"""The scorecard and the gate, as `meigara scorecard` and `meigara gate` give them."""

import streamlit as st

from meigara.learning.gate.reading import read_gate
from meigara.learning.scorecard.layout import Layout
from meigara.learning.scorecard.reading import read_scorecard
from meigara.learning.scorecard.text import gate_advice, gate_line
from meigara.learning.tables import HORIZONS, LEARNING_HORIZON
from meigara.night.verify import verify_day
from meigara.pages.stored_day import StoredDay
from meigara.storage.access import MarketContext
from meigara.web.cache import remembered
from meigara.web.screen import Screen

_HORIZONS = list(dict.fromkeys((LEARNING_HORIZON, *HORIZONS)))


def show_scorecard(screen: Screen, context: MarketContext) -> None:
    """Whether the scores have predicted anything, at the chosen horizon."""
    horizon = screen.chosen("horizon", _HORIZONS)
    with st.spinner(screen.say("measuring")):
        card = remembered(context, f"scorecard {horizon}", lambda: read_scorecard(context, horizon))
    screen.html("horizons", horizons=_HORIZONS)
    screen.html("scorecard", style="block", layout=Layout(card, screen.words))


def show_gate(screen: Screen, context: MarketContext) -> None:
    """Fixed against learned weights, and whether the learned ones have earned the right to rank."""
    ranked = StoredDay.of(context.store, context.market, context.settings).run.track
    tracks = list(dict.fromkeys((ranked, context.track)))
    track = screen.chosen("track", tracks)
    with st.spinner(screen.say("measuring")):
        gate = remembered(context, f"gate {track}", lambda: read_gate(context, verify_day, track))
    lines = [(line.verdict, *gate_line(line, screen.words)) for line in gate.lines]
    advice = gate_advice(gate, screen.words)
    screen.html("gate", gate=gate, tracks=tracks, lines=lines, advice=advice)
