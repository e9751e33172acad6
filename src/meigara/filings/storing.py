"""Writing filings into the store. A stored passage is never rewritten or renumbered."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any, Literal

import polars as pl

from meigara.errors import InputError
from meigara.filings import tables
from meigara.filings.as_of import FilingsAsOf, Report, baseline_of
from meigara.filings.changes import compare
from meigara.filings.documents import PERIODIC, SECTIONS, Document, Filing, Passage, Section
from meigara.filings.tables import PASSAGES, TERMS
from meigara.filings.terms import counted_terms
from meigara.settings.markets import MarketId
from meigara.storage import reused_codes
from meigara.storage.store import Store

Outcome = Literal["added", "completed", "known"]
_COMPANIES_AT_ONCE = 100


@dataclass(frozen=True)
class Stored:
    """What became of a document. It is `completed` when it brings an exhibit that was missing."""

    filing_id: str
    outcome: Outcome
    passages: int


def store_documents(store: Store, market: MarketId, documents: Iterable[Document]) -> list[Stored]:
    """Store all of the documents or none. The result does not depend on their order.

    Each call rewrites the newest bundle, so a long load should bring some tens at a time.
    """
    with store.database.transaction():
        writer, earliest, stored = _Writer(store, market), dict[str, date](), []
        for document in documents:
            stored.append(writer.put(document))
            filing = document.filing
            earliest[filing.code] = min(filing.date, earliest.get(filing.code, date.max))
        writer.flush()
        _update_derived(store, market, earliest)
    return stored


def store_withdrawals(store: Store, market: MarketId, days: Mapping[str, date]) -> int:
    """Record withdrawals by the regulator's id, and return how many stored filings they touch."""
    database = store.database
    with database.transaction():
        for source_id, day in days.items():
            database.execute(
                """INSERT INTO filing_withdrawals VALUES (:market, :source_id, :day)
                   ON CONFLICT DO UPDATE SET date = :day WHERE :day < date""",
                market=market,
                source_id=source_id,
                day=day,
            )
        touched = database.rows(
            """SELECT code FROM filings
               WHERE market = :market AND source_id IN (SELECT value FROM json_each(:ids))""",
            market=market,
            ids=list(days),
        )
        _update_derived(store, market, {code: date.min for (code,) in touched})
    return len(touched)


def stored_ids(store: Store, market: MarketId) -> set[str]:
    """The regulator's ids of the filings that need not be fetched again."""
    query = "SELECT source_id FROM filings WHERE market = :market AND source_id IS NOT NULL"
    return {source_id for (source_id,) in store.database.rows(query, market=market)}


def withdrawn_ids(store: Store, market: MarketId) -> set[str]:
    """The regulator's ids of all that is known to be withdrawn, stored or not."""
    query = "SELECT source_id FROM filing_withdrawals WHERE market = :market"
    return {source_id for (source_id,) in store.database.rows(query, market=market)}


def stored_codes(store: Store, market: str) -> list[str]:
    """The stocks that have any filing."""
    query = "SELECT DISTINCT code FROM filings WHERE market = :market"
    return [code for (code,) in store.database.rows(query, market=market)]


def withdrawal_days(store: Store, market: str) -> list[date]:
    """The days on which a periodic report, and so its figures, ceased to count."""
    rows = store.database.rows(
        """SELECT withdrawn_on FROM filings
           WHERE market = :market AND is_withdrawn AND period_end IS NOT NULL""",
        market=market,
    )
    return [day for (day,) in rows]


def copy_filings(source: Store, target: Store, market: str) -> None:
    """Give a store that has no filings of a market all those of another."""
    if stored_codes(target, market):
        return
    for name in ("filings", "filing_withdrawals"):
        rows = source.database.rows(f"SELECT * FROM {name} WHERE market = :market", market=market)
        target.database.insert(name, map(dict, rows), "INSERT OR IGNORE")
    query = "SELECT DISTINCT bundle FROM filings WHERE market = :market"
    for (bundle,) in source.database.rows(query, market=market):
        for table in (PASSAGES.name, TERMS):
            if (found := tables.scan(source, table, market, [bundle])) is not None:
                whole = partial(_replaced, "", (), [found.collect()])
                tables.rewrite(target, table, market, bundle, whole)


def forget(store: Store, market: str, code: str | None) -> None:
    """Remove the filings of a stock, or of a whole market."""
    _remove(store, market, "code = coalesce(:code, code)", code=code)


