"""Storing documents, and their tagged figures among the statements."""

from collections.abc import Sequence
from datetime import date

import polars as pl

from meigara.filings.as_of import FilingsAsOf
from meigara.filings.documents import Document
from meigara.filings.storing import Stored, store_documents
from meigara.market.filed_figures import PREFIX
from meigara.market.tables import STATEMENTS
from meigara.settings.markets import MarketId
from meigara.sources.market_data import upsert
from meigara.storage.store import Store


def save_documents(store: Store, market: MarketId, documents: Sequence[Document]) -> list[Stored]:
    """All of it or none, in any order, and as often as one likes."""
    with store.database.transaction():
        stored = store_documents(store, market, documents)
        everything, rows = FilingsAsOf(store, market, date.max), {}
        for document, each in zip(documents, stored, strict=True):
            # One that came before under another name keeps that id and day.
            if document.statement and (filing := everything.filing(each.filing_id)):
                key = {"disclosed_on": filing.date, "disclosure_id": PREFIX + filing.filing_id}
                rows[filing.filing_id] = {"code": filing.code, **key, **document.statement}
        if rows:
            upsert(store, market, STATEMENTS, pl.DataFrame(list(rows.values()), STATEMENTS.schema))
    return stored
