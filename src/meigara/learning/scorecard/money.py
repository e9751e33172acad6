"""The scorecard in money: what holding each ranking's top stocks would have made."""

from collections.abc import Mapping, Sequence
from datetime import date

import polars as pl

from meigara import clock
from meigara.learning import records
from meigara.learning.periods import Sampling
from meigara.learning.scorecard.figures import FeeInMoney, Held, Money
from meigara.learning.shadow import RANKED_TOTAL
from meigara.learning.simulation.curves import PERIOD_DAYS, lead
from meigara.learning.simulation.engine import Floats, Frictions, simulate
from meigara.learning.simulation.panel import Panel
from meigara.learning.simulation.reading import has_delistings, read_panel
from meigara.portfolio.positions import read_positions
from meigara.settings.evaluator import Track
from meigara.storage.access import MarketContext


def read_money(
    context: MarketContext,
    last: date,
    passing: pl.DataFrame,
    shadows: Mapping[Track, pl.DataFrame],
    *,
    with_holdings: bool,
) -> Money | None:
    """Each ranking from its own first day. None until a scored day has a day after it."""
    passing = passing.filter(pl.col("date") < last)
    if passing.is_empty():
        return None
    days, settings = context.market.calendar.days(passing["date"][0], last), context.settings
    panel = read_panel(context, days, passing["code"].unique().to_list())
    held = []
    for track, shadow in shadows.items():
        rows = shadow.join(passing, ["date", "code"], how="semi").with_columns(total=RANKED_TOTAL)
        if rows.height:
            totals = ["total", "total_learned", *(["total_baseline"] if track == "model" else [])]
            held += _held(context, panel, rows, passing, totals, track)
    held += _held(context, panel, passing, passing, ["quant_score"], None)
    of_model = {each.name: each for each in held if each.track == "model"}
    return Money(
        held=tuple(held),
        cost=settings.learning.trading_cost,
        only_survivors=not has_delistings(context, days[0], last),
        has_dividends=bool(panel.prices.dividends.any()),
        dividends_estimated=bool(panel.is_estimated.any()),
        fee=_fee(context, last, of_model, with_holdings=with_holdings),
    )


def _held(
    context: MarketContext,
    panel: Panel,
    rows: pl.DataFrame,
    passing: pl.DataFrame,
    scores: Sequence[str],
    track: Track | None,
) -> list[Held]:
    """Rebalanced on every 20th day that has rows. A track that stopped ends one period later."""
    settings = context.settings.learning
    sampling = Sampling(context.market.calendar, PERIOD_DAYS, settings.min_periods)
    screened = sampling.periods(rows["date"].unique().sort().to_list())
    numbers = [panel.days.index(day) for day in screened]
    days = panel.days[numbers[0] : numbers[-1] + PERIOD_DAYS + 1]
    rows, passing = (each.filter(pl.col("date").is_in(screened)) for each in (rows, passing))

    def equity(stocks: pl.DataFrame) -> Floats:
        picks = panel.by_day(panel.placed(stocks), numbers)
        record = simulate(panel.prices, picks, Frictions(settings.trading_cost))
        return record.equity[: len(days)]

    whole, found = equity(passing), []
    for name in scores:
        ranked = rows.drop_nulls(name).sort("date", name, "code", descending=[False, True, False])
        if ranked.height:
            own = equity(ranked.filter(pl.int_range(pl.len()).over("date") < settings.top_n))
            ahead = lead(days, own, whole, settings.min_periods)
            returns = float(own[-1] - 1), float(whole[-1] - 1)
            found.append(Held(name, track, days[0], days[-1], *returns, ahead))
    return found


def _fee(
    context: MarketContext, day: date, held: Mapping[str, Held], *, with_holdings: bool
) -> FeeInMoney | None:
    if "total" not in held:
        return None
    market, total, by_rules = context.market, held["total"], held.get("total_baseline")
    today = context.as_of(max(day, market.calendar.local_date(clock.now())))
    positions = read_positions(today) if with_holdings else []
    owned = sum(each.value or 0 for each in positions if each.is_analysed)
    size = owned if owned > 0 else context.settings.learning.portfolio_size[market.id]
    spent_usd = records.spent_usd(context.store, market.id)
    rates = context.as_of(day).indexes([f"USD{market.currency}"])["close"].drop_nulls()
    rate = 1 if market.currency == "USD" else rates[-1] if len(rates) else None
    return FeeInMoney(
        portfolio_size=size,
        is_holdings=owned > 0,
        over_equal_weight=size * total.lead.total,
        over_rules=size * (total.total_return - by_rules.total_return) if by_rules else None,
        spent_usd=spent_usd,
        spent=spent_usd * rate if rate else None,
    )
