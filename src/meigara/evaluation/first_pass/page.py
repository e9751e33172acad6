"""What a first pass says before it starts, and when it ends."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from meigara.evaluation.first_pass.limit import Limit
from meigara.evaluation.first_pass.waiting import Waiting
from meigara.evaluation.messages import SHORTFALLS, Setback
from meigara.render.page import Page
from meigara.render.wording import Wording

_SET_ASIDE = ("out", "failed", "without_figures", "on_the_day")


@dataclass(frozen=True)
class Quote:
    """One market's pass before it starts. `obstacle` says why no model could be asked.

    `reserved_each_usd` is the room that a stock needs before it is begun.
    """

    market: str
    day: date
    waiting: Waiting
    is_free: bool
    likely_usd: float = 0
    is_batched: bool = False
    days_behind: int = 0
    obstacle: str | None = None
    reserved_each_usd: float = 0

    @property
    def has_work(self) -> bool:
        return bool(self.waiting.codes or self.waiting.out)


@dataclass(frozen=True)
class Outcome:
    """How one market's pass ended. `stop` is what ended it with stocks still waiting."""

    market: str
    day: date
    evaluated: int
    spent_usd: float
    waiting: Waiting
    stop: Setback | None = None

    @property
    def has_failed(self) -> bool:
        """Meeting a limit is no failure."""
        return self.stop is not None and self.stop.cause not in SHORTFALLS


def quote_page(quotes: Sequence[Quote], limit: Limit, words: Wording) -> Page:
    """Who would be evaluated in each market, then the price and the limit."""
    said = [words.joined(*_of_market(quote, words)) for quote in quotes]
    return Page(words("first_pass.title"), words, [*said, *_of_money(quotes, limit, words)])


def outcome_page(outcome: Outcome, words: Wording) -> Page:
    """What was done and spent, who is left and why, and what happens next."""
    waiting, stop = outcome.waiting, outcome.stop
    title = words(
        "first_pass.done", market=outcome.market, day=outcome.day, count=outcome.evaluated
    )
    said = [words("first_pass.spent", usd=outcome.spent_usd) if outcome.spent_usd else ""]
    if waiting.codes:
        said.append(words("first_pass.left", count=len(waiting.codes)))
    if stop:
        own = f"first_pass.stop.{stop.cause}"
        said.append(words(own) if own in words else stop.message)
    elif waiting.codes and not waiting.out:
        said.append(words("first_pass.unanswered"))
    if waiting.codes and not (stop and stop.cause in SHORTFALLS):
        said.append(words("first_pass.go_on"))
    said += _set_aside(waiting, words)
    if outcome.evaluated:
        said.append(words("first_pass.next"))
    return Page(title, words, list(filter(None, said)))


def _of_market(quote: Quote, words: Wording) -> Iterator[str]:
    waiting = quote.waiting
    count, place = len(waiting.codes), {"market": quote.market, "day": quote.day}
    yield words(f"first_pass.{'count' if count else 'none'}", count=count, **place)
    for group in ("renewals", "current"):
        if number := getattr(waiting, group):
            yield words(f"first_pass.{group}", count=number)
    yield from _set_aside(waiting, words)
    if count and quote.days_behind > 1 and not quote.is_free:
        yield words("first_pass.behind", days=quote.days_behind)


def _of_money(quotes: Sequence[Quote], limit: Limit, words: Wording) -> Iterator[str]:
    count = sum(len(quote.waiting.codes) for quote in quotes)
    likely = sum(quote.likely_usd for quote in quotes)
    if count and quotes[0].is_free:
        yield words("preview.free")
    elif count and (likely or not any(quote.obstacle for quote in quotes)):
        how = "batched" if quotes[0].is_batched else "direct"
        yield words(f"first_pass.price.{how}", usd=likely, each=likely / count)
        by = "month" if limit.is_by_month else "rest" if limit.earlier_usd else "max_usd"
        yield words(f"first_pass.limit.{by}", usd=limit.usd, **vars(limit))
        # The last stock needs room for its reservation, the others only for their cost.
        spare = limit.usd - max(quote.reserved_each_usd for quote in quotes)
        if spare < 0:
            yield words("first_pass.no_room")
        elif likely > limit.usd:
            yield words("first_pass.short", count=1 + int(count * spare / likely))
    for obstacle in dict.fromkeys(filter(None, (quote.obstacle for quote in quotes))):
        yield words("first_pass.obstacle", why=obstacle)


def _set_aside(waiting: Waiting, words: Wording) -> list[str]:
    counts = {group: getattr(waiting, group) for group in _SET_ASIDE}
    return [words(f"first_pass.{group}", count=n) for group, n in counts.items() if n]
