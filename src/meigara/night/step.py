"""What a step is, and what it is handed."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import KW_ONLY, dataclass, field
from datetime import date
from functools import partial
from typing import TypeVar

import polars as pl

from meigara import clock
from meigara.evaluation.rules_input import RulesInput
from meigara.evaluation.unexpired import Unexpired
from meigara.market.tables import DailyTable
from meigara.night.runner import Runner, explaining, run_directly
from meigara.pages.morning.steps import WrittenReport
from meigara.rotation.state import RotationState
from meigara.screening.formulas.by_stock import Answers
from meigara.screening.steps import MarketData
from meigara.storage import runs
from meigara.storage.access import MarketContext

_Result = TypeVar("_Result")


@dataclass
class Work:
    """One market's run: what is asked of it, and what its steps hand on to later ones.

    `days` are those that the next commit completes, and `day` is the one whose turn it is. A
    replay keeps one `Work` from its first day to its last.
    """

    context: MarketContext
    kind: runs.Kind
    day: date
    _: KW_ONLY
    runner: Runner = run_directly
    force: bool = False
    is_day_asked: bool = True
    needs_data: bool = False
    days: list[date] = field(default_factory=list)
    reported: Collection[date] = ()

    unpublished: date | None = None
    data: MarketData = field(init=False)
    unranked: dict[date, str] = field(default_factory=dict)
    features: pl.DataFrame = field(init=False)
    changed_stocks: dict[date, list[str]] = field(default_factory=dict)
    answers: Answers = field(init=False)
    tripwires_await_tiers: bool = False
    rotation: RotationState = field(init=False)
    rules_input: RulesInput = field(init=False)
    evaluations: Unexpired = field(init=False)
    report: WrittenReport | None = None

    def begin(self, day: date) -> None:
        """Record that the run of a day has begun."""
        market, track = self.context.market.id, self.context.track
        run = runs.Run(market, day, "running", self.force, self.kind, track, clock.now())
        runs.record(self.context.store, run)

    def call(self, name: str, do: Callable[[], _Result], *, retry: bool = False) -> _Result:
        """Do something as a named step. Whatever goes wrong comes out as a `StepError`."""
        guarded = partial(explaining, self.context.workspace, name, do)
        result: _Result = self.runner(name, guarded, retry)
        return result

    def take(self, steps: Iterable["Step"]) -> None:
        """Take, in order, those of the steps that apply. The first to fail raises `StepError`."""
        for step in steps:
            if step.when(self):
                self.call(step.name, partial(step.do, self), retry=step.retry)


@dataclass(frozen=True)
class Step:
    """One line of the list of steps. `name` is what `runs.step`, messages and Prefect show.

    Attributes:
        when: Whether the step applies to this run and day.
        adds: The daily tables that it fills. `sql` shows each as a view.
        retry: Whether a flow tries it again after a failure that may pass. Only for a step that
            talks to the outside and is safe to repeat.
        all_days: Whether it takes `work.days` at once, and not `work.day`. Of a run of many days,
            such steps come before the others, so they must need nothing from those.
    """

    name: str
    do: Callable[[Work], object]
    _: KW_ONLY
    when: Callable[[Work], bool] = lambda work: True
    adds: Collection[DailyTable] = ()
    retry: bool = False
    all_days: bool = False
