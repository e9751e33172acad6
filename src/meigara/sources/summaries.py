"""The lines that tell the user what an import or a sync did, or what a removal would do."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from meigara.render.wording import ENGLISH, Wording
from meigara.sources.files.findings import some_of
from meigara.sources.market_data import Upserted

if TYPE_CHECKING:
    from meigara.sources.importing import Imported
    from meigara.sources.job import SyncJob
    from meigara.sources.removal import Affected


def of_import(imported: Imported, words: Wording) -> Iterator[str]:
    """What was read, what the user should know, and the counts of each table."""
    for table, files in imported.sources.items():
        yield words("import.read", table=_named(table, words), names=some_of(files, words))
    yield from (words("import.skipped", why=why) for why in imported.skipped_files)
    yield from (words("import.noted", note=note) for note in imported.notes)
    for table in dict.fromkeys([*imported.stored, *(table for table, _ in imported.left_out)]):
        stored = imported.stored.get(table, Upserted())
        reasons = {why: count for (of, why), count in imported.left_out.items() if of == table}
        replaced = "changed" if stored.replaced else "replaced"
        counts = {"added": stored.added, replaced: stored.replaced}
        yield from counted(table, counts, reasons, words, changed=stored.changed)
    if (filings := imported.filings) is not None:
        kinds = ("added", "completed", "known", "left_out", "withdrawn")
        shown = (x for x in kinds if filings[x] or x not in ("completed", "withdrawn"))
        yield _counts("filings", {kind: filings[kind] for kind in shown}, words)
        yield _counts("passages", {"added": filings["passages"]}, words)


def counted(
    table: str, counts: Mapping[str, int], reasons: Mapping[str, int], words: Wording, **more: int
) -> Iterator[str]:
    """A table's counts by what became of its rows, and why some were left out."""
    yield _counts(table, {**counts, "left_out": sum(reasons.values())}, words, **more)
    yield from (f"- {words.label('left_out', why)}: {count:,}" for why, count in reasons.items())


def of_sync(job: SyncJob, words: Wording) -> Iterator[str]:
    """How far prices reach, what was added and left out, and the notes."""
    day = job.stored.latest_priced_day()
    tables = dict.fromkeys(("listings", "prices", "statements", *+job.added))
    added = (words("sync.count", count=job.added[x], table=_named(x, words)) for x in tables)
    key = "sync.done" if day else "sync.no_prices"
    yield words(key, market=job.market.id, day=day, added=words.listed(*added))
    if job.until < job.start:
        yield "  " + words("sync.begins", day=job.start)
    for (table, reason), count in sorted(job.left_out.items()):
        why = words.label("left_out", reason)
        yield "  " + words("sync.left_out", table=_named(table, words), count=count, why=why)
    for note in job.notes:
        key = f"note.{note.kind}"
        said_by_service = note.message.removeprefix(ENGLISH(key, **note.figures))
        yield f"  {words(key, **note.figures)}{said_by_service}"


def of_removal(affected: Iterable[Affected], words: Wording) -> Iterator[str]:
    """What goes from each table, of how many stocks and which days, and what stays."""
    for rows in affected:
        counts = words.listed(
            words("taking_back.removed", count=rows.removed),
            words("taking_back.restored", count=rows.restored) if rows.restored else None,
        )
        subjects = "indexes" if rows.table == "indexes" else "stocks"
        extent = words.listed(
            words(f"taking_back.{subjects}", count=rows.stocks),
            words("taking_back.span", first=rows.first, last=rows.last) if rows.first else None,
        )
        yield f"- {_named(rows.table, words)}: {counts} ({extent})"
    yield words("taking_back.what_stays")


def _counts(table: str, counts: Mapping[str, int], words: Wording, **more: int) -> str:
    parts = (words(f"import.{kind}", count=count, **more) for kind, count in counts.items())
    return f"{_named(table, words)}: {words.listed(*parts)}"


def _named(table: str, words: Wording) -> str:
    return words.label("import.table", table)
