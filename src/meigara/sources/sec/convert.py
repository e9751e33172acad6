"""The SEC's JSON documents as listings and statements.

A document of the wrong shape raises `pydantic.ValidationError`, which is a `ValueError`.
"""

import re
from collections.abc import Mapping
from datetime import date
from itertools import chain, repeat
from typing import Any, Literal, NamedTuple

import polars as pl
from pydantic import BaseModel, Field, TypeAdapter

from meigara.filings.reading.sec import ACCESSION
from meigara.market.tables import LISTINGS
from meigara.sources.converted import Converted
from meigara.sources.sec.facts import REPORT_FORMS, CompanyFacts
from meigara.sources.sec.rows import statement_rows
from meigara.sources.sec.sectors import sector_of

PAGE = re.compile(r"\w[\w.-]*\.html?", re.ASCII | re.IGNORECASE)  # the name of a filed document
_EXCHANGES = ("NYSE", "Nasdaq", "CBOE")
_FOREIGN_FORMS = ("20-F", "40-F")
_NO_BUSINESS = {"6770": "blank_check", "6221": "commodity_fund"}
# Preferred shares (-PC), warrants (-WT, -WS), units (-UN) and rights (-RI) fail this. So do
# Nasdaq's fifth letters for those, for bonds (G, H, I) and for depositary receipts (Y).
_COMMON_TICKER = re.compile(r"(?![A-Z]{4}[GHIMNOPRUWY]$)[A-Z]{1,6}(-[A-OQS-TVX-Z])?")
_RECEIPT_FORMS = ("F-6", "F-6EF", "F-6 POS", "F-6/A")
_NO_REPORTS = "no_reports"


class Ticker(BaseModel):
    """A line of the SEC's list of tickers."""

    cik: int
    ticker: str | None


class _Exchanged(Ticker):
    exchange: str | None


class _TickerTable(BaseModel):
    fields: list[str]
    data: list[list[Any]]


class _Recent(BaseModel):
    accessions: list[str] = Field(alias="accessionNumber")
    dates: list[date] = Field(alias="filingDate")
    forms: list[str] = Field(alias="form")
    names: list[str | None] = Field([], alias="primaryDocument")
    items: list[str | None] = []


class Submitted(NamedTuple):
    """A filing, with the name of its main document and, for an 8-K, its items."""

    accession: str
    day: date
    form: str
    name: str
    items: str


class _Filings(BaseModel):
    recent: _Recent


class Submissions(BaseModel):
    """A filer, with its recent filings."""

    cik: int
    name: str
    sic: str | None = None
    tickers: list[str | None] = []
    incorporated_in: str | None = Field(None, alias="stateOfIncorporation")
    filings: _Filings

    def filed(self, *forms: str) -> list[tuple[date, str]]:
        """The date and accession number of each filing of these forms, oldest first."""
        recent = self.filings.recent
        rows = zip(recent.dates, recent.accessions, recent.forms, strict=False)
        return sorted((day, accession) for day, accession, form in rows if form in forms)

    def documents(self, *forms: str) -> list[Submitted]:
        """The filings of these forms whose main document is a web page."""
        recent = self.filings.recent
        items = chain(recent.items, repeat(""))
        rows = zip(recent.accessions, recent.dates, recent.forms, recent.names, items, strict=False)
        return [
            Submitted(accession, day, form, name, listed or "")
            for accession, day, form, name, listed in rows
            if form in forms and ACCESSION.fullmatch(accession) and name and PAGE.fullmatch(name)
        ]

    @property
    def sector(self) -> str:
        return sector_of(self.sic or "")

    @property
    def exclusion(self) -> str | None:
        """Why the filer is outside the universe, or None for a company with US reports."""
        reports, foreign = self.filed(*REPORT_FORMS), self.filed(*_FOREIGN_FORMS)
        if foreign and foreign[-1:] > reports[-1:]:
            return "foreign_filer"
        if self.filed(*_RECEIPT_FORMS) and not self.is_domestic:
            return "receipt"
        return _NO_BUSINESS.get(self.sic or "", None if reports else _NO_REPORTS)

    @property
    def is_domestic(self) -> bool:
        """Whether it is incorporated in a US state. EDGAR's codes for other places have a digit."""
        return (self.incorporated_in or "").isalpha()

    @property
    def only_lacks_reports(self) -> bool:
        return self.exclusion == _NO_REPORTS


def kind_of(document: object) -> Literal["facts", "submissions", "tickers"] | None:
    """Which of the SEC's documents this is, if any."""
    if not isinstance(document, dict):
        return None
    if "cik" in document:
        return "facts" if "facts" in document else "submissions" if "filings" in document else None
    first = next(iter(document.values()), None)
    is_list = isinstance(first, dict) and "cik_str" in first
    return "tickers" if is_list or {"fields", "data"} <= document.keys() else None


def tickers(document: Mapping[str, Any]) -> dict[int, str]:
    """Each filer's main ticker, by CIK: the first of its `common_tickers`."""
    return {cik: codes[0] for cik, codes in common_tickers(document).items()}


def common_tickers(document: Mapping[str, Any]) -> dict[int, list[str]]:
    """Each filer's tickers that look like a common share's, by CIK.

    It reads `company_tickers.json`, and `company_tickers_exchange.json`, of which only lines on an
    exchange count.
    """
    if kind_of(document) != "tickers":
        raise ValueError("not a list of tickers")
    if "fields" in document:
        table = _TickerTable.model_validate(document)
        named = (dict(zip(table.fields, row, strict=False)) for row in table.data)
        lines: list[Ticker] = [
            line for line in map(_Exchanged.model_validate, named) if line.exchange in _EXCHANGES
        ]
    else:
        rows = TypeAdapter(dict[str, dict[str, Any]]).validate_python(document).values()
        lines = [Ticker.model_validate(row | {"cik": row.get("cik_str")}) for row in rows]
    found: dict[int, list[str]] = {}
    for line in lines:
        if code := _common_code(line.ticker):
            found.setdefault(line.cik, []).append(code)
    return found


def listings(submissions: Mapping[str, Any]) -> Converted:
    """A filer's one listing, under its main ticker."""
    filer = Submissions.model_validate(submissions)
    code = next(filter(None, map(_common_code, filer.tickers)), None)
    if reason := filer.exclusion or (None if code else "no_common_ticker"):
        return Converted(LISTINGS.empty(), {reason: 1})
    row = {"code": code, "name": filer.name, "sector": filer.sector}
    return Converted(LISTINGS.conform(pl.DataFrame([row])), {})


def statements(companyfacts: Mapping[str, Any], code: str) -> Converted:
    """A filer's statements under `code`. Where it has none, `left_out` counts the filer."""
    company = CompanyFacts.model_validate(companyfacts)
    rows = statement_rows(company.filings(), code)
    return Converted(rows, {} if rows.height else {why_no_statements(company): 1})


def why_no_statements(company: CompanyFacts) -> str:
    """The reason to give for a filer whose facts yield no row."""
    if "ifrs-full" in company.facts:
        return "ifrs"
    return "no_us_results"


def _common_code(ticker: str | None) -> str | None:
    code = (ticker or "").upper().replace(".", "-")
    return code if _COMMON_TICKER.fullmatch(code) else None
