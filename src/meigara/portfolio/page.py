"""The portfolio as a page."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date

from meigara.market.exchange import MARKETS
from meigara.portfolio.overview import MULTIPLES, Overview
from meigara.portfolio.valuing import Position
from meigara.portfolio.wording import account_name, holding_name, quantity_text
from meigara.render.page import (
    Block,
    Bullets,
    Cell,
    Chart,
    Column,
    Line,
    Link,
    Notice,
    Row,
    Section,
    Series,
    Table,
    Text,
    Tiles,
    signed,
)
from meigara.render.wording import Wording
from meigara.screening import shown


def market_blocks(found: Overview, words: Wording, attention: Sequence[Line] = ()) -> list[Block]:
    """One market: the day first, then what needs attention, and last how it is made up."""
    if not found.positions:
        later = words("portfolio.begins", day=found.begins_on) if found.begins_on else None
        return [words.joined(words("portfolio.nothing", day=found.day), later)]
    parts: dict[str, list[Block]] = {
        "attention": [Bullets(attention)],
        "positions": [_positions(found, words), *_remarks(found, words)],
        "week_ahead": [_coming(found, words)],
        "returns": _returns(found, words),
        "weights": _weights(found, words),
        "income": [_income(found, words)],
        "valuation": [_comparisons(found, words)],
    }
    sections = (
        Section(f"{found.market}_{key}", words(f"portfolio.section.{key}"), blocks)
        for key, blocks in parts.items()
    )
    unscored = None if found.scored_on else Text(words("portfolio.unscored"), "muted")
    return [*_warnings(found, words), _tiles(found, words), *sections, unscored]


def together(found: Sequence[Overview], rate: tuple[date, float] | None) -> float | None:
    """Both markets' value in yen, given a dated rate."""
    if not rate:
        return None
    return sum(each.change.value * (rate[1] if each.market == "us" else 1) for each in found)


def position_data(position: Position) -> dict[str, object]:
    """A position for programs."""
    account = position.account
    figures = ("quantity", "value", "weight", "day_change", "gain", "cost", "close", "day_return")
    facts = ("name", "kind", "is_analysed", "sector", "priced_on")
    return {
        **{"code": position.code or None, "account": account.name or None},
        **{name: getattr(position, name) for name in (*figures, *facts)},
        **{"broker": account.broker or None, "market": account.market},
        "currency": MARKETS[account.market].currency.code,
    }


def _money(amount: float | None, words: Wording, form: str = "money") -> Text:
    """Worded here and not by its column, since one page may hold two currencies."""
    return Text(words.figure(amount, form), value=amount)


def _amount(amount: float | None, words: Wording, aside: str = "") -> Text:
    """A change in money, with its sign."""
    return signed(words.numbers.signed_money(amount), value=amount, aside=aside)


def _columns(words: Wording, *specs: tuple[str, str, int]) -> list[Column]:
    return [
        Column(key, words(f"portfolio.column.{key}"), form, optional=optional)
        for key, form, optional in specs
    ]


def _warnings(found: Overview, words: Wording) -> Iterator[Block]:
    if unknown := [holding_name(each, words) for each in found.positions if each.value is None]:
        yield Notice(words("portfolio.no_value", names=unknown))
    for each in {each.code: each for each in found.positions if each.is_analysed}.values():
        if each.is_delisted or each.priced_on < found.day:
            key = "portfolio.delisted" if each.is_delisted else "portfolio.old_close"
            yield Notice(words(key, name=holding_name(each, words), day=each.priced_on))


def _tiles(found: Overview, words: Wording) -> Tiles:
    change, numbers = found.change, words.numbers
    figures: dict[str, str | Text] = {words("portfolio.column.value"): numbers.price(change.value)}
    if change.change is not None:
        day = _amount(change.change, words, numbers.change(change.day_return))
        figures[words("portfolio.stocks_day")] = day
    if change.index_return is not None:
        figures[change.index] = signed(numbers.change(change.index_return))
    if costed := [each for each in found.positions if each.gain is not None]:
        gain = sum(each.gain or 0 for each in costed)
        paid = sum(abs((each.quantity or 0) * (each.cost or 0)) for each in costed)
        is_whole = len(costed) == sum(x.kind not in ("cash", "margin") for x in found.positions)
        label = words("portfolio.column.gain" if is_whole else "portfolio.part_gain")
        figures[label] = _amount(gain, words, numbers.change(gain / paid) if paid else "")
    return Tiles(figures)


def _positions(found: Overview, words: Wording) -> Table:
    columns = _columns(
        words,
        *(("stock", "", 0), ("quantity", "figure", 2), ("cost", "price", 4), ("close", "price", 3)),
        *(("value", "money", 0), ("weight", "percent", 0), ("day_return", "change", 0)),
        *(("day_change", "figure", 1), ("gain", "figure", 0)),
    )
    accounts = list(dict.fromkeys(each.account for each in found.positions))
    rows = []
    for each in sorted(found.positions, key=lambda each: accounts.index(each.account)):
        is_marked = not each.is_analysed and each.kind != "margin"
        mark = "short" if (each.quantity or 0) < 0 else "not_analysed" if is_marked else ""
        link = Link.stock(found.market, each.code) if each.is_analysed else None
        cells: list[Cell] = [
            Text(holding_name(each, words), link=link, aside=mark and words(f"portfolio.{mark}")),
            Text(quantity_text(each.quantity, words), value=each.quantity),
            _money(each.cost if each.kind == "stock" else None, words, "price"),
            *(_money(each.close, words, "price"), _money(each.value, words), each.weight),
            *(each.day_return, _amount(each.day_change, words), _amount(each.gain, words)),
        ]
        group = account_name(each.account, words) if len(accounts) > 1 else each.account.label
        rows.append(Row(cells, group=group))
    return Table(columns, rows, is_list=True)


