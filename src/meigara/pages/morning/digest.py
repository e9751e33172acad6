"""The message read over breakfast: plain text for a phone, the user's money first."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from meigara.pages import sentences
from meigara.pages.attention import wording
from meigara.pages.attention.ranking import Concern, Followed, is_large
from meigara.pages.morning import overview, stories
from meigara.pages.morning.briefing import Briefing
from meigara.pages.morning.fitting import LAST_ROUND, Block, Item, Sentence, fitted
from meigara.pages.morning.stories import Story
from meigara.pages.ranking import Stock
from meigara.render.escaping import for_chat, shortened
from meigara.render.page import Text, as_text
from meigara.render.wording import Wording
from meigara.rotation.results.wording import headline
from meigara.screening.screens.changes import digest_lines

_NAME_LENGTH, _SHORT_NAME, _SENTENCE_LENGTH = 26, 12, 240
_MOST_SHARED, _MOST_ON_A_DAY, _MOST_LARGE = 5, 6, 20
# The lines that each block keeps in each round of cutting.
_KEEPS = {
    "warnings": (3, 3, 3, 2, 2, 1, 1),
    "attention": (12, 12, 10, 8, 4, 2, 1),
    "own_results": (8, 6, 5, 3, 1, 0, 0),
    "week_ahead": (8, 8, 5, 3, 1, 0, 0),
    "own_news": (6, 2, 1, 0, 0, 0, 0),
    "notes": (2, 1, 1, 0, 0, 0, 0),
    "screens": (4, 4, 2, 1, 1, 0, 0),
    "candidates": (3, 2, 2, 1, 1, 0, 0),
    "results": (3, 1, 0, 0, 0, 0, 0),
}
# The rounds from which small moves lose their names, and are only counted; and large ones theirs.
_CODES_ONLY, _SMALL_COUNTED, _LARGE_CODES_ONLY = 3, 5, 4
# Notes on the market's prices as a whole. Others can tell of evaluations, or of the user's set-up.
_SHARED_NOTES = ("old_data", "missing_bars", "repeated_prices")
# The only addresses that a message links to.
_REGULATOR = re.compile(r"https://(?:disclosure2\.edinet-fsa\.go\.jp|www\.sec\.gov)/[\w./?=&%-]+")


def render_digest(briefing: Briefing, words: Wording) -> str:
    """The owner's digest. The same briefing always gives the same text.

    Each watched stock's price change is on its own line, or else in the list of prices. So a stock
    whose line is cut for length still shows its move.
    """
    told = stories.stories(briefing, words)

    def block(key: str, items: Iterable[Item], heading: str | None = None) -> Block:
        title = words(f"section.{key}") if heading is None else heading
        return Block(title, list(items), _KEEPS[key])

    def of_stocks(key: str) -> Block:
        return block(key, (_story(each, words) for each in told if each.section == key))

    warnings = block("warnings", _warnings(briefing, words), "")
    own = [
        of_stocks("attention"),
        of_stocks("own_results"),
        block("week_ahead", _week(briefing, words), words("week_ahead.title")),
        of_stocks("own_news"),
    ]
    others = [
        block("notes", _notes(briefing, words), words("notes.tonight")),
        block("screens", _screens(briefing, words)),
        block("candidates", *_candidates(briefing, words)),
        block("results", _results(briefing, words), _results_heading(briefing, words)),
    ]
    is_quiet = not any(each.items for each in (*own, *others))
    quiet = words("health.quiet_own" if briefing.own.stocks else "health.quiet")
    day = words.joined(stories.day(briefing, words), quiet if is_quiet else "")
    run = overview.run_line(briefing, words, is_sound=briefing.is_sound)
    last = words.joined(run, words("report.not_advice"))

    def text(cut: int) -> str:
        said = {item.code for each in own for item in each.shown(cut)}
        rest = [each for code, each in briefing.own.stocks.items() if code not in said]
        heading = words(f"section.{'other_prices' if any(said) else briefing.own.title}")
        alarm = [for_chat(overview.health(briefing, words))] if not briefing.is_sound else []
        alarm += warnings.lines(cut, words)
        lines = [
            *((*alarm, "") if alarm else ()),
            for_chat(day),
            *(line for each in own for line in each.lines(cut, words)),
            *(("", heading, *map(for_chat, _prices(rest, cut, words))) if rest else ()),
            *(line for each in others for line in each.lines(cut, words)),
            *("", for_chat(last)),
        ]
        return "\n".join(lines).strip()

    return fitted([warnings, *own, *others], text)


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


def _warnings(briefing: Briefing, words: Wording) -> list[Item]:
    warnings = [as_text(each.text) for each in overview.notices(briefing, words) if each.is_warning]
    return [Item("⚠ ", [Sentence(shortened(each, _SENTENCE_LENGTH))]) for each in warnings]


def _story(story: Story, words: Wording) -> Item:
    """A fired tripwire of the user's own is never cut, nor a large move that its start lacks."""
    stock, move = story.stock, story.stock.day_return

    def sentence(text: Text, stays: bool = False) -> Sentence:
        address = (text.link and text.link.web_address) or ""
        link = address if _REGULATOR.fullmatch(address) else ""
        return Sentence(shortened(text.text, _SENTENCE_LENGTH), stays, link)

    def is_in_start(concern: Concern) -> bool:
        return concern.reason == "large_move" and concern.figures["day"] == stock.day

    said = [
        *(
            sentence(text, each.reason in ("thesis", "large_move"))
            for each, text in story.concerns
            if not is_in_start(each)
        ),
        *(Sentence(wording.closed(each, words)) for each, _ in story.concerns if is_in_start(each)),
        *map(sentence, story.results + story.other),
    ]
    change = "" if move is None else f" {words.numbers.change(move)}"
    start = f"• {_short(story.label, stock.name)}{change}: "
    # The list of prices can tell of a move alone.
    is_spare = not story.results and all(is_in_start(each) for each, _ in story.concerns)
    return Item(start, said, stock.code, any(each.stays for each in said), is_spare)


