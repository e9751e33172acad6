"""The scorecard and the gate, as `meigara scorecard` and `meigara gate` give them."""

from collections.abc import Hashable

import streamlit as st

from meigara.dashboard.screen import Screen
from meigara.learning.columns import HORIZONS, LEARNING_HORIZON
from meigara.learning.gate import Gate
from meigara.learning.scorecard import Scorecard
from meigara.pipeline.desk import Desk
from meigara.pipeline.gate import read_gate
from meigara.pipeline.scorecard import read_scorecard
from meigara.reporting.scorecard_layout import Layout
from meigara.reporting.scorecard_text import gate_advice, gate_line
from meigara.reporting.stored_day import StoredDay
from meigara.settings.evaluator import Track
from meigara.storage import runs

_HORIZONS = list(dict.fromkeys((LEARNING_HORIZON, *HORIZONS)))
# Both read every stored day, which is too slow to do at each click.
_remembered = st.cache_resource(max_entries=12, show_spinner=False)


def show_scorecard(screen: Screen, desk: Desk) -> None:
    """Whether the scores have predicted anything, at the chosen horizon."""
    horizon = screen.chosen("horizon", _HORIZONS)
    with st.spinner(screen.say("measuring")):
        card = _scorecard(desk, _state(desk), horizon)
    screen.html("horizons", horizons=_HORIZONS)
    screen.html("scorecard", style="block", layout=Layout(card, screen.words))


def show_gate(screen: Screen, desk: Desk) -> None:
    """Fixed against learned weights, and whether the learned ones have earned the right to rank."""
    ranked = StoredDay.of(desk.store, desk.market, desk.settings).run.track
    tracks = list(dict.fromkeys((ranked, desk.track)))
    with st.spinner(screen.say("measuring")):
        gate = _gate(desk, _state(desk), screen.chosen("track", tracks))
    lines = [(line.verdict, *gate_line(line, screen.words)) for line in gate.lines]
    advice = gate_advice(gate, screen.words)
    screen.html("gate", gate=gate, tracks=tracks, lines=lines, advice=advice)


def _state(desk: Desk) -> Hashable:
    """A value that changes with the settings and with every run, forced ones included."""
    ends = tuple(run.finished_at for run in runs.between(desk.store, desk.market.id))
    settings = desk.settings.model_dump_json(exclude={"report"})
    return str(desk.workspace.home), desk.market.id, settings, hash(ends)


@_remembered
def _scorecard(_desk: Desk, state: Hashable, horizon: int) -> Scorecard:
    return read_scorecard(_desk, horizon)


@_remembered
def _gate(_desk: Desk, state: Hashable, track: Track) -> Gate:
    return read_gate(_desk, track)
