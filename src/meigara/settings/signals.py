"""The stage of each signal on trial."""

from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BeforeValidator

from meigara.settings.section import folded

Stage = Literal["off", "stored", "verified", "shown", "shadow"]
# Each is a module of `signals/`.
SIGNAL_NAMES = ("ichimoku",)


def has_reached(stage: Stage, wanted: Stage) -> bool:
    """Whether a signal at `stage` does what `wanted` does: each stage includes those before it."""
    return get_args(Stage).index(stage) >= get_args(Stage).index(wanted)


def _for_every_signal(stages: dict[str, Stage]) -> dict[str, Stage]:
    if unknown := sorted(set(stages) - set(SIGNAL_NAMES)):
        raise ValueError(f"there is no signal {unknown[0]}, only {', '.join(SIGNAL_NAMES)}")
    return {name: stages.get(name, "stored") for name in SIGNAL_NAMES}


SignalStages = Annotated[
    dict[str, Annotated[Stage, BeforeValidator(folded)]], AfterValidator(_for_every_signal)
]
