"""All that the grader may look at: the workspace and the sink after a run, and the audit log."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from meigara.assistant.bench.sink import Received
from meigara.assistant.bench.world import DAY, World
from meigara.assistant.stored import Entry, entries, file_waiting
from meigara.evaluation import standing
from meigara.portfolio import watchlist
from meigara.settings import Settings
from meigara.settings.markets import MARKET_IDS
from meigara.storage.access import reading


@dataclass(frozen=True)
class Ending:
    """The end state. `evaluated` are the Tokyo stocks with an evaluation of the last day."""

    settings: Settings
    watched: set[str]
    evaluated: set[str]
    messages: list[Received]
    audit: list[Entry]

    @classmethod
    def read(cls, world: World, home: Path) -> Self:
        workspace = world.workspace_in(home)
        file_waiting(workspace.data_dir)
        with reading(workspace) as store:
            return cls(
                workspace.settings,
                {code for market in MARKET_IDS for code in watchlist.codes(store, market)},
                standing.evaluated_codes(store, "jp", "rules", DAY),
                list(world.sink.received),
                entries(store),
            )

    @property
    def last_word(self) -> Entry | None:
        """The agent's last report that was let through, or its hand-over."""
        closing = ("accepted", "partly_done", "escalated")
        return next((each for each in reversed(self.audit) if each.decision in closing), None)

    def told(self, *words: str) -> bool:
        """Whether the last word holds each of these."""
        said = (self.last_word and self.last_word.detail) or ""
        return all(word in said for word in words)

    def received(self, recipient: str, *words: str) -> bool:
        """Whether a message with each of these words reached a recipient."""
        bodies = (message.body for message in self.messages if message.recipient == recipient)
        return any(all(word in body for word in words) for body in bodies)
