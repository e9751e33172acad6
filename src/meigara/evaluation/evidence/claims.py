"""Checking a model's claims against the fields, passages and web pages that it was given.

    verified      matches_input, matches_quote
    contradicted  differs_from_input, other_item, quote_not_found, differs_from_quote,
                  differs_from_source, unsupported_figure
    unverified    no_figure, other_figure, no_quote, short_quote, wide_quote, quote_unseen,
                  notes_only, unconfirmed_source, unknown_reference, uncited_figure

Code can check figures and quotes only. The words around them are the model's.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from meigara.evaluation.dossier import Dossier, Figures
from meigara.evaluation.evidence.fields import column_of, subject_of, subjects_in
from meigara.evaluation.evidence.figures import Figure, figures_in, quantities_in
from meigara.evaluation.evidence.quotes import Quoted, check_quote
from meigara.evaluation.evidence.web_pages import PagesFound, WebPage, page_key
from meigara.evaluation.reader.notes import quoted_passages
from meigara.evaluation.results import Claim, ClaimStatus
from meigara.evaluation.roles.forms import InvalidReplyError

_MOST_OBJECTIONS = 8
_OBJECTIONS = {
    "quote_not_found": "has a quote that does not stand in {cites}. Copy the words exactly.",
    "differs_from_quote": "has a figure that is not in its quote from {cites}.",
    "other_item": "is about another item than {cites}.",
    "unsupported_figure": (
        "has a figure, {figure}, that you were not given for that. Give it as evidence, with its "
        "source, or leave it out."
    ),
}


@dataclass(frozen=True)
class Material:
    """All that a model was given and may cite. `passages` are texts, by `filing_id#passage`.

    `remarks` are other sentences that it was given, which prove nothing but are no invention.
    """

    currency: str
    fields: Figures
    passages: Mapping[str, str] = field(default_factory=dict)
    web: PagesFound = field(default_factory=PagesFound)
    remarks: Sequence[str] = ()

    @classmethod
    def of(cls, dossier: Dossier, web: PagesFound) -> Self:
        """What the scorer has."""
        remarks = [*dossier.latest_news, *dossier.data_doubts, *dossier.recent_events]
        if last := dossier.previous_evaluation:
            remarks += [last["summary"] or "", *last["risks"]]
        return cls(dossier.currency, dossier.fields, quoted_passages(dossier.filings), web, remarks)

    def could_be(self, figure: Figure, name: str) -> bool:
        """Whether a figure is of the field's kind and currency."""
        column = column_of(name)
        kind = {"fraction": "ratio", "multiple": "derived"}.get(column.unit if column else "")
        return figure.kind == (kind or "amount") and figure.currency in (None, self.currency)

    def states(self, figure: Figure, name: str) -> bool:
        """Whether a figure is a way to write the field's value."""
        column = column_of(name)
        is_bare_amount = figure.kind == "plain" and not (column and column.unit == "fraction")
        return (self.could_be(figure, name) or is_bare_amount) and figure.fits(self.fields[name])


def check(claims: Iterable[tuple[str, str, str]], given: Material) -> tuple[Claim, ...]:
    """Judge each `(text, cites, quote)`. A claim on a page dated after the run's day is dropped."""
    return tuple(
        _check(text, cites, quote, given)
        for text, cites, quote in claims
        if page_key(cites) not in given.web.too_late
    )


def require_verified(claims: Sequence[Claim]) -> None:
    """Refuse a reply with a contradicted claim, or one in which code could verify nothing."""
    has_verified = any(claim.status == "verified" and not claim.part for claim in claims)
    problem = (
        "evidence: no claim could be verified. Cite a field by its exact name, and state in the "
        "claim the figure that stands there."
    )
    if contradictions := objections(claims):
        told = contradictions if has_verified else f"{contradictions} {problem}"
        raise InvalidReplyError(told, "contradicted")
    if not has_verified:
        raise InvalidReplyError(problem)


def objections(claims: Iterable[Claim]) -> str:
    """What a retry is told about the contradicted claims. Empty if there are none."""

    def objection(claim: Claim) -> str:
        value = "." if claim.actual is None else f", which is {claim.actual}."
        why = _OBJECTIONS.get(claim.reason, "does not match {cites}" + value)
        said = why.format(cites=claim.cites[:200], figure=claim.figure)
        return f'{claim.part or "evidence"}: "{claim.text:.200}" {said}'

    contradicted = [claim for claim in claims if claim.status == "contradicted"]
    return " ".join(map(objection, contradicted[:_MOST_OBJECTIONS]))


def _check(text: str, cites: str, quote: str, given: Material) -> Claim:
    name = cites.removeprefix("figures.")
    if name in given.fields:
        return Claim(text, name, *_against_field(text, name, given), given.fields[name])
    if cites in given.passages:
        found = check_quote(text, quote, given.passages[cites])
    elif page := given.web.pages.get(page_key(cites)):
        cites, found = page.source.url, _against_page(text, quote, page)
    elif quote and "#" in cites and "://" not in cites:
        found = Quoted("contradicted", "quote_not_found")
    else:
        found = Quoted("unverified", "unknown_reference")
    return Claim(text, cites, found.status, found.reason, quote=found.quote)


def _against_field(text: str, cited: str, given: Material) -> tuple[ClaimStatus, str]:
    """One figure must be the cited value. Any others must be of the same period or item."""
    fields, figures = given.fields, quantities_in(text)
    stated = [figure for figure in figures if figure.kind != "plain"]
    if not (matching := [figure for figure in figures if given.states(figure, cited)]):
        alike = [figure for figure in figures if given.could_be(figure, cited)]
        if alike and not any(figure.in_doubt.fits(fields[cited]) for figure in alike):
            return "contradicted", "differs_from_input"
        return "unverified", "other_figure" if stated else "no_figure"
    named, (section, _, item) = subjects_in(text), cited.rpartition(".")
    if subject_of(cited) not in {None, *named}:
        meant = (name for name in fields if subject_of(name) in named)
        if any(given.could_be(matching[0], name) for name in meant):
            return "contradicted", "other_item"
    nearby = [name for name in fields if name.startswith(section) or name.endswith(f".{item}")]
    if all(any(given.states(figure, name) for name in nearby) for figure in stated):
        return "verified", "matches_input"
    return "unverified", "other_figure"


def _against_page(text: str, quote: str, page: WebPage) -> Quoted:
    """Only the page's own words can verify a claim. The researcher's notes can just refute one."""
    found = check_quote(text, quote, page.excerpt)
    if found.status == "verified":
        return found
    stated = [figure for figure in figures_in(text) if figure.kind != "plain"]
    noted = [figure for note in page.notes for figure in figures_in(note)]
    seen = [*figures_in(page.excerpt), *noted]
    differing = {
        figure.kind
        for figure in stated
        if not any(figure.in_doubt.agrees_with(other.in_doubt) for other in seen)
    }
    # An excerpt is a scrap of its page, but with the notes it is all that the scorer had of it.
    if page.notes and differing & {figure.kind for figure in seen}:
        return Quoted("contradicted", "differs_from_source", found.quote)
    if not page.source.is_confirmed:
        return Quoted("unverified", "unconfirmed_source")
    if stated and all(any(map(figure.agrees_with, noted)) for figure in stated):
        return Quoted("unverified", "notes_only", found.quote)
    return Quoted("unverified", "quote_unseen") if found.reason == "quote_not_found" else found
