"""The reader's notes on a filing, and which of them a review is given."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from meigara.evaluation.results import FilingRead

# A filing may give its share price, which the scorer must not see.
_OF_THE_PRICE = re.compile(
    r"(?:share|stock|closing) price|price (?:per share|of (?:our|its) (?:common )?stock)"
    r"|market cap|(?:share|stock)holder return|\b(?:TSR|PER|PBR|P/E)\b|(?:dividend|earnings) yield"
    r"|株価|時価総額|株主総利回り|配当利回り",
    re.ASCII,
)


@dataclass(frozen=True)
class Note:
    """A fact, and words that stand in the passage `cites`. `unit` is that of its tables."""

    text: str
    cites: str
    quote: str
    unit: str = ""

    @property
    def size(self) -> int:
        """Its bytes in a request."""
        return len(json.dumps(vars(self), ensure_ascii=False).encode())

    @property
    def tells_the_price(self) -> bool:
        said = f"{self.text} {self.quote}"
        return bool(_OF_THE_PRICE.search(said) or _OF_THE_PRICE.search(said.lower()))


@dataclass(frozen=True)
class PartRead:
    """What came of reading some passages of one filing. The weightiest note is first.

    `dropped` counts the notes whose quote or figure did not stand. A part `is_failed` if the model
    gave no usable answer.
    """

    filing_id: str
    passages: tuple[int, ...]
    model: str
    prompt_version: str
    notes: tuple[Note, ...] = ()
    dropped: int = 0
    is_failed: bool = False


@dataclass(frozen=True)
class FilingNotes:
    """A filing, and the notes on it that a review is given."""

    filing: FilingRead
    notes: tuple[Note, ...]


def weightiest(parts: Iterable[Sequence[Note]], most_bytes: int) -> set[Note]:
    """Every part's first note, then every part's second, and so on while there is room."""
    chosen: set[Note] = set()
    for note in (each for rank in zip_longest(*parts) for each in rank if each):
        if note not in chosen and note.size <= most_bytes:
            chosen.add(note)
            most_bytes -= note.size
    return chosen


def quoted_passages(filings: Iterable[FilingNotes]) -> Mapping[str, str]:
    """As much of each passage as the notes show, by its name: all that a review can quote."""
    shown: dict[str, list[str]] = {}
    for note in (note for each in filings for note in each.notes):
        shown.setdefault(note.cites, [note.unit]).append(note.quote)
    # The mark keeps the end of one quote and the start of the next from passing as one.
    return {cites: "\n¶\n".join(texts) for cites, texts in shown.items()}
