"""The page of a screen's result."""

from collections import Counter
from collections.abc import Mapping

import polars as pl

from meigara.render.escaping import shortened
from meigara.render.page import Block, Cell, Column, Link, Notice, Page, Section, Table, Text
from meigara.render.wording import Wording
from meigara.screening.checks import doubts
from meigara.screening.definitions import is_financial
from meigara.screening.formulas import names
from meigara.screening.formulas.own_metrics import own_metrics
from meigara.screening.metrics import METRICS
from meigara.screening.rebounds import DOUBLED, RATES
from meigara.screening.screens import sentences
from meigara.screening.screens.result import Figure, Result
from meigara.screening.screens.screen import examples
from meigara.settings import Settings

_OF_EVERY_ROW = ("market", "date", "place", "code", "name", "sector", "rank_value")
_LONGEST_HEADING = 40
# By code, where a business score is not of today's rubric: its origin, and the mark for that.
Origins = Mapping[str, tuple[str, str]]


def screen_page(
    result: Result, words: Wording, part: slice = slice(None), origins: Origins | None = None
) -> Page:
    """The picked stocks, or a `part` of them, and how the others fell away. Its data has all."""
    screen, market = result.screen, words(f"market.{result.market}")
    name = screen.name or words("screen.title")
    newer = result.priced_until
    counts = {"matching": result.matching, "passing": result.passing.height}
    unranked, shown = result.matching - result.ranked, result.picked[part]
    blocks: list[Block] = [
        Text(screen.where.text, "muted") if screen.where else None,
        *map(Notice, sentences.screen_hints(screen, words)),
        Notice(words("screen.newer", day=newer)) if newer else None,
        words.joined(
            words("screen.matches", **counts),
            words("screen.unranked", count=unranked) if unranked else None,
            words("screen.order", formula=screen.rank_by.text) if result.ranked else None,
            words("screen.top", top=screen.top) if result.picked.height < result.ranked else None,
        ),
        Section("stocks", words("screen.stocks"), [_stocks(result, shown, words, origins or {})]),
        *(Text(remark, "muted") for remark in _whose(shown, words, origins or {})),
        *(Text(remark, "muted") for remark in _remarks(result, shown, words)),
        Section("conditions", words("screen.conditions"), [_cuts(result, words)]),
    ]
    title = f"{name} · {market} · {words.numbers.day(result.day)}"
    return Page(title, words, blocks, data=lambda: screen_rows(result))


def screen_rows(result: Result) -> pl.DataFrame:
    """The picked stocks for programs: a figure under its name, or else as it was written."""
    figures = (pl.col(each.key).alias(each.column.name) for each in _shown(result))
    return result.picked.with_columns(market=pl.lit(result.market)).select(*_OF_EVERY_ROW, *figures)


def offered_names(settings: Settings, words: Wording) -> dict[str, str]:
    """Every name that a formula may use, with its label."""
    columns = {**own_metrics(settings), **names.NAMES}
    return {name: column.label(words.language) for name, column in columns.items()}


def _shown(result: Result) -> list[Figure]:
    """Each figure once, however it was spelt, less those that every row has anyway."""
    by_name = {figure.column.name: figure for figure in result.figures.values()}
    return [figure for name, figure in by_name.items() if name not in _OF_EVERY_ROW]


def _stocks(result: Result, rows: pl.DataFrame, words: Wording, origins: Origins) -> Table:
    figures = _shown(result)

    def cells(row: sentences.Row) -> list[Cell]:
        link = Link.stock(result.market, row["code"])
        _, mark = origins.get(row["code"], ("", ""))
        return [
            row["place"],
            Text(sentences.stock_label(row, words) + mark, link=link),
            words.label("sector", row["sector"]),
            *(
                Text(sentences.figure_text(each.column, row[each.key], words), value=row[each.key])
                for each in figures
            ),
        ]

    columns = [
        Column("place", "#", "count", starts_low=True),
        Column("stock", words("column.stock")),
        Column("sector", words("column.sector"), optional=1),
        *(
            Column(column.name, shortened(column.label(words.language), _LONGEST_HEADING), "figure")
            for column, _ in figures
        ),
    ]
    return Table(columns, list(map(cells, rows.iter_rows(named=True))))


def _whose(rows: pl.DataFrame, words: Wording, origins: Origins) -> list[str]:
    counts = Counter(origins[code] for code in rows["code"] if code in origins)
    return [
        words(f"origin.ranking.{name}", mark=mark, count=count, all=rows.height)
        for (name, mark), count in sorted(counts.items())
    ]


def _remarks(result: Result, rows: pl.DataFrame, words: Wording) -> list[str]:
    """What could mislead about the stocks shown: doubtful data, unsuited figures, and rebounds."""
    said = [
        f"{sentences.stock_label(row, words)}: {words.joined(*doubts.worded(row['doubts'], words))}"
        for row in rows.drop_nulls("doubts").iter_rows(named=True)
    ]
    read = dict.fromkeys(name for formula in result.screen.formulas for name in formula.names)
    unsuited = [
        METRICS[name].label(words.language)
        for name in read
        if name in METRICS and METRICS[name].suits == "non_financial"
    ]
    if unsuited and (count := sum(map(is_financial, rows["sector"]))):
        said.append(words("screen.financial", count=count, figures=words.listed(*unsuited)))
    rates = [pl.col(each.key) > DOUBLED for each in _shown(result) if each.column.name in RATES]
    if rates and (count := rows.filter(pl.any_horizontal(rates)).height):
        said.append(words("screen.rebounds", count=count))
    return said


def _cuts(result: Result, words: Wording) -> Table:
    listed, passing = result.rows.height, result.passing.height
    rows: list[list[Cell]] = [
        [words("screen.filters", listed=listed), listed - passing, None, passing],
    ]
    for cut in result.cuts():
        rows.append([cut.condition.text, cut.removed, cut.unknown, cut.left])
    if unranked := result.matching - result.ranked:
        order = words("screen.ranked_by", formula=result.screen.rank_by.text)
        rows.append([order, None, unranked, result.ranked])
    columns = [
        Column("condition", words("screen.column.condition")),
        *(Column(x, words(f"screen.column.{x}"), "count") for x in ("removed", "unknown", "left")),
    ]
    has_unknown = any(row[2] for row in rows)
    return Table(columns, rows, note=words("screen.unknown") if has_unknown else "")


def screens_page(settings: Settings, words: Wording) -> Page:
    """The saved screens and the examples, as they are written."""
    keys = ("where", "rank_by", "top", "market")
    rows: list[list[Cell]] = [
        [
            Text(name, aside="" if name in settings.screens else words("screen.example")),
            *(str(table.get(key, "")) for key in keys),
        ]
        for name, table in {**settings.screens, **examples(), **settings.screens}.items()
    ]
    columns = [Column(key, key) for key in ("name", *keys)]
    return Page(words("screen.list"), words, [Table(columns, rows, is_list=True)])


def names_page(settings: Settings, words: Wording) -> Page:
    """The names that a formula may use. Each label can be written in its name's place."""
    every = {**own_metrics(settings), **names.NAMES}.values()
    rows = [[each.name, each.label(words.language), each.unit] for each in every]
    columns = [Column(key, key) for key in ("name", "label", "unit")]
    return Page(words("screen.names"), words, [Table(columns, rows)])
