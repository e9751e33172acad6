"""One stock's way through the roles: reading, research, scoring, then extraction.

Only the scoring is needed. Without reading or research the scorer works from the statements, and
the evaluation says so; without extraction it simply has no relations.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from meigara.evaluation.dossier import Dossier
from meigara.evaluation.evidence.claims import Material, check, require_verified
from meigara.evaluation.evidence.sentences import check_sentences
from meigara.evaluation.evidence.web_pages import PagesFound, SourceDates, page_key
from meigara.evaluation.messages import FATAL, Hit, Origin, Remark, Reply, Request, Setback
from meigara.evaluation.reader.reading import Reading
from meigara.evaluation.results import (
    Assessment,
    Claim,
    Competitor,
    Extraction,
    Grounds,
    ResearchStatus,
    Theme,
    Tripwire,
)
from meigara.evaluation.roles import forms, tasks
from meigara.evaluation.roles.conversation import Conversation
from meigara.evaluation.roles.role_set import RoleSet
from meigara.evaluation.rubric import CATEGORIES, DEDUCTION, Rubric

# Stands in for notes that are yet to be written, when a later request is priced.
_NOTES_TO_COME = " " * 6_000
_MOST_TRIPWIRES = 3


@dataclass(frozen=True)
class Scoring:
    """The scorer's result. The one agent gives its relations along with it."""

    assessment: Assessment
    extraction: Extraction | None = None


