"""The price features, the twelve-month figures and robust z, one stock and one day at a time.

Slow and plain on purpose: it starts from a stock's very first bar and shares no code with `src/`.
"""

import math
from statistics import fmean, median, stdev


def believed(closes, low, high, confirmed):
    """Each day's accepted close or None, whether it was suspect, and when its history began."""
    days, level, last_accepted, last_close, began = [], [], None, None, None
    for day, close in enumerate(closes):
        suspect = False
        if close is not None:
            if last_close is None or day - last_close - 1 > 250:
                began = day
            elif day not in confirmed and not low <= close / last_accepted <= high:
                level = [*level, close] if level and low <= close / level[-1] <= high else [close]
                suspect = len(level) <= 20
                began = began if suspect else day
            if not suspect:
                last_accepted, level = close, []
            last_close = day
        days.append((None if suspect else close, suspect, began))
    return days


def price_features(days, values, today):
    """`days` comes from `believed`, and `values` are the traded values."""
    began = days[today][2]
    start = today + 1 if began is None else began
    trades = [day for day in range(start, today + 1) if days[day][0] is not None]
    suspects = [day for day in range(max(start, today - 249), today + 1) if days[day][1]]
    features = {"has_suspect_price": bool(suspects) and suspects[-1] > trades[-1]}
    if not trades or today - trades[-1] >= 250:
        return features | {"history_days": None, "return_60": None, "traded_value_20": None}

    def price(day):
        closes = [days[d][0] for d in range(max(began, day - 5), day + 1) if days[d][0]]
        return closes[-1] if closes else None

    def change(earlier, later):
        return price(later) / price(earlier) - 1 if price(earlier) and price(later) else None

    length = today - began + 1
    returns = [r for d in range(today - 59, today + 1) if (r := change(d - 1, d)) is not None]
    year = filter(None, map(price, range(today - 249, today + 1)))
    month = [values[d] if days[d][0] else 0 for d in range(max(0, today - 19), today + 1)]
    has_volatility = length > 60 and len(returns) >= 40
    return features | {
        "history_days": min(length, 250),
        "days_since_trade": today - trades[-1],
        "return_60": change(today - 60, today),
        "return_120": change(today - 120, today),
        "momentum_12_1": change(today - 250, today - 20),
        "drawdown": price(today) / max(year) - 1 if price(today) else None,
        "volatility_60": stdev(returns) * math.sqrt(252) if has_volatility else None,
        "traded_value_20": median(month) if length >= 20 else None,
    }


def trailing(statements, item, day):
    """Last year + this year to date - last year to the same date, from cumulative statements."""
    known = [row for row in statements if row["disclosed_on"] <= day and row["period_end"]]
    periods = {
        (row["period_start"], row["period_end"]): row[item]
        for row in known
        if row[item] is not None
    }
    if not periods:
        return None
    start, end = max(periods, key=lambda period: (period[1], -period[0].toordinal()))
    if (end - start).days > 355:
        return periods[start, end]
    pieces = [
        [amount for (first, last), amount in periods.items() if fits(first, last)]
        for fits in (
            lambda first, last: (start - last).days == 1 and (last - first).days > 355,
            lambda first, last: 355 < (start - first).days < 380 and 355 < (end - last).days < 380,
        )
    ]
    return pieces[0][0] + periods[start, end] - pieces[1][0] if all(pieces) else None


def core_net_income(statements, day):
    """For a company with no outlying quarter."""
    net, ordinary = (trailing(statements, item, day) for item in ("net_income", "ordinary_profit"))
    if net is None or ordinary is None:
        return net
    return min(net, ordinary if ordinary < 0 else 0.8 * ordinary)


PILLARS = {
    "value": "core_earnings_yield core_forecast_yield book_to_price cash_flow_yield dividend_yield",
    "quality": "core_roe operating_margin equity_ratio accruals",
    "growth": "sales_growth core_profit_growth core_forecast_growth",
    "momentum": "return_60 return_120 momentum_12_1 drawdown",
    "stability": "volatility_60",
}
FINANCE = ("銀行業", "保険業", "証券、商品先物取引業", "その他金融業", "Financials")


def scores(row, rows):
    """Each default metric's score and each pillar of one of a day's `rows`."""
    found = {}
    for pillar, metrics in PILLARS.items():
        parts = []
        for metric in metrics.split():
            sign = -1 if metric in ("accruals", "volatility_60") else 1
            score = found[f"{metric}_score"] = metric_score(row, rows, metric, sign)
            having = sum(other[metric] is not None for other in rows)
            if suits(row, metric) and having >= len(rows) / 2:
                parts.append(50 if score is None else score)
        found[f"{pillar}_score"] = fmean(parts or [50])
    return found


def suits(row, metric):
    return metric not in ("cash_flow_yield", "accruals") or row["sector"] not in FINANCE


def is_scored(row, metric):
    if row[metric] is None or not suits(row, metric):
        return False
    return metric != "book_to_price" or row[metric] > 0


def metric_score(row, rows, metric, sign):
    if not is_scored(row, metric):
        return None
    valued = [other for other in rows if is_scored(other, metric)]
    sector = [other for other in valued if other["sector"] == row["sector"]]
    peers = [other[metric] for other in (sector if len(sector) >= 8 else valued)]
    centre = median(peers)
    deviations = [abs(value - centre) for value in peers]
    spread = 1.4826 * median(deviations) or 1.2533 * fmean(deviations)
    z = sign * (row[metric] - centre) / spread if spread else 0
    return 50 + max(-3, min(3, z)) * 50 / 3
