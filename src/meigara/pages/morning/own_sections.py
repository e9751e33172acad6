"""The sections of the morning read that tell of the user's own stocks."""

from collections.abc import Sequence
from dataclasses import replace

from meigara.filings.page import credit
from meigara.pages.company.note import night_section
from meigara.pages.morning import overview
from meigara.pages.morning.layout import Morning
from meigara.pages.morning.stories import Story
from meigara.render.page import (
    Block,
    Bullets,
    Card,
    Cell,
    Chart,
    Column,
    Details,
    Grid,
    Link,
    Section,
    Series,
    Table,
    Text,
    Tiles,
    signed,
)

_UNFOLDED_CARDS, _PATH_DAYS = 12, 120


def opening(morning: Morning, alerts: Sequence[Block]) -> list[Block]:
    """Whatever is broken, then the user's day beside the market's."""
    briefing, words = morning.briefing, morning.words
    own, change, market = briefing.own, briefing.own.change, briefing.breadth

    def moved(label: str, move: float | None, aside: str = "") -> dict[str, Text]:
        return {} if move is None else {label: signed(words.numbers.change(move), aside=aside)}

    figures: dict[str, str | Text] = {}
    if change.change is None:
        figures |= moved(words("tile.watched"), own.mean_return)
    else:
        figures |= moved(
            words("tile.held"), change.day_return, words.numbers.signed_money(change.change)
        )
    figures |= moved(change.index, change.index_return) or moved(
        words("tile.median"), market.median
    )
    if change.value:
        figures[words("tile.value")] = words.numbers.money(change.value)
    elif market.median is not None:
        figures[words("tile.breadth")] = f"{market.rose:,} / {market.fell:,}"
    return [
        *(alerts or [None if briefing.is_sound else Text(words("health.unsound"), "warning")]),
        *(notice for notice in overview.notices(briefing, words) if notice.is_warning),
        Tiles(figures) if figures else None,
    ]


def attention_section(morning: Morning) -> Section:
    """A card for each stock with a concern, the weightiest first."""
    cards = _story_cards(morning, "attention")
    is_calm = morning.briefing.own.stocks and not cards
    calm = morning.words("day.no_attention") if is_calm else None
    return morning.section("attention", Grid(cards, _UNFOLDED_CARDS), calm)


def results_section(morning: Morning) -> Section:
    """A card for each other stock that disclosed."""
    return morning.section(
        "own_results", Grid(_story_cards(morning, "own_results"), _UNFOLDED_CARDS)
    )


def week_ahead_section(morning: Morning) -> Section:
    """The results and ex-dividend dates of the next seven days."""
    words, market = morning.words, morning.briefing.ranking.market
    lines = [
        (
            Text(words.numbers.near_day(each.due_on), "strong"),
            Text(f"{each.code} {each.name}", link=Link.stock(market, each.code)),
            Text(each.worded(words), "muted"),
        )
        for each in morning.briefing.own.coming
    ]
    return Section("week_ahead", words("week_ahead.title"), [Bullets(lines, _UNFOLDED_CARDS)])


def company_notes_section(morning: Morning) -> Section:
    """The notes that the model wrote tonight."""
    return night_section(morning.briefing.company_notes, morning.briefing.ranking, morning.words)


def prices_and_news_section(morning: Morning) -> Section:
    """Every watched stock's price change, the best first, and then the lesser news."""
    briefing, words = morning.briefing, morning.words
    own = briefing.own
    told = [each for each in morning.stories if each.stock.code in own.stocks]
    columns = [
        Column("stock", words("column.stock")),
        Column("day_return", words("portfolio.column.day_return"), "change"),
        Column("close", words("column.close"), "price"),
        Column("day_change", words("portfolio.column.day_change"), "figure"),
        Column("value", words("portfolio.column.value"), "money"),
    ][: None if own.title == "holdings" else 3]

    def row(story: Story) -> list[Cell]:
        stock, amount = story.stock, story.stock.day_change
        change = (
            None if amount is None else signed(words.numbers.signed_money(amount), value=amount)
        )
        close = stock.closes[-1].close if stock.closes else None
        cells: list[Cell] = [
            _story_name(morning, story),
            stock.day_return,
            close,
            change,
            stock.value or None,
        ]
        return cells[: len(columns)]

    by_move = sorted(told, key=lambda x: (x.stock.day_return is None, -(x.stock.day_return or 0)))
    news: list[tuple[str | Text, ...]] = [
        (_story_name(morning, x), "·", *x.other) for x in told if x.section == "own_news"
    ]
    readings: list[tuple[str | Text, ...]] = [
        (_story_name(morning, each), *found)
        for each in told
        if (found := morning.readings(each.stock.code))
    ]
    filings = (news.filing for found in briefing.filings.values() for news in found)
    return morning.section(
        "watchlist",
        Table(columns, list(map(row, by_move)), is_list=True),
        Section("", words("section.own_news"), [Bullets(news, _UNFOLDED_CARDS)]),
        Details(words("section.signals"), [Bullets(readings)]),
        Text(words("stock.not_listed", codes=briefing.unlisted), "muted")
        if briefing.unlisted
        else None,
        credit(filings, words),
        title=own.title,
    )


def _story_name(morning: Morning, story: Story) -> Text:
    return Text(story.label, link=Link.stock(morning.briefing.ranking.market, story.stock.code))


def _story_cards(morning: Morning, section: str) -> list[Card]:
    """What needs attention leads a card, and the rest of its results and news follow."""
    words = morning.words

    def card(story: Story, has_chart: bool) -> Card:
        stock, move = story.stock, story.stock.day_return
        path = [(at, each.adjusted) for at, each in enumerate(stock.closes[-_PATH_DAYS:])]
        rest = story.results + story.other
        blocks = [
            Bullets([text for _, text in story.concerns] or rest),
            Bullets([replace(text, tone="muted") for text in rest if story.concerns]),
            Chart(words("stock.price_path"), [Series("", path)], is_small=True)
            if has_chart
            else None,
            Text(words("day.holding", value=stock.value, weight=stock.weight), "muted")
            if stock.value
            else None,
        ]
        change = "" if move is None else signed(words.numbers.change(move))
        return Card(_story_name(morning, story), blocks, change, morning.anchor(stock.code))

    told = (each for each in morning.stories if each.section == section)
    return [card(each, at < _UNFOLDED_CARDS) for at, each in enumerate(told)]
