"""Who entered and left each saved screen, for the report and the digest."""

from collections.abc import Iterator

from meigara.render.page import Block, Bullets, Card, Grid, Link, Notice, Section, Text
from meigara.render.wording import Wording
from meigara.screening.screens import sentences
from meigara.screening.screens.result import Result
from meigara.screening.screens.saved import SavedScreens

_MOST_IN_REPORT, _UNFOLDED, _MOST_IN_DIGEST = 30, 6, 3


def only_in(result: Result, other: Result) -> list[sentences.Row]:
    """The rows of the stocks that one day picked and another did not, by place."""
    return result.picked.join(other.picked, "code", how="anti", maintain_order="left").to_dicts()


def report_blocks(saved: SavedScreens, words: Wording) -> list[Block]:
    """A card for each screen, which has results for two days. An exit comes with its reason."""

    def card(name: str, before: Result, now: Result) -> Card:
        def listed(key: str, rows: list[sentences.Row]) -> Section:
            lines = [
                Text(
                    sentences.stock_label(row, words),
                    link=Link.stock(now.market, row["code"]),
                    aside=sentences.standing(now, row["code"], words),
                )
                for row in rows[:_MOST_IN_REPORT]
            ]
            left = len(rows) - len(lines)
            rest = Text(words("page.more_rows", count=left), "muted") if left else None
            title = words(key, count=len(rows), day=before.day)
            return Section("", title, [Bullets(lines, _UNFOLDED), rest])

        entered, left = only_in(now, before), only_in(before, now)
        blocks = [
            Text(now.screen.where.text, "muted") if now.screen.where else None,
            *map(Notice, sentences.screen_hints(now.screen, words)),
            listed("screen.entered", entered),
            listed("screen.left", left),
            None if entered or left else words("screen.no_change", day=before.day),
        ]
        return Card(name, blocks, words("screen.count", count=now.picked.height))

    cards = [card(name, *days) for name, days in saved.results.items()]
    return [*map(Notice, sentences.faults(saved, words).values()), Grid(cards)]


def digest_lines(saved: SavedScreens, words: Wording) -> Iterator[tuple[str, list[str]]]:
    """The name and sentences of each screen that asks for the digest, and has changed."""

    def named(key: str, rows: list[sentences.Row]) -> str:
        labels = [sentences.stock_label(row, words) for row in rows[:_MOST_IN_DIGEST]]
        left = len(rows) - len(labels)
        more = words("screen.digest.more", count=left) if left else None
        return words(key, stocks=words.listed(*labels, more)) if rows else ""

    for name, (before, now) in saved.results.items():
        entered = named("screen.digest.entered", only_in(now, before))
        left = named("screen.digest.left", only_in(before, now))
        if now.screen.digest and (entered or left):
            yield name, list(filter(None, (entered, left)))
    for table in saved.broken:
        if table in saved.for_digest:
            yield table.removeprefix("screens."), [words("screen.digest.broken")]
