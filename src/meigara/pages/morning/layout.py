"""What the sections of one morning read share."""

from dataclasses import dataclass, field
from functools import cached_property

from meigara.pages.company.cards import Card as Evaluated
from meigara.pages.morning import stories
from meigara.pages.morning.briefing import Briefing
from meigara.pages.morning.stories import Story
from meigara.pages.ranking import Stock
from meigara.pages.ranking_page import stock_name
from meigara.render.page import (
    Block,
    Link,
    Section,
    Text,
)
from meigara.render.wording import Wording

_BRIEF_ROWS = 30


@dataclass(frozen=True)
class Morning:
    """The day, and the form in which it is being written."""

    briefing: Briefing
    words: Wording
    is_brief: bool
    has_alerts: bool
    _anchored: set[str] = field(default_factory=set)

    def section(self, key: str, *blocks: Block, title: str = "") -> Section:
        nav = self.words(f"nav.{key}") if f"nav.{key}" in self.words else ""
        return Section(key, self.words(f"section.{title or key}"), blocks, nav)

    def name(self, stock: Stock) -> Text:
        return stock_name(self.briefing.ranking, stock, self.words)

    @property
    def most(self) -> int | None:
        return _BRIEF_ROWS if self.is_brief else None

    def rest(self, count: int) -> Block:
        left = count - (self.most or count)
        return Text(self.words("page.more_rows", count=left), "muted") if left > 0 else None

    def readings(self, code: str) -> list[Text]:
        found = self.briefing.readings.get(code, [])
        return [Text(f"{each.title}: {each.text}", "muted") for each in found]

    @cached_property
    def stories(self) -> list[Story]:
        return stories.stories(self.briefing, self.words)

    @cached_property
    def evaluations(self) -> dict[str, Evaluated]:
        """Those that get a card. The rules' sentences are alike for all, and stay in `explain`."""
        cards = self.briefing.cards if self.briefing.ranking.track == "model" else {}
        return {k: x for k, x in cards.items() if x.stock.is_newly_evaluated or not self.is_brief}

    def anchor(self, code: str) -> Link | None:
        """A saved page's links to a stock lead to its evaluation, or else to its first card."""
        if code in self.evaluations or code in self._anchored:
            return None
        self._anchored.add(code)
        return Link.stock(self.briefing.ranking.market, code)
