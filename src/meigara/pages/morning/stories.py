"""What the morning says of the user's day and of each of their stocks, for report and digest."""

from dataclasses import dataclass

from meigara.learning.tables import PARTS
from meigara.pages import sentences
from meigara.pages.attention import wording
from meigara.pages.attention.ranking import Concern, Followed, by_stock
from meigara.pages.company.cards import Card
from meigara.pages.morning.briefing import Briefing
from meigara.pages.ranking import Stock
from meigara.render.page import Text
from meigara.render.wording import Wording
from meigara.rotation.results.wording import gravest_first


@dataclass(frozen=True)
class Story:
    """A stock's news. `concerns` are ranked, and no sentence is in two of the lists."""

    stock: Followed
    label: str
    concerns: list[tuple[Concern, Text]]
    results: list[Text]
    other: list[Text]

    @property
    def section(self) -> str:
        """The one place where it is told, or nothing on a quiet day."""
        parts = {"attention": self.concerns, "own_results": self.results, "own_news": self.other}
        return next((key for key, said in parts.items() if said), "")


def stories(briefing: Briefing, words: Wording) -> list[Story]:
    """One for each stock: those that need attention as ranked, then the largest holding first."""
    concerns, delisted = by_stock(briefing.own.concerns), {x.code: x for x in briefing.delisted}
    followed = {code: told[0].stock for code, told in concerns.items()} | briefing.own.stocks

    def story(code: str, own: Followed) -> Story:
        stock = briefing.ranking.by_code.get(code) or delisted.get(code)
        told = [(each, wording.sentence(each, words)) for each in concerns.get(code, ())]
        said = {text.text for _, text in told}
        results = map(Text, gravest_first(own.disclosure, words) if own.disclosure else ())
        other = [wording.filed(news, own.day, words) for news in own.filings]
        if stock and stock.is_watched and not own.delisted_on:
            other += map(Text, filter(None, _of_scores(stock, briefing, words)))
            # Beside other news, a move of the score only repeats it.
            if code in briefing.notable_moves and not (told or own.disclosure):
                other.append(Text(_score_move(stock, words)))
        return Story(
            own,
            sentences.label(stock, words) if stock else f"{code} {own.name}",
            told,
            [each for each in results if each.text not in said],
            [each for each in other if each.text not in said],
        )

    return [story(code, own) for code, own in followed.items()]


def day(briefing: Briefing, words: Wording) -> str:
    """The user's day against the index. With no stocks of their own, the market's."""
    own, change, market = briefing.own, briefing.own.change, briefing.breadth
    if change.index_return is not None:
        beside = words("day.index", index=change.index, change=change.index_return)
    else:
        beside = "" if market.median is None else words("day.median", change=market.median)
    if change.change is not None:
        amount = words.numbers.signed_money(change.change)
        mine = words("day.held", change=change.day_return, amount=amount)
    else:
        mine = "" if own.mean_return is None else words("day.watched", change=own.mean_return)
    both = words.listed(mine, beside)
    return words.joined(
        words("health.counts", counts=both[:1].upper() + both[1:]) if both else "",
        words("day.value", value=change.value) if change.value else "",
        words("day.breadth", **market._asdict()) if beside and not mine else "",
    )


def candidate(stock: Stock, briefing: Briefing, words: Wording) -> list[str]:
    """Why it may be worth a look, and whose score put it here if not today's."""
    why = (reason.worded(words) for reason in briefing.reasons.get(stock.code, ()))
    return list(filter(None, (*why, sentences.origin(stock, words))))


def _of_scores(stock: Stock, briefing: Briefing, words: Wording) -> list[str]:
    """What Meigara's own view of it did. `explain` has the arithmetic."""
    card, choice = briefing.cards.get(stock.code), briefing.choices.get(stock.code)
    # A first evaluation by rules, or one that changes nothing, is no news.
    is_news = card and stock.is_newly_evaluated and (card.change or _is_first_review(card))
    return [
        sentences.ripple(briefing, stock.code, words),
        sentences.tier_change(stock, words) if stock.tier_before or stock.tier == 1 else "",
        sentences.absence(stock, words) if stock.passed_before and not stock.passes else "",
        words("stock.passes_again") if stock.passes and stock.passed_before is False else "",
        words("cited.failed", cause=sentences.cause(choice, words))
        if choice and choice.is_failure
        else "",
        sentences.evaluated(card, words) if card and is_news else "",
    ]


def _is_first_review(card: Card) -> bool:
    return card.previous is None and card.evaluation.track == "model"


def _score_move(stock: Stock, words: Wording) -> str:
    """In words, since a signed figure would be taken for the price's."""
    if stock.move is None or stock.total is None:
        return ""
    way = 1 if stock.move.total > 0 else -1
    part = max(PARTS, key=lambda name: way * getattr(stock.move, name))
    return words(
        "day.score",
        before=stock.total - stock.move.total,
        total=stock.total,
        why=words(f"day.{'better' if way > 0 else 'worse'}.{part}"),
    )
