"""Checking a model's claims against the input package and the pages that its search returned.

    verified      matches_input, matches_source
    contradicted  differs_from_input, differs_from_source
    unverified    no_figure, other_figure, notes_only, unconfirmed_source, unknown_reference

Code can check figures only. The words around them are the model's.
"""

from collections.abc import Iterable, Sequence

from meigara.evaluation.dossier import Dossier, is_ratio
from meigara.evaluation.evidence.figures import Figure, figures_in
from meigara.evaluation.evidence.web_pages import PagesFound, WebPage, page_key
from meigara.evaluation.results import Claim, ClaimStatus
from meigara.evaluation.roles.forms import InvalidReplyError

_Finding = tuple[ClaimStatus, str]


def check(
    claims: Iterable[tuple[str, str]], dossier: Dossier, reading: PagesFound
) -> tuple[Claim, ...]:
    """Judge each `(text, cites)`. A claim on a page dated after the run's day is dropped."""
    return tuple(
        _check(text, cites, dossier, reading)
        for text, cites in claims
        if page_key(cites) not in reading.too_late
    )


def require_verified(claims: Sequence[Claim]) -> None:
    """Refuse a reply in which code could verify nothing, since it may rest on nothing."""
    if any(claim.status == "verified" for claim in claims):
        return
    problem = (
        "evidence: no claim could be verified. Cite a field by its exact name, and state in the "
        "claim the figure that stands there."
    )
    if contradictions := objections(claims):
        raise InvalidReplyError(f"{contradictions} {problem}", "contradicted")
    raise InvalidReplyError(problem)


def objections(claims: Iterable[Claim]) -> str:
    """What a retry is told about the contradicted claims. Empty if there are none."""
    return " ".join(
        f'evidence: "{claim.text:.200}" does not match {claim.cites:.200}'
        + ("." if claim.actual is None else f", which is {claim.actual}.")
        for claim in claims
        if claim.status == "contradicted"
    )


def _check(text: str, cites: str, dossier: Dossier, reading: PagesFound) -> Claim:
    name, figures = cites.removeprefix("figures."), figures_in(text)
    if name in dossier.fields:
        return Claim(text, name, *_against_field(figures, name, dossier), dossier.fields[name])
    if page := reading.pages.get(page_key(cites)):
        return Claim(text, page.source.url, *_against_page(figures, page))
    return Claim(text, cites, "unverified", "unknown_reference")


def _against_field(figures: list[Figure], cited: str, dossier: Dossier) -> _Finding:
    """One figure must be the cited value. Any others must be of the same period or item."""
    fields = dossier.fields

    def could_be(figure: Figure, name: str) -> bool:
        kind = "ratio" if is_ratio(name) else "amount"
        return figure.kind == kind and figure.currency in (None, dossier.currency)

    def states(figure: Figure, name: str) -> bool:
        is_bare_amount = figure.kind == "plain" and not is_ratio(name)
        return (could_be(figure, name) or is_bare_amount) and figure.fits(fields[name])

    stated = [figure for figure in figures if figure.kind != "plain"]
    if not any(states(figure, cited) for figure in figures):
        alike = [figure for figure in figures if could_be(figure, cited)]
        if alike and not any(figure.in_doubt.fits(fields[cited]) for figure in alike):
            return "contradicted", "differs_from_input"
        return "unverified", "other_figure" if stated else "no_figure"
    nearby = [name for name in fields if set(name.split(".")) & set(cited.split("."))]
    if all(any(states(figure, name) for name in nearby) for figure in stated):
        return "verified", "matches_input"
    return "unverified", "other_figure"


def _against_page(figures: list[Figure], page: WebPage) -> _Finding:
    """Only the page's own words can verify a figure. The researcher's notes can just refute one."""
    stated = [figure for figure in figures if figure.kind != "plain"]
    quoted = figures_in(page.excerpt)
    seen = quoted + [figure for note in page.notes for figure in figures_in(note)]
    if not stated:
        return "unverified", "no_figure" if page.source.is_confirmed else "unconfirmed_source"
    if all(any(map(figure.agrees_with, quoted)) for figure in stated):
        return "verified", "matches_source"
    unmatched = [figure for figure in stated if not any(map(figure.agrees_with, seen))]
    differing = {
        figure.kind
        for figure in unmatched
        if not any(figure.in_doubt.agrees_with(other.in_doubt) for other in seen)
    }
    # An excerpt is a scrap of its page, but notes are all that the scorer had of it.
    if page.notes and differing & {figure.kind for figure in seen}:
        return "contradicted", "differs_from_source"
    if not page.source.is_confirmed:
        return "unverified", "unconfirmed_source"
    return "unverified", "other_figure" if unmatched else "notes_only"
