"""J-Quants V2 on loopback: its key, plan window, rate limit, pages and hours of publication."""

from collections import defaultdict
from datetime import date, datetime, time, timedelta

from tests.support.loopback import Answer, LoopbackService

from meigara.market.calendar import TradingCalendar
from meigara.market.tokyo import TOKYO

KEY = "jq-invented-key-5d1c"
CALENDAR = TradingCalendar(TOKYO.exchange)
_PUBLISHED = {"/v2/equities/bars/daily": time(16, 30), "/v2/fins/summary": time(18)}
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
                NP=row["net_income"],
                TA=row["total_assets"],
                Eq=row["equity"],
                ShOutFY=row["shares_outstanding"],
            )

    def answer(self, request):
        if request.headers.get("x-api-key") != KEY:
            return Answer(403, {"message": "The incoming api key is invalid or expired."})
        if request.path not in ("/v2/equities/master", *_PUBLISHED):
            return Answer(403, {"message": "The requested endpoint does not exist."})
        before = self.requests[-self.per_minute - 1 : -self.per_minute]
        if before and request.at - before[0].at < timedelta(minutes=1):
            self.was_overrun = True
            return Answer(429)
        day, today = date.fromisoformat(request.query["date"]), CALENDAR.local_date(request.at)
        last = today - timedelta(days=self.delay_days) if self.delay_days else None
        if not self.first <= day <= (last or date.max):
            covers = f"Your subscription covers the following dates: {self.first} ~ {last or ''}."
            return Answer(400, {"message": f"{covers} If you want more data, please check"})
        rows, start = self._rows(request, day), int(request.query.get("pagination_key", 0))
        end = start + self.page_size
        more = {"pagination_key": str(end)} if end < len(rows) else {}
        return Answer(200, {"data": rows[start:end]} | more)

    was_overrun = False

    def _rows(self, request, day):
        if request.path not in _PUBLISHED:
            day = day if CALENDAR.is_open(day) else CALENDAR.shift(day, 1)
            return [row | {"Date": day} for row, a, b in self.listings if a <= day <= b]
        if request.at < datetime.combine(day, _PUBLISHED[request.path], TOKYO.exchange.zone):
            return []
        if "bars" in request.path:
            return self.bars[str(day)]
        return sorted(self.summaries[str(day)], key=lambda row: row["DiscNo"])
