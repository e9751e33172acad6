"""Holding a note against what its writer was given, by the rules of an evaluation and three more.

1. A figure in a paragraph counts as seen only in a passage that the evidence cites. Somewhere in a
   whole filing, almost any percentage can be found.
2. A multiple of the price, such as "a PER of 15", must be one that was given.
3. No web address may stand in it. The writer has no web, so only a planted text could ask for one.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from meigara.evaluation.evidence.claims import Material, check, require_verified
from meigara.evaluation.evidence.figures import figures_in, normalised, quantities_in
from meigara.evaluation.evidence.sentences import check_sentences, uncited
from meigara.evaluation.notes.note import PARTS
from meigara.evaluation.notes.price import IMPLIED_GROWTH
from meigara.evaluation.results import Claim
from meigara.evaluation.roles.forms import InvalidReplyError, NoteForm

_ADDRESS = re.compile(r"https?://|\bwww\.", re.IGNORECASE | re.ASCII)
_LINK = r"(?: ratio| multiple)?\)?[ ,:はがもの]*(?:of |is |was |at )?(?:about |only |just |約)?$"
_KIND = r" ?(?:its )?(?:trailing |core |forecast |forward )*"
# The end of a multiple's field, and the words that name it before or after its figure.
_MULTIPLES = {
    "per": (rf"(?:\bper|\bp/e|株価収益率){_LINK}", rf"{_KIND}earnings"),
    "pbr": (rf"(?:\bpbr|\bp/b|株価純資産倍率){_LINK}", rf"{_KIND}book"),
    "ev_to_ebitda": (rf"ev/ebitda(?:倍率)?{_LINK}", r"(?!)"),
}


def checked(form: NoteForm, given: Material, *, is_asked: bool) -> tuple[Claim, ...]:
    """The evidence, then the other figures. Raises `InvalidReplyError` if the note cannot stand."""
    if is_asked and not form.answer:
        raise InvalidReplyError("answer: the question is not answered.")
    names = ("summary", *(["answer"] if is_asked else []), *PARTS)
    said = {name: [getattr(form, name)] for name in names}
    written = [*(text for (text,) in said.values()), *(each.claim for each in form.evidence)]
    if any(_ADDRESS.search(normalised(text)) for text in written):
        raise InvalidReplyError("A note gives no web address. Leave it out.")
    evidence = check(((each.claim, each.cites, each.quote) for each in form.evidence), given)
    cited = {x.cites: given.passages[x.cites] for x in evidence if x.cites in given.passages}
    claims = (
        *evidence,
        *check_sentences(said, evidence, replace(given, passages=cited)),
        *_check_multiples(said, evidence, given),
    )
    require_verified(claims)
    # What `implied_growth` supposes is shown with it, and needs no source of its own.
    is_shown = any(x.cites == "price.implied_growth" and x.status == "verified" for x in evidence)
    supposed = {figure.size for figure in quantities_in(IMPLIED_GROWTH)} if is_shown else set()
    return tuple(
        claim
        for claim in claims
        if claim.status == "verified"
        or not any(x.size in supposed for x in figures_in(claim.figure))
    )


def _check_multiples(
    parts: Mapping[str, Sequence[str]], evidence: Sequence[Claim], given: Material
) -> Iterator[Claim]:
    verified = {claim.cites for claim in evidence if claim.status == "verified"}
    remarked = [figure.size for text in given.remarks for figure in figures_in(text)]
    for part, (text,) in parts.items():
        plain = normalised(text).lower()
        for figure in quantities_in(text):
            before, after = plain[: figure.start], plain[figure.end :]
            meant = tuple(
                name
                for name, (leading, trailing) in _MULTIPLES.items()
                if re.search(leading, before, re.ASCII)
                or (figure.kind == "derived" and re.match(trailing, after))
            )
            # "Per 100 shares" is no multiple.
            is_word = before.endswith("per ") and figure.kind == "plain" and "PER " not in text
            if not meant or is_word or figure.kind not in ("plain", "derived"):
                continue
            fitting = {x for x, n in given.fields.items() if x.endswith(meant) and figure.fits(n)}
            if fitting & verified:
                continue
            claim = uncited(text, is_given=bool(fitting) or figure.size in remarked)
            yield replace(claim, part=part, figure=figure.written)