def take_back(store: Store, market: MarketId, filing_ids: Collection[str]) -> None:
    """Remove some filings, and compare their companies' others as if those had never come."""
    with store.database.transaction():
        among = "filing_id IN (SELECT value FROM json_each(:ids))"
        codes = _remove(store, market, among, ids=list(filing_ids))
        _update_derived(store, market, dict.fromkeys(codes, date.min))


def _remove(store: Store, market: str, clause: str, **parameters: object) -> set[str]:
    """Returns the stocks that lost any."""
    where = f"FROM filings WHERE market = :market AND {clause}"
    with store.database.transaction():
        rows = store.database.rows(f"SELECT * {where}", market=market, **parameters)
        for table, key in ((PASSAGES.name, "filing_id"), (TERMS, "number")):
            without = partial(_replaced, key, [row[key] for row in rows], [])
            for bundle in {row["bundle"] for row in rows}:
                tables.rewrite(store, table, market, bundle, without)
        store.database.execute(f"DELETE {where}", market=market, **parameters)
    return {row["code"] for row in rows}


class _Writer:
    """Gathers the text of one bundle at a time."""

    def __init__(self, store: Store, market: MarketId) -> None:
        self.store, self.market, self.database = store, market, store.database
        newest = self.database.rows(
            """SELECT bundle, sum(text_bytes) FROM filings WHERE market = :market
               GROUP BY bundle ORDER BY bundle DESC LIMIT 1""",
            market=market,
        )
        self.bundle: int = newest[0][0] if newest else 1
        self.size: int = newest[0][1] if newest else 0
        self.waiting: dict[int, list[tuple[int, Filing, list[tuple[Section, str]]]]]
        self.waiting = defaultdict(list)

    def put(self, document: Document) -> Stored:
        filing = document.filing
        if known := self._known(document):
            return self._again(known, document)
        if self.size >= tables.BUNDLE_BYTES:
            self.flush()
            self.bundle, self.size = self.bundle + 1, 0
        row = vars(filing) | _extent(document.texts)
        row["holding"] = filing.holding and vars(filing.holding)
        row["segments"] = list(map(vars, filing.segments))
        row |= {"fingerprint": document.fingerprint, "bundle": self.bundle}
        self.database.insert("filings", [row])
        number = self.database.value("SELECT max(number) FROM filings")
        self.waiting[self.bundle].append((number, filing, document.texts))
        self.size += row["text_bytes"]
        return Stored(filing.filing_id, "added", len(document.texts))

    def flush(self) -> None:
        for bundle, waiting in self.waiting.items():
            rows = [
                (self.market, filing.date, filing.code, filing.filing_id, section, place, text)
                for _, filing, texts in waiting
                for place, (section, text) in enumerate(texts, 1)
            ]
            passages = pl.DataFrame(rows, {"market": pl.String(), **PASSAGES.schema}, orient="row")
            terms = counted_terms(
                {number: "\n".join(text for _, text in texts) for number, _, texts in waiting}
            )
            ids, numbers = [each[1].filing_id for each in waiting], [each[0] for each in waiting]
            for table, change in (
                (PASSAGES.name, partial(_replaced, "filing_id", ids, [passages])),
                (TERMS, partial(_replaced, "number", numbers, [terms])),
            ):
                tables.rewrite(self.store, table, self.market, bundle, change)
        self.waiting.clear()

    def _known(self, document: Document) -> dict[str, Any] | None:
        """The same filing: by id, or by content where either came without the regulator's id."""
        filing = document.filing
        rows = self.database.rows(
            """SELECT * FROM filings WHERE market = :market AND filing_id = :filing_id
               UNION ALL SELECT * FROM filings WHERE market = :market AND source_id = :source_id
               UNION ALL SELECT * FROM filings WHERE market = :market AND code = :code
               AND fingerprint = :fingerprint AND (source_id IS NULL OR :source_id IS NULL)""",
            market=self.market,
            filing_id=filing.filing_id,
            source_id=filing.source_id,
            code=filing.code,
            fingerprint=document.fingerprint,
        )
        if rows and rows[0]["code"] != filing.code:
            raise InputError(
                f"Filing {filing.filing_id} is stored for {rows[0]['code']}, not {filing.code}. "
                "Check the file's name and --code."
            )
        return dict(rows[0]) if rows else None

    def _again(self, known: dict[str, Any], document: Document) -> Stored:
        filing, texts, added = document.filing, list[tuple[Section, str]](), 0
        news: dict[str, object] = {}
        if filing.source_id and not known["source_id"]:
            news |= {"source_id": filing.source_id, "url": filing.url, "title": filing.title}
        if any(each.name_ja for each in filing.segments):  # which the CSV form did not have
            news["segments"] = list(map(vars, filing.segments))
        if {*filing.absent} < {*known["absent"]}:
            self.flush()
            everything = FilingsAsOf(self.store, self.market, date.max)
            texts = [(x.section, x.text) for x in everything.passages([known["filing_id"]])]
            further = [each for each in document.texts if each not in texts]
            texts, added = texts + further, len(further)
            first = everything.filing(known["filing_id"]) or filing
            self.waiting[known["bundle"]].append((known["number"], first, texts))
            news |= _extent(texts) | {"absent": filing.absent}
            news["going_concern"] = filing.going_concern
        if news:
            columns = ", ".join(f"{name} = :{name}" for name in news)
            self.database.execute(
                f"UPDATE filings SET {columns} WHERE number = :number",
                number=known["number"],
                **news,
            )
        return Stored(known["filing_id"], "completed" if added else "known", added)


