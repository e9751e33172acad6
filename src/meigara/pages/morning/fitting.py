"""Cutting a message to length, so that what matters least goes first."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rich.cells import cell_len

from meigara.render.escaping import for_chat
from meigara.render.wording import Wording

# In columns, a Japanese character taking two. Well inside Discord's 2,000 characters.
MAX_WIDTH = 1500
# The width of a line in each round of cutting.
_LINE_WIDTHS = (320, 220, 180, 180, 160, 120, 0)
LAST_ROUND = len(_LINE_WIDTHS) - 1


class Sentence(NamedTuple):
    """One that `stays` is never cut from its line. A `link` follows the line, unescaped."""

    text: str
    stays: bool = False
    link: str = ""


@dataclass(frozen=True)
class Item:
    """A line: how it starts, and its sentences, the weightiest first. It may tell of a `code`.

    One that `stays` is shown whatever its place, until the last round. One that `is_spare` goes
    before the others.
    """

    start: str
    said: Sequence[Sentence]
    code: str = ""
    stays: bool = False
    is_spare: bool = False

    def lines(self, width: int, words: Wording) -> Iterator[str]:
        said = list(self.said)

        def line() -> str:
            return self.start + words.joined(*(each.text for each in said))

        for at in reversed(range(1, len(said))):
            if not (said[at].stays and width) and cell_len(line()) > width:
                del said[at]
        yield for_chat(line())
        yield from [each.link for each in said if each.link][:1]


@dataclass
class Block:
    """Items under a heading. `keeps` says how many are left after each round of cutting."""

    heading: str
    items: Sequence[Item]
    keeps: Sequence[int]
    count: int = 0

    def __post_init__(self) -> None:
        self.count = min(self.keeps[0], len(self.items))

    def shown(self, cut: int) -> list[Item]:
        places = sorted(range(len(self.items)), key=lambda at: at > 0 and self.items[at].is_spare)
        kept, is_last = set(places[: self.count]), cut == LAST_ROUND
        return [x for at, x in enumerate(self.items) if at in kept or (x.stays and not is_last)]

    def lines(self, cut: int, words: Wording) -> Iterator[str]:
        """In a round of cutting. A block that has lost every line is left out."""
        if not (shown := self.shown(cut)):
            return
        yield from ("", for_chat(self.heading)) if self.heading else ()
        for item in shown:
            yield from item.lines(_LINE_WIDTHS[cut], words)
        if left := len(self.items) - len(shown):
            yield words("report.more", count=left)


def fitted(blocks: Sequence[Block], text: Callable[[int], str]) -> str:
    """The `text` of the first round that fits. In each, the last blocks give up lines first."""

    def fits(message: str) -> bool:
        # Combining marks take no column, but a chat service counts them.
        return max(cell_len(message), len(message)) <= MAX_WIDTH

    for cut in range(LAST_ROUND + 1):
        message = text(cut)
        for block in reversed(blocks):
            while block.count > block.keeps[cut] and not fits(message):
                block.count -= 1
                message = text(cut)
        if fits(message):
            break
    return message
