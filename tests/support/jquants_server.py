"""J-Quants V2 on loopback: its key, plan window, rate limit, pages, bulk files and hours."""

import csv
import gzip
import io
from collections import defaultdict
from datetime import date, datetime, time, timedelta

from tests.support.loopback import Answer, LoopbackService

from meigara.market.calendar import TradingCalendar
from meigara.market.tokyo import TOKYO

KEY = "jq-invented-key-5d1c"
CALENDAR = TradingCalendar(TOKYO.exchange)
_PLANS = ("free", "light", "standard", "premium")
_TOPIX = "/indices/bars/daily/topix"
_LOWEST_PLAN = {
    **dict.fromkeys(("/equities/master", "/equities/bars/daily", "/fins/summary"), "free"),
    **dict.fromkeys(("/bulk/list", "/bulk/get", "/fins/earnings-date", _TOPIX), "light"),
    "/fins/dividend": "premium",
}
_FIRST_COLUMNS = {
    "/equities/master": ("Date", "Code", "CoName", "S33Nm"),
    "/equities/bars/daily": ("Date", "Code", "C", "Vo", "AdjFactor"),
    "/fins/summary": ("DiscDate", "Code", "DocType"),
    "/fins/earnings-date": ("PubDate", "SchDate", "FQName", "Code"),
    "/fins/dividend": ("PubDate", "Code", "DivRate", "RecDate", "ExDate"),
}
_FIGURES = "Sales OP OdP NP CFO TA Eq ShEq ShOutFY TrShFY DivAnn DivTotalAnn FDivAnn NxFDivAnn"
_FORECASTS = "FSales FOP FNP NxFSales NxFOP NxFNp FNCSales FNCOP FNCNP NxtFYEn"


def master_row(code, name="架空工業", sector="機械", **fields):
    row = {"Code": code, "CoName": name, "CoNameEn": "Kakuu", "S33Nm": sector}
    return row | {"Mkt": "0111", "ProdCat": "011"} | fields


def bar_row(code, day, close, **fields):
    volume = None if close is None else 100_000.0
    row = {"Date": str(day), "Code": code, "Vo": volume, "Va": close and close * volume}
    return row | dict.fromkeys("OHLC", close) | {"AdjFactor": 1.0, "ExRT": None} | fields


def summary_row(code, day, period="FY", end="2025-03-31", year=2024, **fields):
    """Results for the fiscal year from April of `year`, unless `DocType` says otherwise."""
    row = dict.fromkeys(f"{_FIGURES} {_FORECASTS}".split(), "") | {
        "DiscDate": day,
        "DiscTime": "15:30:00",
        "Code": code,
        "DiscNo": f"{str(day).replace('-', '')}500001",
        "DocType": f"{period}FinancialStatements_Consolidated_JP",
        "CurPerType": period,
        "CurPerSt": f"{year}-04-01",
        "CurPerEn": end,
        "CurFYEn": f"{year + 1}-03-31",
    }
    return {name: "" if value is None else str(value) for name, value in (row | fields).items()}


