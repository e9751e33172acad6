"""Which of a company's filings a review rests on, and the notes that are kept on them."""

from datetime import date, timedelta
from functools import partial

from pydantic import TypeAdapter

from meigara import clock
from meigara.evaluation.dossier import Dossier
from meigara.evaluation.reader.notes import PartRead
from meigara.evaluation.reader.reading import FilingText, Reading
from meigara.evaluation.roles.role_set import RoleSet
from meigara.filings.as_of import FilingsAsOf, reports_among
from meigara.filings.documents import Passage
from meigara.filings.reading.topics import ROUTINE
from meigara.storage import reused_codes
from meigara.storage.access import MarketContext
from meigara.storage.store import Store

_PART = TypeAdapter(PartRead)
_CURRENT_FOR = timedelta(days=120)
_MOST_CURRENT = 3
# A release of results is no news beside its figures, but says why they came about.
_UNINFORMING = ROUTINE - {"results"}


def reading_of(context: MarketContext, dossier: Dossier, role_set: RoleSet) -> Reading:
    """A company's filings as of its dossier's day, with their stored notes. It stores new ones."""
    if not role_set.reader:
        return Reading(dossier, role_set)
    store, market = context.store, context.market.id
    texts = texts_of(context, dossier.date, dossier.code)
    earlier = parts_read(store, market, [text.filing.filing_id for text in texts])
    return Reading(dossier, role_set, texts, earlier, partial(_add, store, market, dossier.code))


def texts_of(context: MarketContext, day: date, code: str) -> list[FilingText]:
    """The narrative that is current on `day`, the newest filing first.

    That is the latest annual report as amended, the latest report of a later period, and the last
    few current reports that are not routine.
    """
    store, market = context.store, context.market.id
    as_of = FilingsAsOf(store, market, day)
    if not (filings := as_of.filings([code])):
        return []
    begun = reused_codes.beginnings(store, market, day).get(code, date.min)
    filings = [each for each in filings if each.date >= begun]
    reports = reports_among(filings)
    annual = [each for each in reports if each.first.kind == "annual"]
    passages = [each for report in {*annual[-1:], *reports[-1:]} for each in as_of.text(report)]
    current = [
        each.filing_id
        for each in reversed(filings)
        if each.kind == "current" and not each.withdrawn_on and day - each.date <= _CURRENT_FOR
        if not (each.topics and _UNINFORMING.issuperset(each.topics))
    ]
    passages += as_of.passages(current[:_MOST_CURRENT])
    by_filing: dict[str, list[Passage]] = {}
    for passage in passages:
        by_filing.setdefault(passage.filing_id, []).append(passage)
    newest_first = (each for each in reversed(filings) if each.filing_id in by_filing)
    return [FilingText(each, by_filing[each.filing_id]) for each in newest_first]


def parts_read(store: Store, market: str, filing_ids: list[str]) -> list[PartRead]:
    """What has been read of some filings. Notes rest on their filing alone, so they have no day."""
    rows = store.database.rows(
        """SELECT * FROM filing_notes WHERE market = :market
           AND filing_id IN (SELECT value FROM json_each(:ids)) ORDER BY rowid""",
        market=market,
        ids=filing_ids,
    )
    return [_PART.validate_python(dict(row)) for row in rows]


def forget_unfounded(store: Store, *_: object) -> None:
    """Remove the notes on filings that are gone. Another text may come under the same id."""
    store.database.execute(
        """DELETE FROM filing_notes
           WHERE (market, filing_id) NOT IN (SELECT market, filing_id FROM filings)"""
    )


def _add(store: Store, market: str, code: str, part: PartRead) -> None:
    row = {"market": market, "code": code, "read_at": clock.now()} | _PART.dump_python(part)
    store.database.insert("filing_notes", [row])
