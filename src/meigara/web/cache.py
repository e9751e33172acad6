"""Remembering what is too slow to read at each click, until the workspace changes."""

from collections.abc import Callable
from typing import Any, TypeVar

import streamlit as st

from meigara.night.copying import data_fingerprint
from meigara.pages.ranking import Ranking, read_ranking
from meigara.pages.stored_day import StoredDay
from meigara.storage import runs
from meigara.storage.access import MarketContext

_Result = TypeVar("_Result")


def remembered(context: MarketContext, question: str, read: Callable[[], _Result]) -> _Result:
    """What `read` gave for this market and question, if no run, import or setting came since."""
    state = (
        context.workspace.home,
        context.market.id,
        context.settings.model_dump(exclude={"report"}),
        runs.between(context.store, context.market.id),
        data_fingerprint(context.store),
    )
    answer: _Result = _answer(question, repr(state), read)
    return answer


def ranking_of(context: MarketContext, day: StoredDay, since: StoredDay | None = None) -> Ranking:
    """`read_ranking`, which the screener, the results and every stock's page start from."""
    before = since or day.previous
    question = f"ranking {day.day} {before and before.day} {day.watched}"
    return remembered(context, question, lambda: read_ranking(day, since))


@st.cache_resource(max_entries=16, show_spinner=False)
def _answer(question: str, state: str, _read: Callable[[], Any]) -> Any:
    return _read()
