"""What a sync remembers of each of the SEC's filers, and when it looks at one again."""

from dataclasses import dataclass, field
from datetime import date, timedelta

from meigara.sources.sec.rows import CONVERSION

LOOK_AGAIN_AFTER = timedelta(days=30)
INDEX_MAY_BE_LATE_FOR = timedelta(days=4)
ASK_NIGHTLY_FOR = timedelta(days=90)


@dataclass(frozen=True)
class Filer:
    """What is remembered of a filer.

    `exclusion` is the key of the reason why it is outside the universe.
    `last_report` is its newest report when facts were last fetched. `awaited_since` is the filing
    date of a report whose facts had not arrived then. `predecessors` are the CIKs that the company
    had before, oldest first. `listed_on` is the day on which it got a ticker that had been another
    company's, and `former_codes` are its own earlier tickers, with the day each was last seen.
    """

    code: str
    name: str
    sector: str
    exclusion: str | None
    checked_on: date
    last_report: str | None = None
    awaited_since: date | None = None
    has_filed: bool = False
    conversion: int = 1
    predecessors: tuple[int, ...] = ()
    listed_on: date | None = None
    former_codes: dict[str, date] = field(default_factory=dict)

    def is_due(self, today: date) -> bool:
        is_awaited = today - (self.awaited_since or date.min) <= ASK_NIGHTLY_FOR
        wait = timedelta(days=1) if is_awaited else LOOK_AGAIN_AFTER
        return self.has_filed or self.is_outdated or today - self.checked_on >= wait

    @property
    def is_outdated(self) -> bool:
        return self.conversion < CONVERSION

    def last_seen_as(self, code: str) -> date | None:
        """When it last had statements under a ticker, if ever."""
        is_current = code == self.code and self.last_report
        return self.checked_on if is_current else self.former_codes.get(code)
