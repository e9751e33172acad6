"""What a dry run says."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from meigara.render.page import Cell, Column, Page, Table
from meigara.render.wording import Wording


@dataclass(frozen=True)
class Candidate:
    """A stock that would be evaluated. `likely_usd` is None if its model has no price or prompt."""

    code: str
    name: str
    reason: str
    detail: str | None
    likely_usd: float | None


@dataclass(frozen=True)
class Preview:
    """A night that has not been run. The caps would likely allow its first `affordable` stocks.

    It `may_differ` if the real night would first fetch data, catch up or collect a batch. `notes`
    has the likely cost of each note that would be written, by code.
    """

    market: str
    day: date
    action: str
    candidates: Sequence[Candidate] = ()
    is_free: bool = False
    left_usd: float = 0
    affordable: int = 0
    searches: bool = False
    obstacle: str | None = None
    may_differ: bool = False
    notes: Mapping[str, float] = field(default_factory=dict)


def preview_page(preview: Preview, words: Wording) -> Page:
    """Who would be evaluated and why, then what it would cost and what stands in the way."""
    day = {"market": preview.market, "day": preview.day}
    title = words(f"preview.{preview.action}", count=len(preview.candidates), **day)
    formats = {"code": "", "name": "", "reason": "", "cost": "fine_usd"}
    columns = [Column(key, words(f"preview.column.{key}"), form) for key, form in formats.items()]
    table = Table(columns, [_row(each, words) for each in preview.candidates])
    return Page(title, words, [table, *_remarks(preview, words)])


def _row(candidate: Candidate, words: Wording) -> list[Cell]:
    why = words.label("reason", candidate.reason)
    if candidate.detail:
        why = words(
            "reason.with_detail", reason=why, detail=words.label("detail", candidate.detail)
        )
    return [candidate.code, candidate.name, why, candidate.likely_usd]


def _remarks(preview: Preview, words: Wording) -> Iterator[str]:
    costs = [each.likely_usd for each in preview.candidates if each.likely_usd is not None]
    if costs and preview.is_free:
        yield words("preview.free")
    elif costs or preview.notes:
        for_notes = sum(preview.notes.values())
        yield words("preview.cost", usd=sum(costs) + for_notes, left=preview.left_usd)
        if preview.notes:
            yield words("preview.notes", usd=for_notes, codes=words.listed(*preview.notes))
        if left_out := len(costs) - preview.affordable:
            yield words("preview.short", count=left_out)
        if costs and not preview.searches:
            yield words("preview.no_search")
    if preview.obstacle:
        yield words("preview.obstacle", why=preview.obstacle)
    if preview.may_differ:
        yield words("preview.may_differ")
    yield words("preview.untouched")
