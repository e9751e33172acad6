"""EDGAR on loopback. It shows only what had been filed by the time of the request."""

import re
from dataclasses import dataclass, field
from datetime import date, datetime, time

from tests.support.loopback import Answer, LoopbackService

from meigara.market.us import US

CONTACT = "Meigara tests tests@example.invalid"
THROTTLED = Answer(403, "<html><title>SEC.gov | Request Rate Threshold Exceeded</title></html>")
UNDECLARED = Answer(403, "<html>Your Request Originates from an Undeclared Automated Tool</html>")
NO_FILE = Answer(403, "<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>")
COVER = "EntityCommonStockSharesOutstanding"
FLOAT = "EntityPublicFloat"
AVERAGE = "WeightedAverageNumberOfSharesOutstandingBasic"


def year(number):
    return f"{number}-01-01", f"{number}-12-31"


@dataclass
class Company:
    cik: int
    tickers: list
    sic: str = "3571"
    exchange: str = "Nasdaq"
    name: str = ""
    filings: list = field(default_factory=list)
    documents: dict = field(default_factory=dict)

    def file_document(self, filed, form, main, items="", **exhibits):
        """A filing with its text. Exhibits are named like `EX_99_1`."""
        self.file(filed, form)
        self.documents[self.filings[-1][2]] = (items, {"main": main, **exhibits})
        return self.filings[-1][2]

    def file(self, filed, form, *facts, arrives=None, sender=None):
        """Each fact is `(tag, (start, end) or end, value)`. They are served from `arrives`."""
        serial = f"{self.cik % 1000:03d}{len(self.filings):03d}"
        accession = f"{sender or self.cik:010d}-{str(filed)[2:4]}-{serial}"
        self.filings.append((str(filed), form, accession, facts, str(arrives or filed)))
        return self

    def submissions(self, today="9999"):
        filings = sorted((filing for filing in self.filings if filing[0] <= today), reverse=True)
        columns = ("filingDate", "form", "accessionNumber")
        recent = {name: [filing[n] for filing in filings] for n, name in enumerate(columns)}
        documents = [self.documents.get(filing[2]) for filing in filings]
        recent["primaryDocument"] = ["main.htm" if each else "" for each in documents]
        recent["items"] = [each[0] if each else "" for each in documents]
        name = self.name or f"Invented {self.cik} Inc."
        about = {"cik": f"{self.cik:010d}", "name": name, "sic": self.sic, "tickers": self.tickers}
        return about | {"filings": {"recent": recent, "files": []}}

    def facts(self, today="9999"):
        taxonomies = {}
        for filed, form, accession, facts, arrives in self.filings:
            for tag, period, value in facts if arrives <= today else ():
                dates = {"end": period}
                if isinstance(period, tuple):
                    dates = {"start": period[0], "end": period[1]}
                filing = {"accn": accession, "form": form, "filed": filed}
                labels = {"fy": int(filed[:4]) - 1, "fp": "FY"}
                unit = "USD/shares" if "PerShare" in tag else "shares" if "Shares" in tag else "USD"
                concepts = taxonomies.setdefault("dei" if tag in (COVER, FLOAT) else "us-gaap", {})
                units = concepts.setdefault(tag, {"label": tag, "units": {}})["units"]
                units.setdefault(unit, []).append(dates | {"val": value} | filing | labels)
        return {"cik": self.cik, "entityName": "Invented", "facts": taxonomies}


class EdgarServer(LoopbackService):
    def __init__(self):
        super().__init__()
        self.companies = {}

    def add(self, *tickers, **about):
        cik = max(self.companies, default=9_000_000) + 1
        self.companies[cik] = Company(cik, list(tickers), **about)
        return self.companies[cik]

    def serve(self, market):
        """Offer a synthetic market."""
        companies = {code: self.add(code) for code in market.listings["code"]}
        for row in market.statements.drop_nulls("sales").iter_rows(named=True):
            period = row["period_start"], row["period_end"]
            companies[row["code"]].file(
                row["disclosed_on"],
                "10-Q",
                ("Revenues", period, row["sales"]),
                ("NetIncomeLoss", period, row["net_income"]),
                ("Assets", period[1], row["total_assets"]),
                ("StockholdersEquity", period[1], row["equity"]),
                (COVER, row["disclosed_on"], row["shares_outstanding"]),
            )

    def answer(self, request):
        if "@" not in request.headers.get("user-agent", ""):
            return UNDECLARED
        today = str(request.at.astimezone(US.exchange.zone).date())
        if request.path == "/files/company_tickers_exchange.json":
            companies = self.companies.values()
            data = [[c.cik, "Invented", code, c.exchange] for c in companies for code in c.tickers]
            return Answer(200, {"fields": ["cik", "name", "ticker", "exchange"], "data": data})
        if found := re.fullmatch(
            r".*/daily-index/\d{4}/QTR(\d)/master\.(\d{8})\.idx", request.path
        ):
            return self._index(date.fromisoformat(found[2]), int(found[1]), request.at)
        if found := re.fullmatch(r"/Archives/edgar/data/(\d+)/(\d+)/(.*)\.htm", request.path):
            return self._document(self.companies[int(found[1])], found[2], found[3], request.path)
        found = re.fullmatch(
            r"/(submissions|api/xbrl/companyfacts)/CIK(\d{10})\.json", request.path
        )
        company = self.companies[int(found[2])]
        if found[1] == "submissions":
            return Answer(200, company.submissions(today))
        return Answer(200, facts) if (facts := company.facts(today))["facts"] else Answer(404)

    def _document(self, company, folder, name, path):
        accession = f"{folder[:10]}-{folder[10:12]}-{folder[12:]}"
        _, files = company.documents[accession]
        if name != f"{accession}-index":
            return Answer(200, files[name]) if name in files else NO_FILE
        rows = (
            f'<tr><td>1</td><td></td><td><a href="{path.rpartition("/")[0]}/{each}.htm">{each}</a>'
            f"</td><td>{each.replace('_', '-', 1).replace('_', '.')}</td><td>9</td></tr>"
            for each in files
        )
        return Answer(200, f"<html><table>{''.join(rows)}</table></html>")

    def _index(self, day, quarter, now):
        is_built = now >= datetime.combine(day, time(22), US.exchange.zone)
        if (
            not is_built
            or day.weekday() >= 5
            or day.month not in range(quarter * 3 - 2, quarter * 3 + 1)
        ):
            return NO_FILE
        lines = ["Description: Daily Index", "", "CIK|Company Name|Form Type|Date Filed|File Name"]
        lines += [
            f"{company.cik}|Invented|{form}|{day:%Y%m%d}|edgar/data/{accession}.txt"
            for company in self.companies.values()
            for filed, form, accession, *_ in company.filings
            if filed == str(day)
        ]
        return Answer(200, "\n".join(lines))
