"""The web pages that an evaluation may cite, and their dates."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, tzinfo

from dateutil import parser

from meigara.evaluation.evidence.figures import quantities_in
from meigara.evaluation.evidence.quotes import LONGEST_QUOTE
from meigara.evaluation.messages import Hit, Reply
from meigara.evaluation.results import Source
from meigara.evaluation.roles.forms import ResearchForm, one_line

_WEB_ADDRESS = re.compile(r"https?://[^\s<>\"\x00-\x1f\x7f]{1,2000}", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=。)|(?<=[a-z%]\.) (?=[A-Z])|\n")
_LONGEST_DATE = 60
_LONGEST_TITLE = 200
_NOTES_KEPT = 12


@dataclass(frozen=True)
class WebPage:
    """A source, the passages quoted from it, and the researcher's notes on it."""

    source: Source
    excerpt: str = ""
    notes: tuple[str, ...] = ()

    @property
    def quotes(self) -> list[str]:
        """The page's own sentences that hold a figure of its notes, for the scorer to quote."""
        noted = [figure for note in self.notes for figure in quantities_in(note)]
        sentences = dict.fromkeys(map(str.strip, _SENTENCE_END.split(self.excerpt)))
        return [
            sentence
            for sentence in sentences
            if len(sentence) <= LONGEST_QUOTE
            and any(own.restates(other) for other in quantities_in(sentence) for own in noted)
        ][: 2 * len(self.notes)]


@dataclass(frozen=True)
class PagesFound:
    """The usable pages by `page_key`, and the keys of those dated after the run's day."""

    pages: dict[str, WebPage] = field(default_factory=dict)
    too_late: frozenset[str] = frozenset()


@dataclass(frozen=True)
class SourceDates:
    """The run's day, from which sources are judged."""

    day: date
    zone: tzinfo
    old_after_days: int

    def of_search(self, replies: Sequence[Reply]) -> PagesFound:
        """Every page that the searches returned."""
        found = ((hit, self._date_of(hit, reply)) for reply in replies for hit in reply.hits or ())
        return self._pages(found, is_confirmed=True)

    def of_hearsay(self, urls: Iterable[str]) -> PagesFound:
        """Pages that only the model says it saw."""
        return self._pages(((Hit(url), None) for url in urls), is_confirmed=False)

    def annotate(self, web: PagesFound, research: ResearchForm) -> PagesFound:
        """The pages that have notes. A note on a page that the search never returned is dropped.

        The search's date for a page is preferred, but either date can rule it out as too late.
        """
        dated = [
            (page_key(note.url), note, self._parsed(note.published_on)) for note in research.notes
        ]
        too_late = web.too_late | {key for key, _, day in dated if day and day > self.day}
        usable = [each for each in dated if each[0] in web.pages.keys() - too_late]
        pages: dict[str, WebPage] = {}
        for key, note, stated_on in usable[:_NOTES_KEPT]:
            page = pages.get(key, web.pages[key])
            source = self._dated(page.source, page.source.published_on or stated_on)
            pages[key] = WebPage(source, page.excerpt, (*page.notes, note.text))
        return PagesFound(pages, too_late)

    def _pages(self, found: Iterable[tuple[Hit, date | None]], *, is_confirmed: bool) -> PagesFound:
        pages: dict[str, WebPage] = {}
        too_late = set()
        for hit, published_on in found:
            key = page_key(hit.url)
            if published_on and published_on > self.day:
                too_late.add(key)
            elif _WEB_ADDRESS.fullmatch(hit.url):
                title = one_line(hit.title)[:_LONGEST_TITLE]
                source = Source(hit.url, title, None, "undated", is_confirmed)
                page = pages.get(key) or WebPage(self._dated(source, published_on))
                pages[key] = replace(page, excerpt=f"{page.excerpt}\n{hit.excerpt}".strip())
        return PagesFound(
            {key: pages[key] for key in pages if key not in too_late}, frozenset(too_late)
        )

    def _dated(self, source: Source, published_on: date | None) -> Source:
        if published_on is None:
            return source
        is_old = (self.day - published_on).days > self.old_after_days
        return replace(source, published_on=published_on, age="old" if is_old else "recent")

    def _date_of(self, hit: Hit, reply: Reply) -> date | None:
        if not hit.page_age.strip().lower().endswith(" ago"):
            return self._parsed(hit.page_age)
        import dateparser  # slow to load, and only a search needs it

        searched_at = reply.received_at.astimezone(self.zone).replace(tzinfo=None)
        relative = {"PARSERS": ["relative-time"], "RELATIVE_BASE": searched_at, "TIMEZONE": "UTC"}
        moment = dateparser.parse(hit.page_age[:_LONGEST_DATE], languages=["en"], settings=relative)
        return moment.date() if moment else None

    def _parsed(self, text: str) -> date | None:
        """A date as a page writes it. Part of one is None, unless it shows the page too late."""
        text = re.sub("[年月]", "-", text[:_LONGEST_DATE]).replace("日", " ").rstrip("-")
        fillers = (datetime.min, datetime.min.replace(year=2, month=3, day=2))  # noqa: DTZ901
        try:
            earliest, other = (parser.parse(text, default=x, ignoretz=True).date() for x in fillers)
        except (ValueError, OverflowError):
            return None
        return earliest if earliest == other or earliest > self.day else None


def page_key(url: str) -> str:
    """An address without the fragment or final slash, which a model may drop in copying."""
    return url.partition("#")[0].rstrip("/")