def _remarks(found: Overview, words: Wording) -> Iterator[Block]:
    kept = [x.priced_on for x in found.positions if not x.is_analysed and x.value is not None]
    if kept:
        yield Text(words("portfolio.file_values", day=min(kept)), "muted")
    if any((each.value or 0) < 0 for each in found.positions):
        yield Text(words("portfolio.borrowed"), "muted")


def _coming(found: Overview, words: Wording) -> Bullets:
    return Bullets(
        [
            (
                words.numbers.day(each.due_on),
                Text(f"{each.code} {each.name}:", link=Link.stock(found.market, each.code)),
                each.worded(words),
            )
            for each in found.coming
        ]
    )


def _returns(found: Overview, words: Wording) -> list[Block]:
    index, own = found.change.index, words("portfolio.column.own")
    columns = _columns(words, ("span", "", 0), ("since", "day", 1), ("own", "change", 0))
    rows: list[list[Cell]] = [
        [words(f"portfolio.span.{each.name}"), each.since, each.own, each.index]
        for each in found.spans
    ]
    series = [Series(own, [(day, value - 1) for day, value, _ in found.history])]
    # An index that begins later would not start from the same point.
    if found.history and found.history[0][2]:
        series.append(Series(index, [(day, x - 1 if x else None) for day, _, x in found.history]))
    has_index = any(level for _, _, level in found.history)
    missing = "" if has_index else words("portfolio.no_index", index=index)
    note = words.joined(words("portfolio.returns_note"), missing)
    return [
        Table([*columns, Column("index", index, "change")], rows, note=note),
        Chart(words("portfolio.span.all"), series, "change"),
    ]


def groups(found: Overview, words: Wording) -> dict[str, dict[str, list[Position]]]:
    """The positions by sector, by theme, and by stock where one is in several accounts."""
    sectors, stocks = defaultdict(list), defaultdict(list)
    for each in found.positions:
        if each.is_analysed:
            sectors[words.label("sector", each.sector)].append(each)
            stocks[holding_name(each, words)].append(each)
        else:
            kind = "other" if each.kind == "stock" else each.kind
            sectors[words(f"portfolio.kind.{kind}")].append(each)
    themes = {
        theme: [each for each in found.positions if each.is_analysed and each.code in codes]
        for theme, codes in found.themes.items()
    }
    is_spread = any(len(own) > 1 for own in stocks.values())
    return {"stock": stocks if is_spread else {}, "sector": sectors, "theme": themes}


def weights_of(members: Mapping[str, Iterable[Position]]) -> list[tuple[str, float, float]]:
    """Each group's name, value and weight, the largest first."""
    sums = (
        (name, sum(each.value or 0 for each in known), sum(each.weight or 0 for each in known))
        for name, own in members.items()
        if (known := [each for each in own if each.weight is not None])
    )
    return sorted(sums, key=lambda each: -each[1])


def _weights(found: Overview, words: Wording) -> list[Block]:
    weight = Column("weight", words("portfolio.column.weight"), "percent", bar=0)
    return [
        Table(
            [*_columns(words, (key, "", 0), ("value", "money", 0)), weight],
            [
                [Text(name, is_outside=key == "theme"), _money(value, words), share]
                for name, value, share in weights_of(members)
            ],
            title=words(f"portfolio.by.{key}"),
            note=words("portfolio.themes_note") if key == "theme" else "",
        )
        for key, members in groups(found, words).items()
    ]


def _income(found: Overview, words: Wording) -> Block:
    known = [each for each in found.income if each.amount is not None]
    if not known:
        return Text(words("portfolio.no_dividends"), "muted") if found.income else None
    sums = [(account_name(each.account, words), each.amount or 0, each.value) for each in known]
    if len(sums) > 1:
        sums.append((words("portfolio.total"), sum(x[1] for x in sums), sum(x[2] for x in sums)))
    trailing, unknown = sum(x.trailing for x in known), sum(x.unknown for x in found.income)
    note = words.joined(
        words("portfolio.income_note"),
        words("portfolio.income_trailing", amount=trailing) if trailing else "",
        words("portfolio.income_unknown", count=unknown) if unknown else "",
    )
    columns = _columns(words, ("account", "", 0), ("income", "money", 0), ("yield", "percent", 0))
    return Table(
        columns,
        [[name, _money(paid, words), paid / value] for name, paid, value in sums],
        note=note,
    )


def _comparisons(found: Overview, words: Wording) -> Table:
    columns = _columns(
        words, ("figure", "", 0), ("own", "figure", 0), ("all", "figure", 0), ("known", "share", 1)
    )

    def cell(name: str, value: float | None) -> Text:
        form = "multiple" if name in MULTIPLES else "score"
        if value is None and name in MULTIPLES and name != "pbr":
            return Text(words("figure.loss"))
        return Text(words.figure(value, form), value=value)

    rows: list[list[Cell]] = [
        [shown.label(name, words, found.market), cell(name, own), cell(name, market), coverage]
        for name, own, market, coverage in found.comparisons
    ]
    return Table(columns, rows, note=words("portfolio.valuation_note", day=found.scored_on))
