"""The message read over breakfast: plain text for one phone screen, and three lines when quiet."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from rich.cells import cell_len

from meigara.pages import sentences
from meigara.pages.morning import overview
from meigara.pages.morning.briefing import Briefing
from meigara.pages.ranking import Stock
from meigara.render.escaping import for_chat, shortened
from meigara.render.page import as_text
from meigara.render.wording import Wording
from meigara.rotation.results.wording import headline
from meigara.screening.screens.changes import digest_lines

# In columns, a Japanese character taking two. Well inside Discord's 2,000 characters.
MAX_WIDTH = 1500
_LINE_WIDTHS = (400, 260, 160)
_NAME_LENGTH, _WARNING_LENGTH = 32, 240
_MOST_WARNINGS, _MOST_WATCHED, _MOST_OTHERS = 3, 8, 4
_MOST_SHARED = 5
# Notes on the market's prices as a whole. Others can tell of evaluations, or of the user's set-up.
_SHARED_NOTES = ("old_data", "missing_bars", "repeated_prices")
# The only addresses that a message links to.
_REGULATOR = re.compile(r"https://(?:disclosure2\.edinet-fsa\.go\.jp|www\.sec\.gov)/[\w./?=&%-]+")

# How a line starts, and the sentences that follow, the weightiest first.
_Item = tuple[str, list[str]]


@dataclass
class _Block:
    """Items under a heading, of which the first `shown` are printed.

    `links` are by a line's start and a sentence. That of its first such sentence follows the line.
    """

    heading: str
    items: list[_Item]
    shown: int
    links: dict[tuple[str, str], str] = field(default_factory=dict)

    def lines(self, width: int, words: Wording) -> Iterator[str]:
        if self.items and self.heading:
            yield from ("", self.heading)
        for start, said in self.items[: self.shown]:
            while len(said) > 1 and cell_len(start + words.joined(*said)) > width:
                said = said[:-1]
            yield start + words.joined(*said)
            yield from [self.links[start, x] for x in said if (start, x) in self.links][:1]
        if (left := len(self.items) - self.shown) > 0:
            yield words("report.more", count=left)


def render_digest(briefing: Briefing, words: Wording) -> str:
    """The day's digest. The same briefing always gives the same text.

    Where it would be too long, lines first lose their last sentences, and then the last blocks
    give up whole lines.
    """
    results = overview.results_count(briefing.disclosures, words)
    links = {
        (_start(stock, words), sentence): url
        for stock in briefing.watched
        for sentence, each in sentences.filing_sentences(stock.code, briefing, words).items()
        if _REGULATOR.fullmatch(url := each.filing.url or "")
    }
    news = [
        _Block(words("section.watchlist"), _watched(briefing, words), _MOST_WATCHED, links),
        _Block(words("section.screens"), _screens(briefing, words), _MOST_OTHERS),
        _top(briefing, words),
        _Block(results, _results(briefing, words), _MOST_OTHERS),
    ]
    blocks = [_Block("", _warnings(briefing, words), _MOST_WARNINGS), *news]
    track = words("track.rules_short") if briefing.ranking.track == "rules" else ""
    first = words.joined(overview.health(briefing, words), track)
    spent = words("health.spent", **briefing.spending._asdict())
    pause = "" if any(block.items for block in news) else words("health.quiet")
    last = words.joined(spent, words("report.not_advice"))

    def text(width: int) -> str:
        body = (line for block in blocks for line in block.lines(width, words))
        lines = [first, *body, pause, last]
        return "\n".join(line if line in links.values() else for_chat(line) for line in lines)

    def fits(width: int) -> bool:
        # Combining marks take no column, but a chat service counts them.
        return max(cell_len(digest := text(width)), len(digest)) <= MAX_WIDTH

    width = next(filter(fits, _LINE_WIDTHS), _LINE_WIDTHS[-1])
    for fewest in (2, 1, 0):
        for block in reversed(blocks):
            while block.shown > fewest and not fits(width):
                block.shown -= 1
    return text(width)


def render_shared_digest(briefing: Briefing, words: Wording) -> str:
    """The digest for someone else: the same whatever the user watches, holds or spends.

    So it has no evaluation, rank or tier, since watched stocks are evaluated first. Nor does it
    leave a watched stock out, since the gap would show.
    """
    ranking, disclosures = briefing.ranking, briefing.disclosures
    passing = sorted(ranking.passing, key=lambda stock: stock.quant_rank or 0)
    revised = sorted(
        (s for s in passing if s.code in disclosures and disclosures[s.code].revision),
        key=lambda stock: -abs(disclosures[stock.code].revision),
    )
    notes = (note for note in briefing.notes if note.kind in _SHARED_NOTES)
    counts = {"traded": briefing.traded, "listed": len(ranking.stocks), "passed": len(passing)}
    lines = [
        words("health.counts", counts=words("health.coverage", **counts)),
        *(f"⚠ {overview.note_text(note, words)}" for note in notes),
        *(("", words("shared.top")) if passing else ()),
        *(
            _start(stock, words) + words("stock.quant", score=stock.quant_score)
            for stock in passing[:_MOST_SHARED]
        ),
        *("", overview.results_count(disclosures, words)),
        *(
            _start(stock, words) + words.joined(*headline(disclosures[stock.code], words))
            for stock in revised[:_MOST_SHARED]
        ),
        *("", words("report.not_advice")),
    ]
    return "\n".join(map(for_chat, lines))


def _warnings(briefing: Briefing, words: Wording) -> list[_Item]:
    warnings = (each for each in overview.notices(briefing, words) if each.is_warning)
    return [("⚠ ", [shortened(as_text(each.text), _WARNING_LENGTH)]) for each in warnings]


def _watched(briefing: Briefing, words: Wording) -> list[_Item]:
    """Delistings and disclosures come first, so that a long watchlist cannot crowd them out."""
    grave = {code for code, told in briefing.filings.items() if told[0].kind == "going_concern"}
    first = (grave, briefing.disclosures, briefing.filings)
    stocks = sorted(briefing.watched, key=lambda stock: [stock.code not in x for x in first])
    stocks = [*(stock for stock in briefing.delisted if stock.is_watched), *stocks]
    news = [(stock, sentences.news(stock, briefing, words)) for stock in stocks]
    return [_item(stock, said, words) for stock, said in news if said]


def _screens(briefing: Briefing, words: Wording) -> list[_Item]:
    lines = digest_lines(briefing.screens, words)
    return [(f"• {shortened(name, _NAME_LENGTH)}: ", said) for name, said in lines]


def _top(briefing: Briefing, words: Wording) -> _Block:
    """The entries to Tier 1, or the head of the quant ranking where no stock has a rank."""
    ranking = briefing.ranking
    if ranking.ranked:
        items = [
            _item(stock, [_placing(stock, words), sentences.cost(stock, words)], words)
            for stock in briefing.new_in_top_tier
            if not stock.is_watched
        ]
        return _Block(words("section.new_in_top"), items, _MOST_OTHERS)
    # A setback's cause is among the warnings already.
    why = words("unranked.notice") if briefing.setbacks else overview.why_unranked(briefing, words)
    items = [
        _item(stock, [words("stock.quant", score=stock.quant_score)], words)
        for stock in ranking.passing[:_MOST_OTHERS]
    ]
    return _Block(why, items, _MOST_OTHERS) if items else _Block("", [("", [why])], 1)


def _placing(stock: Stock, words: Wording) -> str:
    placed = words("stock.top", rank=stock.rank, total=stock.total)
    return words.joined(placed, sentences.origin(stock, words))


def _results(briefing: Briefing, words: Wording) -> list[_Item]:
    stocks = (briefing.ranking.by_code[code] for code in briefing.notable_results)
    return [
        _item(stock, headline(briefing.disclosures[stock.code], words), words)
        for stock in stocks
        if not stock.is_watched
    ]


def _item(stock: Stock, said: list[str], words: Wording) -> _Item:
    return _start(stock, words), said


def _start(stock: Stock, words: Wording) -> str:
    return f"• {shortened(sentences.label(stock, words), _NAME_LENGTH)}: "
