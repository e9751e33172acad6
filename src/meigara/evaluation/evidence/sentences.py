"""Checking the figures in a model's own sentences: its summary, catalysts, risks and reasons.

Each amount and percentage is, in this order:

1. covered, if a verified claim states it, and of the same subject;
2. verified, if it is the value of one of the company's fields that the sentence names;
3. unverified, if it stands in a claim or a text that was given, or in a field with no usual name;
4. contradicted.

A match with just any field or text never verifies a figure: among hundreds, one will always fit.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from meigara.evaluation.evidence.claims import Material
from meigara.evaluation.evidence.fields import subject_of, subjects_in
from meigara.evaluation.evidence.figures import Figure, figures_in
from meigara.evaluation.results import Claim

_SENTENCE_END = re.compile(r"(?<=[。！？])|(?<=[a-z0-9%)][.!?]) (?=[A-Z])")


def check_sentences(
    parts: Mapping[str, Iterable[str]], evidence: Sequence[Claim], given: Material
) -> list[Claim]:
    """A claim for each figure that the `evidence` does not cover. `parts` are texts by field."""
    return [
        replace(claim, part=part, figure=figure.written)
        for part, texts in parts.items()
        for sentence in _sentences(texts)
        for figure in figures_in(sentence)
        if figure.kind in ("ratio", "amount")
        and (claim := _check(sentence, figure, evidence, given))
    ]


def uncited(sentence: str, *, is_given: bool) -> Claim:
    """A figure without a source. It is an invention unless the model was given it somewhere."""
    if is_given:
        return Claim(sentence, "", "unverified", "uncited_figure")
    return Claim(sentence, "", "contradicted", "unsupported_figure")


def _sentences(texts: Iterable[str]) -> Iterator[str]:
    return (each.strip() for text in texts for each in _SENTENCE_END.split(text))


def _check(
    sentence: str, figure: Figure, evidence: Sequence[Claim], given: Material
) -> Claim | None:
    named = subjects_in(sentence)

    def may_mean(name: str) -> bool:
        return not named or subject_of(name) in {None, *named}

    def is_stated_by(claim: Claim) -> bool:
        if claim.actual is not None and claim.status == "verified":
            return may_mean(claim.cites) and given.states(figure, claim.cites)
        return any(map(figure.restates, figures_in(claim.text)))

    stating = [claim for claim in evidence if is_stated_by(claim)]
    if any(claim.status == "verified" for claim in stating):
        return None
    fitting = [name for name in given.fields if given.states(figure.in_doubt, name)]
    for name in sorted(fitting, key=lambda each: each.startswith("trailing."))[::-1]:
        is_own = not name.startswith(("peers.", "segments."))
        if is_own and subject_of(name) in named and given.states(figure, name):
            return Claim(sentence, name, "verified", "matches_input", given.fields[name])
    pages = given.web.pages.values()
    texts = [*given.remarks, *given.passages.values()]
    texts += [text for page in pages for text in (page.excerpt, *page.notes)]
    is_seen = any(
        figure.in_doubt.agrees_with(other.in_doubt) for text in texts for other in figures_in(text)
    )
    return uncited(sentence, is_given=bool(stating) or is_seen or any(map(may_mean, fitting)))
