"""Yahoo's charts on loopback, adjusted for the splits up to the time of the request.

A workspace reaches it through `sources.yahoo.base_url`.
"""

import math
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from tests.support.loopback import Answer, LoopbackService

from meigara.market.calendar import TradingCalendar
from meigara.market.us import US

CALENDAR = TradingCalendar(US.exchange)
_RANGES = {"1d": 1, "1mo": 28, "3mo": 89, "1y": 365, "2y": 730, "5y": 1826, "10y": 3652}
_NOT_FOUND = {"code": "Not Found", "description": "No data found, symbol may be delisted"}
_INDEX_DAYS = {"^GSPC": ("America/New_York", time(9, 30)), "JPY=X": ("Europe/London", time.min)}


def _symbol(request):
    return unquote(request.path.rsplit("/", 1)[1])


class YahooServer(LoopbackService):
    def __init__(self):
        super().__init__()
        self.closes, self.splits = defaultdict(dict), defaultdict(dict)
        self.dividends = defaultdict(dict)  # as paid
        self.quotes = defaultdict(dict)  # more of a chart's `meta`
        self.levels = {
            "^GSPC": 6000.0,
            "JPY=X": 150.0,
        }  # on each weekday, plus its day of the month

    def asked(self, part):
        """The requests about stocks. `requests` has those for the indexes too."""
        return [each for each in super().asked(part) if _symbol(each) not in _INDEX_DAYS]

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
        code = _symbol(request)
        if code not in self.closes and code not in self.levels:
            return Answer(404, {"chart": {"result": None, "error": _NOT_FOUND}})
        since = CALENDAR.local_date(request.at) - timedelta(days=_RANGES[request.query["range"]])
        if code in self.levels:
            return self._index(code, since, request.at)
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
                **self.quotes[code],
            },
            "timestamp": list(stamps.values()),
            "indicators": {
                "quote": [quote | {"volume": [round(500_000 * f) for f in factors]}],
                "adjclose": [{"adjclose": [close and close * 0.9 for close in closes]}],
            },
        }
        if not stamps:
            chart = {"meta": chart["meta"], "indicators": {"quote": [{}], "adjclose": [{}]}}
        paid = {
            stamp: {"date": stamp, "amount": self.dividends[code][day] / factor}
            for (day, stamp), factor in zip(stamps.items(), factors, strict=True)
            if day in self.dividends[code]
        }
        events = {kind: each for kind, each in (("splits", events), ("dividends", paid)) if each}
        chart |= {"events": events} if events else {}
        return Answer(200, {"chart": {"result": [chart], "error": None}})

    def _index(self, symbol, since, now):
        zone, opening = _INDEX_DAYS[symbol]
        days = (
            now.date() - timedelta(n) for n in range(min((now.date() - since).days, 40), -2, -1)
        )
        opens = (datetime.combine(day, opening, ZoneInfo(zone)) for day in days)
        opens = [at for at in opens if at.weekday() < 5 and at <= now]
        closes = [self.levels[symbol] + at.day for at in opens]
        quote = dict.fromkeys(("open", "high", "low", "close"), closes)
        chart = {
            "meta": {
                "currency": "USD",
                "instrumentType": "INDEX",
                "exchangeTimezoneName": zone,
                "validRanges": list(_RANGES),
            },
            "timestamp": [int(at.timestamp()) for at in opens],
            "indicators": {"quote": [quote | {"volume": [0] * len(opens)}]},
        }
        return Answer(200, {"chart": {"result": [chart], "error": None}})
