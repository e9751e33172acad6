"""Files saved from J-Quants and the SEC. The live sources' converters make their rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from meigara.errors import InputError
from meigara.market.tables import LISTINGS, PRICES, STATEMENTS, SourceTable
from meigara.settings.markets import MarketId
from meigara.sources.converted import Converted
from meigara.sources.files.bars import finished
from meigara.sources.files.cells import CellReader
from meigara.sources.files.findings import FilesRead, Options, some_of
from meigara.sources.files.headers import header_key
from meigara.sources.files.opening import NotATableError, UserFile, damaged
from meigara.sources.files.remarks import without_remarks
from meigara.sources.files.sheets import Sheet, sheet_of, shown
from meigara.sources.jquants import convert as jquants
from meigara.sources.sec import convert as sec
from meigara.sources.sec.sectors import sector_of

_RECORDS_AT_ONCE = 20_000
_JQUANTS_TEXTS = "Code CoName CoNameEn S33Nm Mkt ProdCat DiscTime DiscNo DocType CurPerType"
_JQUANTS_DATES = "Date DiscDate CurPerSt CurPerEn CurFYEn NxtFYEn"
_JQUANTS_BARS = "O H L C Vo Va AdjO AdjH AdjL AdjC AdjVo AdjFactor ExRT"
_JQUANTS_NUMBERS = " ".join((_JQUANTS_BARS, *jquants.STATEMENT_NUMBERS))
_JQUANTS_NAMES = {
    header_key(name): name
    for name in f"{_JQUANTS_TEXTS} {_JQUANTS_DATES} {_JQUANTS_NUMBERS}".split()
}


def jquants_columns(headers: Sequence[str]) -> dict[str, int]:
    """Where J-Quants' columns stand, by its own spelling. Empty for anyone else's header."""
    names = (_JQUANTS_NAMES.get(header_key(header)) for header in headers)
    positions = {name: position for position, name in enumerate(names) if name}
    return positions if jquants.table_of(positions) else {}


@dataclass(frozen=True)
class _Filer:
    """A companyfacts file, which names its company by CIK alone."""

    label: str
    cik: int
    name: str
    statements: pl.DataFrame


@dataclass
class ServiceFiles:
    """Reads the services' files. Some make sense only together, and those wait for `finish`."""

    options: Options
    findings: FilesRead
    _summaries: dict[str, pl.DataFrame] = field(default_factory=dict)
    _filers: list[_Filer] = field(default_factory=list)
    _tickers: dict[int, str] = field(default_factory=dict)

    def read_json(self, file: UserFile) -> None:
        """Read a saved response of either service."""
        document, label = file.document(), str(file.path)
        fields = document if isinstance(document, dict) else {"data": document}
        if kind := sec.kind_of(document):
            self._check_market("us", label)
            try:
                self._read_sec(kind, document, label)
            except (ValueError, TypeError) as error:
                raise damaged(file.path, f"SEC {kind}", error) from None
        elif "accessionNumber" in fields:
            self.findings.skip(label, "older_filings")
        elif "data" not in fields and "message" in fields:
            raise NotATableError("service_error", label=label, message=shown(fields["message"]))
        elif fields.get("data") == []:
            self.findings.skip(label, "empty_response")
        elif not self._read_records(fields, label):
            raise NotATableError("other_json", label=label)

    def read_sheet(self, sheet: Sheet) -> bool:
        """Read a sheet if it has J-Quants' own column names, and say whether it had."""
        positions = jquants_columns(sheet.headers)
        table = jquants.table_of(positions)
        if table is None:
            return False
        self._check_market("jp", sheet.label)
        frame = self._typed(without_remarks(sheet, table, self.findings), positions)
        if frame.is_empty():
            self.findings.note("no_rows", [sheet.label])
        if "C" in positions and "AdjFactor" not in positions:
            self.findings.note("no_factor", [sheet.label])
        if table is STATEMENTS:
            self._summaries[sheet.label] = frame
        elif table is LISTINGS:
            self._take(table, jquants.listings(frame), sheet.label, positions)
        else:
            bars = jquants.prices(frame)
            rows = finished(bars.rows, self.options, self.findings)
            self._take(PRICES, replace(bars, rows=rows), sheet.label, positions)
        return True

    def finish(self) -> None:
        """Convert what depends on other files of the import."""
        if frames := list(self._summaries.values()):
            statements = jquants.statements(pl.concat(frames, how="diagonal"))
            in_all = set.intersection(*({*frame.columns} for frame in frames))
            label = some_of(self._summaries, self.findings.words)
            self._take(STATEMENTS, statements, label, in_all)
        for filer in self._filers:
            self._take_facts(filer)

    def _read_records(self, response: dict[str, Any], label: str) -> bool:
        records = response.get("data")
        if not isinstance(records, list) or not all(isinstance(row, dict) for row in records):
            return False
        if response.get("pagination_key"):
            self.findings.note("more_pages", [label])
        frames: list[pl.DataFrame] = []
        while records:  # each is let go of once it is in a frame
            frames.append(jquants.as_frame(records[:_RECORDS_AT_ONCE]))
            del records[:_RECORDS_AT_ONCE]
        return self.read_sheet(sheet_of(label, pl.concat(frames, how="diagonal")))

    def _typed(self, sheet: Sheet, positions: dict[str, int]) -> pl.DataFrame:
        """Cells read as any file's are, since these too may have been through a spreadsheet."""

        def of(names: str) -> list[int]:
            return [positions[name] for name in names.split() if name in positions]

        reader = CellReader(sheet, self.options.market, self.options.date_order)
        read = {at: reader.text(at) for at in of(_JQUANTS_TEXTS)}
        read[positions["Code"]] = reader.codes(positions["Code"])
        read |= {at: reader.ids(at) for at in of("DiscNo")}
        read |= reader.dates(of(_JQUANTS_DATES)) | reader.numbers(of(_JQUANTS_NUMBERS))
        self.findings.note_rounding(reader)
        return pl.DataFrame({name: read[at] for name, at in positions.items()})

    def _read_sec(self, kind: str, document: dict[str, Any], label: str) -> None:
        if kind == "tickers":
            self._tickers = sec.tickers(document) | self._tickers
            self.findings.note("only_tickers", [label])
        elif kind == "submissions":
            listing = sec.listings(document)
            self._tickers |= {int(document["cik"]): code for code in listing.rows["code"]}
            self._take_filer(LISTINGS, listing, label)
        else:
            facts = sec.statements(document, code="")
            name = str(document.get("entityName") or "")
            if facts.rows.height:
                self._filers.append(_Filer(label, int(document["cik"]), name, facts.rows))
            else:
                self._take_filer(STATEMENTS, facts, label)

    def _take_facts(self, filer: _Filer) -> None:
        code = self._tickers.get(filer.cik) or self.options.code
        if code is None:
            error = NotATableError("no_ticker", label=filer.label, cik=filer.cik)
            self.findings.unknown_files.append(error.said(self.findings.words))
            return
        if filer.cik not in self._tickers:
            self.findings.named_by_option.append(filer.label)
        statements = filer.statements.with_columns(code=pl.lit(code))
        self._take_filer(STATEMENTS, Converted(statements, {}), filer.label)
        listing = {"code": code, "name": filer.name or code, "sector": sector_of("")}
        self.findings.spare_listings.append(listing)

    def _take(
        self, table: SourceTable, converted: Converted, label: str, headers: Collection[str]
    ) -> None:
        given = {name for name, theirs in jquants.GIVEN_BY.items() if {*theirs} & {*headers}}
        lacking, is_snapshot = {*table.optional} - given, table is LISTINGS
        self.findings.take(table, converted.rows, label, lacking=lacking, is_snapshot=is_snapshot)
        for reason, count in converted.left_out.items():
            self.findings.leave_out(table, reason, count)

    def _take_filer(self, table: SourceTable, converted: Converted, label: str) -> None:
        """A file of one company gives its rows, or is left out whole. It has no empty cells."""
        lacking = {*table.optional} - {*table.key}
        self.findings.take(table, converted.rows, label, lacking=lacking)
        for reason in converted.left_out:
            self.findings.skip(label, reason)

    def _check_market(self, market: MarketId, label: str) -> None:
        if self.options.market.id != market:
            raise InputError(f"{label} is of market {market}. Import it with --market {market}.")
