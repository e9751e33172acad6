"""A model's note on a company: by itself, on the company's page, and in the report."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import date

from meigara.evaluation.notes.note import PARTS, CompanyNote
from meigara.evaluation.results import Grounds
from meigara.pages.company import grounds
from meigara.pages.ranking import Ranking
from meigara.pages.ranking_page import stock_name
from meigara.render.page import Block, Bullets, Card, Details, Grid, Page, Section, Text
from meigara.render.wording import Wording


def note_page(note: CompanyNote, stock: str, words: Wording, spent_usd: float = 0) -> Page:
    """The note alone. Its JSON is its row of the `notes` view, and what this call has spent."""
    row = {name: x for name, x in asdict(note).items() if not name.endswith("_key")}
    blocks = [*_lead(note, words), *_rest(note, words)]
    title = words("notes.title", stock=stock)
    return Page(title, words, blocks, data=lambda: row | {"spent_usd": spent_usd})


def latest_section(note: CompanyNote | None, disclosed_on: date | None, words: Wording) -> Block:
    """For the company's page, with a warning if its last disclosure came after the note."""
    if note is None:
        return None
    is_outdated = disclosed_on and disclosed_on > note.date
    said = words("notes.outdated", day=disclosed_on, code=note.code) if is_outdated else ""
    blocks = [Text(said, "strong"), *_lead(note, words), *_rest(note, words)]
    return Section("note", words("notes.latest", day=note.date), blocks)


def night_section(notes: Sequence[CompanyNote], ranking: Ranking, words: Wording) -> Section:
    """For the report. It tells what is watched, so it is for the owner alone."""
    cards = [
        Card(
            stock_name(ranking, ranking.by_code[note.code], words),
            [*_lead(note, words), Details(words("notes.rest"), _rest(note, words))],
        )
        for note in notes
        if note.code in ranking.by_code
    ]
    return Section("notes", words("notes.tonight"), [Grid(cards)], words("notes.tonight_nav"))


def _lead(note: CompanyNote, words: Wording) -> list[Block]:
    asked = [Text(note.question, "strong", is_outside=True), *_paragraph(note, "answer", words)]
    return [*_paragraph(note, "summary", words), Section("", words("notes.question"), asked)]


def _rest(note: CompanyNote, words: Wording) -> list[Block]:
    behind = Grounds(evidence=note.evidence, filings=note.filings)
    verified = sum(claim.status == "verified" for claim in note.evidence)
    counted = words("card.evidence_count", verified=verified, count=len(note.evidence))
    by = words("notes.by", model=note.model, day=note.date, usd=note.cost_usd)
    evidence = Section("", words("notes.evidence"), [Bullets(grounds.claim_lines(behind, words))])
    return [
        *(Section("", words(f"notes.{x}"), _paragraph(note, x, words)) for x in PARTS),
        Details(counted, [evidence, *grounds.sources(behind, note.market, words)]),
        Text(
            words.joined(by, words(f"notes.given.{note.filings_given}"), words("notes.limits")),
            "muted",
        ),
    ]


def _paragraph(note: CompanyNote, part: str, words: Wording) -> list[Block]:
    """With the figures in it that could not be verified, as the evidence may be folded away."""
    doubted = (x.figure for x in note.evidence if x.part == part and x.status != "verified")
    figures = words.listed(*dict.fromkeys(doubted))
    warning = Text(words("cited.unchecked", figures=figures), "muted") if figures else None
    return [Text(getattr(note, part), is_outside=True), warning]
