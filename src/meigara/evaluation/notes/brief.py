"""All that the writer is told. Nothing here knows of holdings, theses or the watchlist."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from meigara.evaluation.dossier import Dossier, Figures
from meigara.evaluation.evidence.claims import Material
from meigara.evaluation.evidence.web_pages import PagesFound
from meigara.evaluation.messages import Role
from meigara.evaluation.notes.note import FilingsGiven
from meigara.evaluation.notes.price import IMPLIED_GROWTH
from meigara.evaluation.reader.notes import FilingNotes
from meigara.evaluation.reader.reading import FilingText
from meigara.evaluation.results import FilingRead
from meigara.evaluation.roles import tasks
from meigara.evaluation.roles.shortening import in_units
from meigara.filings.documents import Passage
from meigara.settings.report import Language

# Beside the reader's notes, of a going-concern warning and the risks that are new.
_MOST_PASSAGES_BESIDE_NOTES = 4


@dataclass(frozen=True)
class Brief:
    """One company on one day. Its `texts` are given `is_whole`, or else as the reader's notes."""

    dossier: Dossier
    price: Figures
    texts: Sequence[FilingText]
    is_whole: bool = False
    question: str = ""

    @property
    def is_empty(self) -> bool:
        """A price alone is nothing to write from."""
        return not (self.dossier.figures or self.texts)

    @property
    def filings_given(self) -> FilingsGiven:
        return "none" if not self.texts else "whole" if self.is_whole else "notes"

    @property
    def disclosures_key(self) -> str:
        """The same until the company discloses something new. `trailing` moves with the days."""
        reported = {name: x for name, x in self.dossier.figures.items() if name != "trailing"}
        return _hash(reported, [text.filing.filing_id for text in self.texts[:1]])

    def request_key(self, writer: Role) -> str:
        """The same for the same facts, question, prompt and model. A passage never changes."""
        passages = [each.reference for text in self.texts for each in text.passages]
        given = (self._company(), passages, self.filings_given, self.question.casefold())
        return _hash(*given, writer.system, writer.origin.model)

    def with_notes(self, notes: list[FilingNotes]) -> "Brief":
        return replace(self, dossier=replace(self.dossier, filings=notes))

    def task(self, language: Language) -> str:
        """The filings come first and the question last, as a model reads a long prompt best so."""
        outside = {
            "filings": [_as_sent(text) for text in self._verbatim()],
            "reader_notes": tasks.filing_notes(self.dossier),
        }
        outside = {name: found for name, found in outside.items() if found}
        company = in_units(self._company(), language)
        parts = {"outside_data": outside, "company": company, "question": self.question}
        return "\n".join(tasks.tagged(tag, content) for tag, content in parts.items() if content)

    def material(self) -> Material:
        """What the note's claims are held against."""
        given = Material.of(self.dossier, PagesFound())
        verbatim = {each.reference: each.text for x in self._verbatim() for each in x.passages}
        return replace(
            given,
            fields=given.fields | {f"price.{name}": x for name, x in self.price.items()},
            passages={**given.passages, **verbatim},
            remarks=[*given.remarks, IMPLIED_GROWTH, self.question],
        )

    def sources(self) -> tuple[FilingRead, ...]:
        """The filings behind the note, and how much of each was read."""
        if not self.is_whole:
            return tuple(each.filing for each in self.dossier.filings)
        filings = (text.filing for text in self.texts)
        return tuple(FilingRead(x.filing_id, x.kind, x.date, x.period_end, x.url) for x in filings)

    def _company(self) -> dict[str, Any]:
        meaning = {"price_remark": IMPLIED_GROWTH} if "implied_growth" in self.price else {}
        return tasks.package(self.dossier) | {"price": self.price} | meaning

    def _verbatim(self) -> Sequence[FilingText]:
        """The reader sees one filing at a time, so its notes cannot tell which risks are new."""
        if self.is_whole:
            return self.texts
        grave = [
            (text.filing, each)
            for text in self.texts
            for each in text.passages
            if each.passage in text.filing.new_risks
            or (each.section == "going_concern" and text.filing.going_concern)
        ]
        grave.sort(key=lambda pair: pair[1].section != "going_concern")
        kept = {each.reference for _, each in grave[:_MOST_PASSAGES_BESIDE_NOTES]}
        cut = (replace(text, passages=list(_among(text.passages, kept))) for text in self.texts)
        return [text for text in cut if text.passages]


def _among(passages: Iterable[Passage], names: set[str]) -> Iterable[Passage]:
    return (each for each in passages if each.reference in names)


def _as_sent(text: FilingText) -> dict[str, Any]:
    filing, sections = text.filing, dict[str, list[dict[str, Any]]]()
    for each in text.passages:
        mark = {"is_new_risk": True} if each.passage in filing.new_risks else {}
        sent = {"id": each.reference, **mark, "text": each.text}
        sections.setdefault(each.section, []).append(sent)
    about = {"kind": filing.kind, "filed_on": filing.date, "period_end": filing.period_end}
    return about | {"sections": sections}


def _hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()
