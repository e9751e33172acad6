"""A concern as one sentence with its figures. It informs, and never says to buy or sell."""

from datetime import date

from meigara.filings.news import FilingNews
from meigara.filings.page import news_line
from meigara.pages.attention.ranking import Concern
from meigara.portfolio.theses.page import fired_sentence
from meigara.portfolio.theses.tripwires import Tripwire
from meigara.render.page import Text
from meigara.render.wording import Wording
from meigara.rotation.results.wording import period, worded
from meigara.screening.checks import doubts


def sentence(concern: Concern, words: Wording) -> Text:
    """Without the stock's name. That of a filing leads to the original."""
    source = concern.source
    if isinstance(source, FilingNews):
        return filed(source, concern.stock.day, words)
    if isinstance(source, Tripwire):
        return fired_sentence(source, words)
    return Text(worded(source, words) if source else _from_figures(concern, words))


def filed(news: FilingNews, day: date, words: Wording) -> Text:
    """The news of a filing. One from before the day says when it was filed."""
    said, filed_on = news.sentence(words), news.filing.date
    is_late = filed_on < day
    return news_line(
        news, words("filings.news.late", sentence=said, day=filed_on) if is_late else said
    )


def closed(move: Concern, words: Wording) -> str:
    """The rest of a large move's sentence, for a line that already has its size."""
    if not (amount := move.stock.day_change):
        return _move(move, words, "attention.closed")
    after = words("attention.after_results") if move.figures["follows_results"] else ""
    return words("attention.made", amount=words.numbers.signed_money(amount), after=after)


def _from_figures(concern: Concern, words: Wording) -> str:
    stock, figures = concern.stock, dict(concern.figures)
    match concern.reason:
        case "data_doubt":
            return doubts.sentence(figures, words)
        case "delisting":
            return words(
                f"attention.{'delisting' if figures['day'] > stock.day else 'delisted'}", **figures
            )
        case "large_move":
            return _move(concern, words, f"attention.{'rose' if figures['change'] > 0 else 'fell'}")
        case "suspect_price":
            figures |= {"code": stock.code, "day": stock.day}
        case "loss":
            disclosure = figures["disclosure"]
            named = period(disclosure, words)
            figures["period"] = named if disclosure.quarter else words("quarter.unnamed", end=named)
    if "item" in figures:
        figures["item"] = words(f"item.{figures['item']}")
    return words(f"attention.{concern.reason}", **figures)


def _move(concern: Concern, words: Wording, key: str) -> str:
    stock, figures = concern.stock, concern.figures
    is_today, amount = figures["day"] == stock.day, stock.day_change
    return words(
        key,
        size=abs(figures["change"]),
        close=figures["close"],
        when="" if is_today else words("attention.on", day=figures["day"]),
        after=words("attention.after_results") if figures["follows_results"] else "",
        amount=words("attention.for_you", amount=words.numbers.signed_money(amount))
        if is_today and amount
        else "",
    )
