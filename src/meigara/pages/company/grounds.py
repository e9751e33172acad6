"""What an evaluation rests on: each claim with its quote or field, and every source read."""

from meigara.evaluation.evidence import fields
from meigara.evaluation.results import Claim, FilingRead, Grounds, Source
from meigara.render.page import Block, Bullets, Line, Link, Section, Text, Tone
from meigara.render.wording import Wording

_TONES: dict[str, Tone] = {"verified": "good", "unverified": "warning", "contradicted": "bad"}


def claim_lines(grounds: Grounds, words: Wording) -> list[Line]:
    """Each claim's status and words, what it was held against, and where that stands."""
    pages = {page.url: page for page in grounds.sources}
    filings = {filing.filing_id: filing for filing in grounds.filings}

    def line(claim: Claim) -> Line:
        doubt = "" if claim.status == "verified" else words.label("doubt", claim.reason)
        if doubt and claim.figure:
            doubt = words("cited.figure", figure=claim.figure, doubt=doubt)
        said = [
            Text(words(f"claim.{claim.status}"), _TONES[claim.status]),
            Text(claim.text, aside=doubt, is_outside=True),
        ]
        if against := held_against(claim, words):
            said.append(Text(against, "muted", is_outside=True))
        if page := pages.get(claim.cites):
            said.append(_page(page, words))
        elif filing := filings.get(claim.cites.rpartition("#")[0]):
            said.append(_filing(filing, words, claim.cites))
        return tuple(said)

    return list(map(line, grounds.evidence))


def held_against(claim: Claim, words: Wording) -> str:
    """The field's name and true value, or the source's own words. Empty with neither."""
    if claim.actual is not None:
        return f"[{fields.described(claim.cites, claim.actual, words)}]"
    return words("cited.quote", quote=claim.quote) if claim.quote else ""


def unchecked_figures(grounds: Grounds, words: Wording) -> Text | None:
    """To stand under a summary, which is read with the evidence folded away."""
    doubted = (each for each in grounds.evidence if each.status != "verified")
    figures = words.listed(*(each.figure for each in doubted if each.part == "summary"))
    return Text(words("cited.unchecked", figures=figures), "muted") if figures else None


def sources(grounds: Grounds, market: str, words: Wording) -> list[Block]:
    """Everything that the model was given, whether it cites it or not."""
    # Of an imported evaluation's reading nothing is known.
    if not (grounds.justifications or grounds.evidence):
        return []

    def remark(filing: FilingRead) -> str:
        key = "cited.partly_read" if filing.share_read else "cited.unread"
        return words(key, share=min(filing.share_read, 0.99)) if filing.share_read < 1 else ""

    read: list[Line] = [
        Text(words("cited.statements"), "muted"),
        *(_filing(filing, words, remark(filing)) for filing in grounds.filings),
        *(_page(page, words) for page in grounds.sources),
    ]
    credit = Text(words("filings.credit"), "muted") if grounds.filings and market == "jp" else None
    return [Section("", words("cited.sources"), [Bullets(read), credit])]


def _page(page: Source, words: Wording) -> Text:
    age = words(f"source.{page.age}", day=page.published_on)
    link = Link.url(page.url)
    return Text(page.title or page.url, "muted", aside=age, link=link, is_outside=True)


def _filing(filing: FilingRead, words: Wording, aside: str) -> Text:
    key = "filings.source_of_period" if filing.period_end else "filings.source"
    kind = words.label("filings.kind", filing.kind)
    name = words(key, kind=kind, end=filing.period_end, day=filing.date)
    return Text(name, "muted", aside=aside, link=Link.url(filing.url) if filing.url else None)
