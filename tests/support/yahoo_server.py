"""Yahoo's charts on loopback, adjusted for the splits up to the time of the request.

A workspace reaches it through `sources.yahoo.base_url`.
"""

import math
from collections import defaultdict
from datetime import date, timedelta

from tests.support.loopback import Answer, LoopbackService

from meigara.market.calendar import TradingCalendar
from meigara.market.us import US

CALENDAR = TradingCalendar(US.exchange)
_RANGES = {"1d": 1, "1mo": 28, "3mo": 89, "1y": 365, "2y": 730, "5y": 1826, "10y": 3652}
_NOT_FOUND = {"code": "Not Found", "description": "No data found, symbol may be delisted"}


class YahooServer(LoopbackService):
    def __init__(self):
        super().__init__()
        self.closes, self.splits = defaultdict(dict), defaultdict(dict)

    def trade(self, code, first, last, close, split=None):
        """A close as traded on each trading day of a range, the first being `split`'s ex-date.

        A close of None is a bar that has a volume but no prices yet.
        """
        days = CALENDAR.days(date.fromisoformat(first), date.fromisoformat(last))
        self.closes[code] |= dict.fromkeys(days, close)
        if split:
            self.splits[code][days[0]] = split

    def serve(self, market):
        """Offer a synthetic market."""
        bars = market.prices.select("code", "date", "close", "split_ratio")
        for code, day, close, ratio in bars.drop_nulls().iter_rows():
            self.trade(code, str(day), str(day), close, ratio if ratio != 1 else None)

    def answer(self, request):
        if "/v8/finance/chart/" not in request.path:
            return Answer(200, "crumb" if "getcrumb" in request.path else "")
        code = request.path.rsplit("/", 1)[1]
        if code not in self.closes:
            return Answer(404, {"chart": {"result": None, "error": _NOT_FOUND}})
        since = CALENDAR.local_date(request.at) - timedelta(days=_RANGES[request.query["range"]])
        # A session under way already has a bar.
        opens = {day: CALENDAR.opens_at(day) for day in sorted(self.closes[code]) if day >= since}
        stamps = {day: int(at.timestamp()) for day, at in opens.items() if at <= request.at}
        splits = {day: ratio for day, ratio in self.splits[code].items() if day in stamps}
        factors = [math.prod(r for on, r in splits.items() if on > day) for day in stamps]
        traded = map(self.closes[code].get, stamps)
        closes = [close and close / f for close, f in zip(traded, factors, strict=True)]
        quote = dict.fromkeys(("open", "high", "low", "close"), closes)
        events = {
            stamps[day]: {"date": stamps[day], "numerator": ratio, "denominator": 1}
            for day, ratio in splits.items()
        }
        chart = {
            "meta": {
                "currency": "USD",
                "instrumentType": "EQUITY",
                "exchangeTimezoneName": "America/New_York",
                "validRanges": list(_RANGES),
            },
            "timestamp": list(stamps.values()),
            "indicators": {
                "quote": [quote | {"volume": [round(500_000 * f) for f in factors]}],
                "adjclose": [{"adjclose": [close and close * 0.9 for close in closes]}],
            },
        }
        if not stamps:
            chart = {"meta": chart["meta"], "indicators": {"quote": [{}], "adjclose": [{}]}}
        chart |= {"events": {"splits": events}} if events else {}
        return Answer(200, {"chart": {"result": [chart], "error": None}})
