"""Gathering the gate's checklist from the store. It only reads."""

from meigara.learning import gate
from meigara.learning.columns import LEARNING_HORIZON
from meigara.pipeline import scorecard
from meigara.pipeline.desk import Desk
from meigara.pipeline.learn import learner_on, with_outcomes
from meigara.pipeline.verify import verify_day
from meigara.settings.evaluator import Track
from meigara.storage import learning


def read_gate(desk: Desk, track: Track | None = None) -> gate.Gate:
    """The checklist as of the latest completed day, for the configured track unless one is named.

    Breaks count from the track's first shadow rows, since the weights learned from all of them.
    """
    track, settings = track or desk.track, desk.settings.learning
    days = scorecard.completed_days(desk)
    shadow = scorecard.shadow_history(desk, track, days[-1])
    matured = with_outcomes(desk, shadow, LEARNING_HORIZON)
    updates = learning.updates(desk.store, desk.market.id, track)
    learner = learner_on(desk, track, days[-1])
    first = shadow["date"][0] if shadow.height else days[-1]
    passing = scorecard.passing_stocks(desk, [first, days[-1]])
    breaks = scorecard.breaks_in_universe(desk, passing) + scorecard.breaks_in_versions(
        desk, shadow
    )
    checks = verify_day(desk, days[-1])
    faults = [f"{check.name}: {check.detail}" for check in checks if not check.passed]
    lines = (
        gate.warmup(learner, settings),
        *gate.comparisons(
            matured, updates, scorecard.sampling_of(desk, LEARNING_HORIZON), settings
        ),
        gate.balance(updates, settings),
        gate.continuity(breaks),
        *gate.steadiness(matured, settings),
        gate.agreement(len(checks), faults),
    )
    return gate.Gate(
        market=desk.market.id,
        track=track,
        day=days[-1],
        lines=lines,
        is_open=all(line.verdict == "pass" for line in lines),
        is_enabled=settings.enabled,
        is_applied=settings.apply,
        fixed=desk.market.settings.weights,
        learned=learner.weights,
    )