class JQuantsServer(LoopbackService):
    def __init__(self, first):
        super().__init__()
        self.first, self.delay_days, self.per_minute, self.page_size = first, 0, 60, 1000
        self.listings, self.bars, self.summaries = [], defaultdict(list), defaultdict(list)
        self.plan, self.others = "light", defaultdict(lambda: defaultdict(list))
        self.was_overrun, self._counted, self._links = False, [], set()

    def list(self, row, first=date.min, last=date.max):
        self.listings.append((row, first, last))

    def trade(self, code, first, last, close, **on_first):
        """A bar at `close` on each trading day of a range."""
        for day in CALENDAR.days(date.fromisoformat(first), date.fromisoformat(last)):
            self.bars[str(day)] = [row for row in self.bars[str(day)] if row["Code"] != code]
            self.bars[str(day)].append(bar_row(code, day, close, **on_first))
            on_first = {}

    def disclose(self, *arguments, **fields):
        row = summary_row(*arguments, **fields)
        self.summaries[row["DiscDate"]].append(row)

    def topix(self, day, close):
        self.others[_TOPIX][str(day)] = [{"Date": str(day), "O": close, "C": close}]

    def schedule(self, code, day, due, quarter="1Q"):
        row = {"PubDate": day, "SchDate": due, "FQName": quarter, "FYE": "0331", "Code": code}
        self.others["/fins/earnings-date"][day].append(row)

    def declare(self, code, day, amount, ex_date, **fields):
        """A notice of a dividend whose record date is the trading day after `ex_date`."""
        record = CALENDAR.shift(date.fromisoformat(ex_date), 1)
        row = {"PubDate": day, "PubTime": "15:30", "Code": code, "StatCode": "1", "DivRate": amount}
        row |= {"RecDate": str(record), "ExDate": ex_date}
        self.others["/fins/dividend"][day].append(row | fields)

    def serve(self, market):
        """Offer a synthetic market."""
        for row in market.listings.iter_rows(named=True):
            self.list(
                master_row(row["code"] + "0", row["name"], row["sector"], CoNameEn=row["name_en"]),
                row["listed_on"] or date.min,
                (row["delisted_on"] or date.max) - timedelta(days=1),
            )
        for row in market.prices.iter_rows(named=True):
            names = {"O": "open", "H": "high", "L": "low", "Vo": "volume", "Va": "traded_value"}
            fields = {theirs: row[ours] for theirs, ours in names.items()}
            fields["AdjFactor"] = 1 / row["split_ratio"]
            bar = bar_row(row["code"] + "0", row["date"], row["close"], **fields)
            self.bars[bar["Date"]].append(bar)
        for day, close in market.indexes.filter(index="TOPIX").select("date", "close").rows():
            self.topix(day, close)
        for row in market.statements.drop_nulls("period_end").iter_rows(named=True):
            quarters = round((row["period_end"] - row["period_start"]).days / 91)
            self.disclose(
                row["code"] + "0",
                row["disclosed_on"],
                "FY" if quarters == 4 else f"{quarters}Q",
                row["period_end"],
                CurPerSt=row["period_start"],
                Sales=row["sales"],
                OP=row["operating_profit"],
                OdP=row["ordinary_profit"],
                NP=row["net_income"],
                TA=row["total_assets"],
                Eq=row["equity"],
                ShOutFY=row["shares_outstanding"],
            )

    def answer(self, request):
        if request.path.startswith("/files/"):
            return self._download(request)
        if request.headers.get("x-api-key") != KEY:
            return Answer(403, {"message": "The incoming api key is invalid or expired."})
        path = request.path.removeprefix("/v2")
        if path not in _LOWEST_PLAN:
            return Answer(403, {"message": "The requested endpoint does not exist."})
        self._counted.append(request.at)
        before = self._counted[-self.per_minute - 1 : -self.per_minute]
        if before and request.at - before[0] < timedelta(minutes=1):
            self.was_overrun = True
            return Answer(429)
        needs = (_LOWEST_PLAN[each] for each in (path, request.query.get("endpoint", path)))
        if max(map(_PLANS.index, needs)) > _PLANS.index(self.plan):
            return Answer(403, {"message": "This API is not available on your subscription."})
        if path == "/bulk/list":
            return Answer(200, {"data": self._files(request)})
        if path == "/bulk/get":
            signature = str(len(self.requests))
            self._links.add(signature)
            return Answer(200, {"url": f"{self.url}/files/{request.query['key']}?sig={signature}"})
        return self._page(path, request)

    def _page(self, path, request):
        query, today = request.query, CALENDAR.local_date(request.at)
        first, day = (date.fromisoformat(query.get("date") or query[end]) for end in ("from", "to"))
        last = today - timedelta(days=self.delay_days) if self.delay_days else None
        if not self.first <= first <= day <= (last or date.max):
            covers = f"Your subscription covers the following dates: {self.first} ~ {last or ''}."
            return Answer(400, {"message": f"{covers} If you want more data, please check"})
        rows = self._rows(path, request.at, _days(first, day))
        start = int(query.get("pagination_key", 0))
        end = start + self.page_size
        more = {"pagination_key": str(end)} if end < len(rows) else {}
        return Answer(200, {"data": rows[start:end]} | more)

    def _files(self, request):
        """A file for each past month, and one for each day of this one."""
        folder, today = request.query["endpoint"][1:], CALENDAR.local_date(request.at)
        name, keys = folder.replace("/", "_"), {}
        for day in _days(self.first, today):
            if day < today.replace(day=1):
                keys[f"{folder}/historical/{day.year}/{name}_{day:%Y%m}.csv.gz"] = None
            else:
                keys[f"{folder}/live/{name}_{day:%Y%m%d}.csv.gz"] = None
        return [{"Key": key, "Size": 1, "LastModified": request.at} for key in keys]

    def _download(self, request):
        """A link serves once."""
        if request.query.get("sig") not in self._links:
            return Answer(403, "<Error><Code>AccessDenied</Code></Error>")
        self._links.remove(request.query["sig"])
        path = request.path.removeprefix("/files").split("/historical")[0]
        first = datetime.strptime(request.path[-13:-7] + "+0900", "%Y%m%z").date()
        days = [day for day in _days(first, first + timedelta(30)) if day.month == first.month]
        days = [day for day in days if day >= self.first]
        if path == "/equities/master":
            days = filter(CALENDAR.is_open, days)
        return Answer(200, csv_file(self._rows(path, request.at, days), _FIRST_COLUMNS[path]))

    def _rows(self, path, now, days):
        return [row for day in days for row in self._of_day(path, now, day)]

    def _of_day(self, path, now, day):
        if path == "/equities/master":
            day = day if CALENDAR.is_open(day) else CALENDAR.shift(day, 1)
            return [row | {"Date": day} for row, a, b in self.listings if a <= day <= b]
        published = time(16, 30) if "bars" in path else time(18)
        if now < datetime.combine(day, published, TOKYO.exchange.zone):
            return []
        if path == "/fins/summary":
            return sorted(self.summaries[str(day)], key=lambda row: row["DiscNo"])
        return (self.bars if path == "/equities/bars/daily" else self.others[path])[str(day)]


def csv_file(rows, columns=()):
    """The rows as a bulk file."""
    text = io.StringIO()
    writer = csv.DictWriter(text, dict.fromkeys([*columns, *(key for row in rows for key in row)]))
    writer.writeheader()
    writer.writerows(rows)
    return gzip.compress(text.getvalue().encode(), 1)


def _days(first, last):
    return [first + timedelta(n) for n in range((last - first).days + 1)]