def _prices(stocks: Sequence[Followed], cut: int, words: Wording) -> Iterator[str]:
    """The rises and the falls, the largest first. Large moves are the last to be only counted."""

    def named(stock: Followed) -> str:
        move = stock.day_return
        has_name = cut < (_LARGE_CODES_ONLY if is_large(move) else _CODES_ONLY)
        name = shortened(stock.name, _SHORT_NAME) if has_name else ""
        change = words.numbers.change(move) if move is not None else ""
        return " ".join(filter(None, (stock.code, name, change)))

    def way(stock: Followed) -> str:
        move = stock.day_return
        return (
            "none"
            if move is None
            else "flat"
            if not round(move, 3)
            else "up"
            if move > 0
            else "down"
        )

    by_size = sorted(stocks, key=lambda stock: -abs(stock.day_return or 0))
    for key in ("up", "down", "flat", "none"):
        found = [stock for stock in by_size if way(stock) == key]
        shown = [x for x in found if cut < _SMALL_COUNTED or is_large(x.day_return)]
        shown = shown[:_MOST_LARGE] if cut == LAST_ROUND else shown
        shown = found if len(found) == len(shown) + 1 else shown
        rest = [stock.day_return for stock in found[len(shown) :]]
        counted = f"prices.{'counted' if key in ('up', 'down') else 'count'}"
        more = words(counted, count=len(rest), most=rest[0], least=rest[-1]) if rest else ""
        if found:
            yield words(f"prices.{key}", stocks=words.listed(*map(named, shown), more))


def _week(briefing: Briefing, words: Wording) -> Iterator[Item]:
    """A line for each day and kind of event."""
    coming = sorted(briefing.own.coming, key=lambda x: (x.due_on, x.event, x.is_estimate))
    for (day, event, is_estimate), group in groupby(
        coming, lambda each: (each.due_on, each.event, each.is_estimate)
    ):
        names = [f"{each.code} {shortened(each.name, _SHORT_NAME)}" for each in group]
        left = len(names) - _MOST_ON_A_DAY
        more = words("screen.digest.more", count=left) if left > 0 else ""
        what = words(f"coming.{event}{'_estimated' if is_estimate else ''}")
        stocks = words.listed(*names[:_MOST_ON_A_DAY], more)
        yield Item(f"• {words.numbers.near_day(day)} {what}: ", [Sentence(stocks)])


def _notes(briefing: Briefing, words: Wording) -> Iterator[Item]:
    for note in briefing.company_notes:
        if stock := briefing.ranking.by_code.get(note.code):
            yield _item(stock, [shortened(note.summary, _SENTENCE_LENGTH)], words)


def _screens(briefing: Briefing, words: Wording) -> Iterator[Item]:
    for name, said in digest_lines(briefing.screens, words):
        yield Item(f"• {shortened(name, _NAME_LENGTH)}: ", list(map(Sentence, said)))


def _candidates(briefing: Briefing, words: Wording) -> tuple[list[Item], str | None]:
    """With no ranked stock, the heading says why the quant ranking stands in."""

    def item(stock: Stock) -> Item:
        placed = words("stock.top", rank=stock.rank, total=stock.total) if stock.rank else ""
        why = stories.candidate(stock, briefing, words)
        return _item(stock, filter(None, (*why, sentences.cost(stock, words), placed)), words)

    items = list(map(item, briefing.candidates))
    if briefing.ranking.ranked:
        return items, None
    # A setback's cause is among the warnings already.
    why = words("unranked.notice") if briefing.setbacks else overview.why_unranked(briefing, words)
    return (items, why) if items else ([Item("", [Sentence(why)])], "")


def _results_heading(briefing: Briefing, words: Wording) -> str:
    return words("day.market_results", counts=overview.results_count(briefing.disclosures, words))


def _results(briefing: Briefing, words: Wording) -> list[Item]:
    stocks = (briefing.ranking.by_code[code] for code in briefing.notable_results)
    return [
        _item(stock, headline(briefing.disclosures[stock.code], words), words)
        for stock in stocks
        if not stock.is_watched
    ]


def _item(stock: Stock, said: Iterable[str], words: Wording) -> Item:
    return Item(_start(stock, words), list(map(Sentence, said)))


def _start(stock: Stock, words: Wording) -> str:
    return f"• {_short(sentences.label(stock, words), stock.name_in(words.language))}: "


def _short(label: str, name: str) -> str:
    """A label with its name cut, and not the mark that may follow it."""
    return label.replace(name, shortened(name, _NAME_LENGTH), 1)
