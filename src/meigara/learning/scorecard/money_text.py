"""The scorecard's money in sentences and a table."""

from meigara.learning.scorecard.figures import FeeInMoney, Held, Money
from meigara.learning.simulation.text import points
from meigara.render.numbers import MISSING
from meigara.render.page import Cell, Column, Section, Table, signed
from meigara.render.wording import Wording


def made(held: Held, top_n: int, words: Wording) -> str:
    """What a ranking's top stocks made, against equal weight."""
    return words("scorecard.money.made", n=top_n, **vars(held))


def fee_against_lead(fee: FeeInMoney, words: Wording) -> str:
    """The lead on the user's sum, and what is left of it after the model's bill."""

    def amount(value: float) -> str:
        return ("+" if value > 0 else "") + words.numbers.money(value)

    key, size = "scorecard.money.fee", fee.portfolio_size
    net = None if fee.spent is None else amount(fee.over_equal_weight - fee.spent)
    return words.joined(
        words(
            f"{key}.{'holdings' if fee.is_holdings else 'size'}",
            size=size,
            lead=amount(fee.over_equal_weight),
        ),
        None if fee.over_rules is None else words(f"{key}.rules", lead=amount(fee.over_rules)),
        words(f"{key}.net", spent=fee.spent, net=net) if net else words(f"{key}.no_rate"),
    )


def money_section(money: Money | None, top_n: int, words: Wording) -> Section:
    """Every ranking's top stocks beside equal weight. It is empty while there is no record."""
    title = words("scorecard.money.title")
    if money is None:
        return Section("money", title, [])
    formats = {
        "from": "",
        "top": "change",
        "whole": "change",
        "lead": "figure",
        "interval": "figure",
    }
    columns = [
        Column(key, words(f"scorecard.money.head.{key}", n=top_n), form)
        for key, form in formats.items()
    ]
    paid = "estimated" if money.dividends_estimated else "paid" if money.has_dividends else "none"
    note = words.joined(
        words("scorecard.money.note", n=top_n, cost=money.cost),
        words(f"scorecard.money.dividends.{paid}"),
    )
    rows = [_row(each, words) for each in money.held]
    return Section("money", title, [Table([Column("name", ""), *columns], rows, note=note)])


def _row(held: Held, words: Wording) -> list[Cell]:
    track, lead = held.track and words(f"scorecard.track.{held.track}"), held.lead
    ends = {"low": words.numbers.change(lead.low), "high": words.numbers.change(lead.high)}
    return [
        words(f"scorecard.money.name.{held.name}", track=track),
        str(held.first_day),
        held.total_return,
        held.equal_weight,
        signed(points(lead.total), value=lead.total),
        MISSING if lead.low is None else words("scorecard.range", **ends),
    ]