class Review:
    """The state of one stock. Whoever drives it sends `conversation.request()` and calls `take`.

    `pages` take the place of a search, for a company that is invented. The notes on `filings`
    join the dossier as they are taken.
    """

    def __init__(
        self,
        dossier: Dossier,
        role_set: RoleSet,
        pages: Sequence[Hit] = (),
        filings: Reading | None = None,
    ) -> None:
        self.dossier, self.role_set, self._pages = dossier, role_set, tuple(pages)
        self._filings = filings or Reading(dossier, role_set)
        if filings:
            self.dossier = replace(dossier, filings=filings.notes_for_scorer())
        settings, zone = role_set.settings, role_set.market.calendar.exchange.zone
        self._dates = SourceDates(dossier.date, zone, settings.search.old_after_days)
        self._is_halted = self._has_tried_research = self._is_only_reading = False
        self.research: Conversation[PagesFound] | None = None
        if role_set.researcher:
            task, searches = tasks.research(dossier) + tasks.pages(pages), role_set.searches
            self.research = Conversation(
                role_set.researcher, dossier.code, task, self._read_notes, settings, searches
            )
            self.research.is_open = searches > 0 or bool(pages)

    @property
    def conversation(self) -> Conversation[Any] | None:
        """The role whose turn it is, or None when the review is over."""
        if self._is_halted:
            return None
        if self.is_researching:
            return self._filings.conversation or self.research
        if self.scoring.is_open:
            return self.scoring
        return self._extracting if self._extracting and self._extracting.is_open else None

    @property
    def is_researching(self) -> bool:
        """Whether filings or the web are still being read."""
        return bool(self._filings.conversation or (self.research and self.research.is_open))

    @property
    def is_decided(self) -> bool:
        """Whether the scoring has ended, with an answer or a setback."""
        return not self.is_researching and not self.scoring.is_open

    @property
    def web(self) -> PagesFound:
        """The researcher's pages and notes."""
        return (
            self.research.answer.result if self.research and self.research.answer else PagesFound()
        )

    @cached_property
    def scoring(self) -> Conversation[Scoring]:
        """The scorer's conversation. Its task is fixed on first use, so research must be over."""
        role_set, searches = self.role_set, 0
        task = tasks.scoring(self.dossier, self.web, role_set.language)
        if not role_set.researcher:
            task, searches = task + tasks.pages(self._pages), role_set.searches
        code, settings = self.dossier.code, role_set.settings
        return Conversation(role_set.scorer, code, task, self._read_scores, settings, searches)

    @property
    def extraction(self) -> Extraction | None:
        """The themes and competitors, once they are known."""
        if not self.is_decided or not self.scoring.answer:
            return None
        if self._extracting and self._extracting.answer:
            return self._extracting.answer.result
        return self.scoring.answer.result.extraction

    @property
    def refusals(self) -> int:
        """How many replies were refused, in all the roles of a review that is over."""
        return sum(
            each.refusals for each in (self.research, self.scoring, self._extracting) if each
        )

    def requests_to_come(self) -> list[Request]:
        """The requests that are left if all goes well, as nearly as they can be known now."""
        conversation, role_set = self.conversation, self.role_set
        requests = self._filings.requests_to_come()
        if self._is_only_reading:
            return requests
        notes = _NOTES_TO_COME + " " * self._filings.bytes_to_come
        if self.is_researching:
            requests += [self.research.request()] if self.research and self.research.is_open else []
            task = tasks.scoring(self.dossier, PagesFound(), role_set.language) + notes
            searches = 0 if role_set.researcher else role_set.searches
            requests.append(Request(role_set.scorer, task, searches))
        elif conversation:
            requests.append(conversation.request())
        if role_set.extractor and not self.is_decided:
            requests.append(Request(role_set.extractor, _NOTES_TO_COME))
        return requests

    def take(self, origin: Origin, reply: Reply) -> Remark:
        """Give a reply to the role that asked for it."""
        conversation: Conversation[Any] | Reading | None
        if origin.role == "reader":
            conversation = self._filings
        elif origin.role == "researcher":
            conversation, self._has_tried_research = self.research, True
        else:
            self.end_research()
            conversation = self._extracting if origin.role == "extractor" else self.scoring
        assert conversation, f"this review has no {origin.role}"
        remark = conversation.take(origin, reply)
        if origin.role == "reader":
            self.dossier = replace(self.dossier, filings=self._filings.notes_for_scorer())
        if reply.fault and reply.fault.kind in FATAL:
            self.halt(Setback(reply.fault.kind, reply.fault.message))
        return remark

    def resume(self, stored: Iterable[tuple[Origin, Reply]]) -> None:
        """Take replies that an earlier run paid for, unless they are from the other mode.

        The reader's are not among them: what it has read is stored, and is not asked for.
        """
        for origin, reply in stored:
            if self._awaits(origin.role):
                self.take(origin, reply)

    def end_research(self) -> None:
        """Go on with the notes that there are."""
        self._filings.end()
        if self.research:
            self.research.is_open = False

    def only_read(self) -> None:
        """Leave only the filings to be read."""
        self._is_only_reading, self.scoring.is_open = True, False
        if self.research:
            self.research.is_open = False

    def end_scoring(self) -> None:
        """Leave only the extraction to be done, for a stock whose evaluation is stored."""
        self.end_research()
        self.scoring.is_open = False

    def halt(self, setback: Setback) -> None:
        """Send nothing more for this stock. A scoring that has ended stands."""
        self.end_research()
        self._is_halted = True
        if self.scoring.is_open:
            self.scoring.close(setback)

    def _awaits(self, role: str) -> bool:
        if role == "researcher":
            return self.research is not None
        if role != self.role_set.scorer.origin.role:
            return role == "extractor" and self.is_decided and self._extracting is not None
        return not self.is_decided

    @cached_property
    def _extracting(self) -> Conversation[Extraction] | None:
        if not self.role_set.extractor or not self.scoring.answer:
            return None
        summary = self.scoring.answer.result.assessment.summary
        task = tasks.extraction(self.dossier, summary, self.web)
        role, settings = self.role_set.extractor, self.role_set.settings
        return Conversation(role, self.dossier.code, task, self._read_relations, settings)

    def _read_notes(self, text: str, replies: Sequence[Reply]) -> PagesFound:
        if not self._pages and all(reply.hits == () for reply in replies):
            if not any(reply.usage and reply.usage.searches for reply in replies):
                raise forms.InvalidReplyError("No search was made. Search before you answer.")
            return PagesFound()
        form = forms.read(forms.ResearchForm, text, self.dossier.code)
        found = self._found(replies, (note.url for note in form.notes))
        return self._dates.annotate(found, form)

    def _read_scores(self, text: str, replies: Sequence[Reply]) -> Scoring:
        rubric = self.role_set.rubric
        if self.research:
            form = forms.read(forms.under(forms.ScoreForm, rubric), text, self.dossier.code)
            return Scoring(self._assess(form, self.web, self._has_tried_research))
        whole = forms.read(forms.under(forms.AnalystForm, rubric), text, self.dossier.code)
        web = self._found(replies, (each.cites for each in whole.evidence))
        assessment = self._assess(whole, web, self.role_set.searches > 0)
        return Scoring(assessment, _relations(whole, web))

    def _read_relations(self, text: str, _: Sequence[Reply]) -> Extraction:
        form = forms.read(forms.RelationsForm, text, self.dossier.code)
        return _relations(form, self.web)

    def _found(self, replies: Sequence[Reply], named: Iterable[str]) -> PagesFound:
        if any(reply.hits is None for reply in replies):
            return self._dates.of_hearsay(named)
        return self._dates.of_search([*replies, Reply(None, hits=self._pages)])

    def _assess(self, form: forms.ScoreForm, web: PagesFound, has_searched: bool) -> Assessment:
        claims = _checked(form, Material.of(self.dossier, web), self.role_set.rubric)
        require_verified(claims)
        tripwires = (Tripwire(each.text, each.formula) for each in form.tripwires)
        research: ResearchStatus = "failed" if has_searched else "not_searched"
        return Assessment(
            scores={name: getattr(form, name) for name in (*CATEGORIES, DEDUCTION)},
            confidence=form.confidence,
            summary=form.summary,
            catalysts=form.catalysts,
            risks=form.risks,
            grounds=Grounds(
                justifications=form.justifications.model_dump(),
                evidence=claims,
                sources=tuple(page.source for page in web.pages.values()),
                research="searched" if web.pages else research,
                filings=tuple(each.filing for each in self.dossier.filings),
                tripwires=tuple(tripwires)[:_MOST_TRIPWIRES],
                profit_up_probability=form.profit_up_probability,
            ),
        )


def _checked(form: forms.ScoreForm, given: Material, rubric: Rubric) -> tuple[Claim, ...]:
    """The evidence, then the figures of the other sentences that it does not cover."""
    evidence = check(((each.claim, each.cites, each.quote) for each in form.evidence), given)
    said = {"summary": [form.summary], "catalysts": form.catalysts, "risks": form.risks}
    # A reason may name the rubric's own thresholds.
    levels = replace(given, remarks=[*given.remarks, rubric.as_text().replace(" to ", "% to ")])
    reasons = {"justifications": form.justifications.model_dump().values()}
    return (
        *evidence,
        *check_sentences(said, evidence, given),
        *(each for each in check_sentences(reasons, evidence, levels) if each.status != "verified"),
    )


def _relations(form: forms.RelationsForm, web: PagesFound) -> Extraction:
    """A source that the search never returned is put down to the model. A late one is dropped."""

    def source(named: str) -> str:
        page = web.pages.get(page_key(named))
        return page.source.url if page else "model"

    return Extraction(
        tuple(
            Theme(theme.name, theme.confidence, source(theme.source))
            for theme in form.themes
            if page_key(theme.source) not in web.too_late
        ),
        tuple(
            Competitor(rival.name, rival.code or None, rival.confidence, source(rival.source))
            for rival in form.competitors
            if page_key(rival.source) not in web.too_late
        ),
    )
