"""The user's own part in a stock: their positions and theses."""

from dataclasses import dataclass
from datetime import date

from meigara.pages.stored_day import StoredDay
from meigara.portfolio import holdings
from meigara.portfolio.positions import read_positions
from meigara.portfolio.theses import theses, tripwires
from meigara.portfolio.theses.page import stock_section
from meigara.portfolio.theses.theses import Thesis
from meigara.portfolio.theses.tripwires import Tripwire
from meigara.portfolio.valuing import Position
from meigara.render.page import Block, Column, Section, Table
from meigara.render.wording import Wording


@dataclass(frozen=True)
class Mine:
    """The user's own part in a stock. It is for their eyes only."""

    day: date
    positions: list[Position]
    theses: list[Thesis]
    tripwires: list[Tripwire]


def read_mine(day: StoredDay, code: str) -> Mine:
    """The positions in a stock on the day, its theses, and the tripwires that watch over it."""
    store, market = day.store, day.market.id
    is_held = code in holdings.codes(store, market, day.day)
    positions = read_positions(day.as_of, day.settings.report.language) if is_held else []
    return Mine(
        day.day,
        [each for each in positions if each.code == code],
        theses.read(day.context, day.day, code),
        tripwires.of_stock(store, market, day.run.track, day.day, code),
    )


def own_sections(mine: Mine, words: Wording) -> list[Block]:
    """The user's positions and theses."""
    formats = {"quantity": "figure", "cost": "price", "value": "price", "weight": "percent"}
    columns = [
        Column("account", words("portfolio.column.account")),
        *(Column(key, words(f"portfolio.column.{key}"), form) for key, form in formats.items()),
        Column("gain", words("portfolio.column.gain"), "price"),
    ]
    rows = [
        [each.account.label or words("portfolio.unnamed")]
        + [getattr(each, column.key) for column in columns[1:]]
        for each in mine.positions
    ]
    return [
        Section("position", words("past.position"), [Table(columns, rows)] if rows else []),
        stock_section(mine.theses, mine.tripwires, mine.day, words),
    ]
