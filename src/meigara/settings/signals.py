"""The stage of each signal on trial."""

from importlib.resources import files
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator

Stage = Literal["off", "stored", "verified", "shown", "shadow"]


def has_reached(stage: Stage, wanted: Stage) -> bool:
    """Whether a signal at `stage` does what `wanted` does: each stage includes those before it."""
    return get_args(Stage).index(stage) >= get_args(Stage).index(wanted)


def _for_every_signal(stages: dict[str, Stage]) -> dict[str, Stage]:
    # Read from the folder, so that a new signal needs no line here.
    wordings = (file.name for file in (files("meigara") / "signals").iterdir())
    names = sorted(name.removesuffix(".toml") for name in wordings if name.endswith(".toml"))
    if unknown := sorted(set(stages) - set(names)):
        raise ValueError(f"there is no signal {unknown[0]}, only {', '.join(names)}")
    return {name: stages.get(name, "stored") for name in names}


SignalStages = Annotated[dict[str, Stage], AfterValidator(_for_every_signal)]