def _extent(texts: list[tuple[Section, str]]) -> dict[str, Any]:
    present = {section for section, _ in texts}
    return {
        "sections": [section for section in SECTIONS if section in present],
        "text_bytes": sum(len(text.encode()) for _, text in texts),
    }


def _replaced(
    key: str, gone: Collection[object], new: list[pl.DataFrame], stored: pl.DataFrame
) -> pl.DataFrame:
    kept = stored.filter(~pl.col(key).is_in(list(gone))) if stored.height else stored
    return pl.concat([kept, *new], how="diagonal")


def _update_derived(store: Store, market: MarketId, earliest: Mapping[str, date]) -> None:
    """Bring up to date what is withdrawn, what amends what, and the new risks.

    `earliest` names the companies, each with the first day whose filings may be affected.
    """
    mine = "market = :market AND code IN (SELECT value FROM json_each(:codes))"
    for statement in (
        f"""UPDATE filings SET is_withdrawn = 1, withdrawn_on = gone.day
            FROM (SELECT market AS place, source_id AS id, date AS day FROM filing_withdrawals) gone
            WHERE {mine} AND place = market AND id = source_id AND withdrawn_on IS NOT gone.day""",
        # The SEC does not say what an amendment amends, and EDINET's id may not be ours.
        f"""UPDATE filings SET amends = original.id
            FROM (SELECT filing_id AS id, source_id AS source, code AS stock, kind AS form,
                         period_end AS period
                  FROM filings WHERE {mine} AND NOT is_amendment) original
            WHERE {mine} AND is_amendment AND code = stock AND amends IS NOT original.id
              AND (amends = source OR (amends IS NULL AND kind = form AND period_end = period))""",
    ):
        store.database.execute(statement, market=market, codes=list(earliest))
    codes = list(earliest)
    for start in range(0, len(codes), _COMPANIES_AT_ONCE):
        some = codes[start : start + _COMPANIES_AT_ONCE]
        _update_new_risks(store, market, {code: earliest[code] for code in some})


def _update_new_risks(store: Store, market: MarketId, earliest: Mapping[str, date]) -> None:
    """They are worked out here, so that a night need read no text for them."""
    everything, reuses = FilingsAsOf(store, market, date.max), reused_codes.changes(store, market)
    filings, by_code = everything.filings(earliest), defaultdict(list)
    for filing in filings:
        by_code[filing.code].append(filing)
    risks: dict[str, list[Passage]] = defaultdict(list)
    with_risks = [each.filing_id for each in filings if "risks" in each.sections]
    for passage in everything.passages(with_risks, ["risks"]):
        risks[passage.filing_id].append(passage)
    for filing in (each for each in filings if each.date >= earliest[each.code]):
        began = reused_codes.known_by(reuses, filing.date).get(filing.code, date.min)
        known = [
            x.as_of(filing.date) for x in by_code[filing.code] if began <= x.date <= filing.date
        ]
        if (found := _new_risks(filing, known, risks)) != filing.new_risks:
            store.database.execute(
                "UPDATE filings SET new_risks = :found WHERE market = :market AND filing_id = :id",
                found=found,
                market=market,
                id=filing.filing_id,
            )


def _new_risks(
    filing: Filing, known: list[Filing], risks: Mapping[str, list[Passage]]
) -> tuple[int, ...]:
    """The passages that a report adds to the risks of the filings `known` on its day."""
    if filing.is_amendment or "risks" not in filing.sections or filing.kind not in PERIODIC:
        return ()
    sources = (each.source_of("risks") for each in baseline_of(Report((filing,)), known))
    before = [passage for each in sources if each for passage in risks[each.filing_id]]
    changes = compare(before, risks[filing.filing_id]) if before else []
    return tuple(change.passage.passage for change in changes if change.kind == "added")
