"""The message read over breakfast: plain text for one phone screen, and three lines when quiet."""

from dataclasses import dataclass

from meigara.reporting import overview, sentences
from meigara.reporting.briefing import Briefing
from meigara.reporting.escaping import for_chat, shortened
from meigara.reporting.ranking import Stock
from meigara.reporting.wording import Wording

# In columns, a Japanese character taking two. Well inside Discord's 2,000 characters.
MAX_WIDTH = 1500
_LINE_LENGTH, _NAME_LENGTH = 240, 28
_MOST_WARNINGS, _MOST_WATCHED, _MOST_OTHERS = 3, 8, 4


@dataclass
class _Block:
    """Lines under a heading, of which the first `shown` are printed."""

    heading: str
    lines: list[str]
    shown: int

    def text(self, words: Wording) -> list[str]:
        if not self.lines:
            return []
        left = len(self.lines) - self.shown
        more = [words("report.more", count=left)] if left > 0 else []
        return [*(["", self.heading] if self.heading else []), *self.lines[: self.shown], *more]


def render_digest(briefing: Briefing, words: Wording) -> str:
    """The day's digest. The same briefing always gives the same text.

    Where it would be too long, the last blocks give up their lines first.
    """
    warnings = [f"⚠ {each.text}" for each in overview.notices(briefing, words) if each.is_warning]
    news = [
        _Block(words("section.watchlist"), _watched(briefing, words), _MOST_WATCHED),
        _top(briefing, words),
        _Block(
            overview.results_count(briefing.disclosures, words),
            _results(briefing, words),
            _MOST_OTHERS,
        ),
    ]
    blocks = [_Block("", warnings, _MOST_WARNINGS), *news]
    is_rules = briefing.ranking.track == "rules"
    first = words.joined(
        overview.health(briefing, words), words("track.rules_short") if is_rules else ""
    )
    last = words.joined(
        words("health.spent", **briefing.spending._asdict()), words("report.not_advice")
    )
    ending = ["", last] if any(block.lines for block in news) else [words("health.quiet"), last]

    def text() -> str:
        lines = [first, *(line for block in blocks for line in block.text(words)), *ending]
        return "\n".join(shortened(for_chat(line), _LINE_LENGTH) for line in lines)

    for fewest in (2, 1, 0):
        for block in reversed(blocks):
            while block.shown > fewest and _width(text()) > MAX_WIDTH:
                block.shown -= 1
    return text()


def _watched(briefing: Briefing, words: Wording) -> list[str]:
    """Stocks that disclosed come first, so that a long watchlist cannot crowd them out."""
    stocks = sorted(briefing.watched, key=lambda stock: stock.code not in briefing.disclosures)
    news = [(stock, sentences.news(stock, briefing, words)) for stock in stocks]
    return [_item(stock, said, words) for stock, said in news if said]


def _top(briefing: Briefing, words: Wording) -> _Block:
    """The entries to Tier 1, or the head of the quant ranking where no stock has a rank."""
    ranking = briefing.ranking
    if not ranking.ranked:
        # A setback's cause is among the warnings already.
        is_said = bool(briefing.setbacks)
        heading = words("unranked.notice") if is_said else overview.why_unranked(briefing, words)
        lines = [
            _item(stock, [words("stock.quant", score=stock.quant_score)], words)
            for stock in ranking.passing[:_MOST_OTHERS]
        ]
        return _Block(heading if lines else "", lines or [heading], _MOST_OTHERS)
    lines = [
        _item(
            stock,
            [words("stock.top", rank=stock.rank, total=stock.total), sentences.cost(stock, words)],
            words,
        )
        for stock in briefing.new_in_top_tier
        if not stock.is_watched
    ]
    return _Block(words("section.new_in_top"), lines, _MOST_OTHERS)


def _results(briefing: Briefing, words: Wording) -> list[str]:
    stocks = (briefing.ranking.by_code[code] for code in briefing.notable_results)
    return [
        _item(stock, sentences.disclosed(briefing.disclosures[stock.code], words)[:1], words)
        for stock in stocks
        if not stock.is_watched
    ]


def _item(stock: Stock, said: list[str], words: Wording) -> str:
    """A stock's line, with as many whole sentences as fit."""
    start = f"• {shortened(sentences.label(stock, words), _NAME_LENGTH)}: "
    while len(said) > 1 and _width(start + words.joined(*said)) > _LINE_LENGTH:
        said = said[:-1]
    return start + words.joined(*said)


def _width(text: str) -> int:
    return sum(2 if character >= "\u2e80" else 1 for character in text)
