"""One line of what `doctor` prints."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Diagnosis:
    """A `fault` stops nights or loses their results; a `warning` only makes them worth less."""

    verdict: Literal["ok", "warning", "fault"]
    subject: str
    text: str
