"""The filings that an owner of the stock would want to hear of."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, get_args

from meigara.filings.as_of import FilingsAsOf
from meigara.filings.documents import Filing
from meigara.filings.reading.topics import ROUTINE
from meigara.render.wording import Wording

# The gravest first.
NewsKind = Literal[
    "going_concern",
    "current_report",
    "new_risks",
    "large_holding",
    "buyback",
    "annual_report",
    "amended_report",
]
_LARGE = 0.05


@dataclass(frozen=True)
class FilingNews:
    """One item of news. The filing has its `code`, `date`, `url` and figures."""

    kind: NewsKind
    filing: Filing

    def sentence(self, words: Wording) -> str:
        """Plain text, without the company's name. A holder's name in it is outside text."""
        filing = self.filing
        match self.kind:
            case "going_concern":
                return words(f"filings.going_concern.{filing.going_concern}")
            case "current_report":
                material = (topic for topic in filing.topics if topic not in ROUTINE)
                topics = words.listed(*(words.label("filings.topic", each) for each in material))
                return words("filings.news.current_report", topics=topics)
            case "large_holding":
                return holding_sentence(filing, words)
            case _:
                period = filing.period_end
                return words(f"filings.news.{self.kind}", count=len(filing.new_risks), end=period)


def filing_news(filings: FilingsAsOf, codes: Collection[str], since: date) -> list[FilingNews]:
    """Some stocks' news, filed after `since` and up to the reader's day. It reads no text.

    Give the trading day before as `since`, so that nothing filed on a holiday is missed.
    """
    found = [
        FilingNews(kind, filing)
        for filing in filings.filings(codes, since + timedelta(days=1))
        if not filing.withdrawn_on
        for kind in news_kinds(filing)
    ]
    return gravest_first(found)


def gravest_first(found: Iterable[FilingNews]) -> list[FilingNews]:
    """The news by kind, then by code."""
    return sorted(found, key=lambda news: (get_args(NewsKind).index(news.kind), news.filing.code))


def holding_sentence(filing: Filing, words: Wording) -> str:
    """Who holds how much, and how much before."""
    holding = filing.holding
    holder = (holding and holding.holder) or words("filings.holding.someone")
    if not holding or holding.ratio is None:
        return words("filings.holding.unknown", holder=holder)
    now, before = holding.ratio, holding.previous_ratio
    way = "first" if not before else "left" if now < _LARGE <= before else "changed"
    return words(f"filings.holding.{way}", holder=holder, now=now, before=before)


def news_kinds(filing: Filing) -> Iterator[NewsKind]:
    """What there is to tell of a filing. Most have nothing."""
    # An amendment repeats an old report's warning, which may be years out of date.
    if filing.is_amendment:
        if filing.kind == "annual" and "mdna" in filing.sections:
            yield "amended_report"
        return
    if filing.going_concern:
        yield "going_concern"
    if filing.new_risks:
        yield "new_risks"
    if filing.kind == "annual":
        yield "annual_report"
    elif filing.kind == "current" and not ROUTINE.issuperset(filing.topics):
        yield "current_report"
    elif filing.kind == "large_holding" or filing.kind == "buyback":
        yield filing.kind
