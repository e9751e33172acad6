"""The ranking, the results and an explanation, laid out for a terminal."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Column
from rich.table import Table as Grid
from rich.text import Text

from meigara.pages import sentences
from meigara.pages.company import explanation_text
from meigara.pages.company.explanation import Explanation
from meigara.pages.disclosures import Disclosure
from meigara.pages.morning import overview
from meigara.pages.ranking import Ranking, Stock
from meigara.pages.tables import Table, ranking_table
from meigara.render.escaping import plain
from meigara.render.wording import Wording

_NAME_WIDTH = 40
_INDENT = "  "
# What a narrow terminal does without, in this order.
_DISPENSABLE = ("quant", "yield", "pbr", "stability", "per", "lot", "close", "growth", "quality")
_MOVE_COLUMNS = {"rank": "rank_move", "total": "move"}
_UNLIMITED = 10_000


def print_ranking(
    console: Console, ranking: Ranking, stocks: Sequence[Stock], limit: int, words: Wording
) -> None:
    """The first `limit` of `stocks`, with as many columns as fit."""
    _print_title(console, overview.title(ranking, words), ranking, words)
    if not ranking.ranked:
        notice = words.joined(words("unranked.notice"), overview.rules_left_behind(ranking, words))
        console.print(notice, style="yellow")
    if not stocks:
        console.print(words("ranking.empty"))
        return
    table = ranking_table(ranking, stocks[:limit], words)
    roomy = console.options.update_width(_UNLIMITED)
    for column in _DISPENSABLE if ranking.ranked else _DISPENSABLE[1:]:
        if console.measure(_grid(table, words), options=roomy).maximum > console.width:
            table = table.only(*(name for name in table.columns if name != column))
    console.print(_grid(table, words))
    console.print(overview.ranking_legend(ranking, words, with_moves=False), style="dim")
    if len(stocks) > limit:
        console.print(words("ranking.shown", shown=limit, count=len(stocks)), style="dim")


def print_results(
    console: Console,
    ranking: Ranking,
    summary: str,
    disclosures: Iterable[Disclosure],
    words: Wording,
) -> None:
    """A few lines for each company that disclosed."""
    _print_title(console, overview.title(ranking, words), ranking, words)
    console.print(summary)
    for each in disclosures:
        stock = ranking.by_code[each.code]
        about = words.listed(
            words.label("sector", stock.sector),
            words("ranking.tier", tier=stock.tier) if stock.tier else "",
            "" if each.disclosed_on == ranking.day else str(each.disclosed_on),
        )
        heading = Text.assemble((_name(stock, words), "bold"), (f"  {plain(about)}", "dim"))
        _print_section(console, heading, sentences.disclosed(each, words))


def print_explanation(console: Console, explained: Explanation, words: Wording) -> None:
    """Where a stock stands and why, the answer before the detail."""
    stock, ranking = explained.stock, explained.ranking
    sector, day = plain(words.label("sector", stock.sector)), overview.title(ranking, words)
    _print_title(console, f"{_name(stock, words)} · {sector} · {day}", ranking, words)

    def section(key: str, lines: Sequence[str], **figures: object) -> None:
        if lines:
            _print_section(console, Text(words(key, **figures), "bold"), lines)

    section("explain.standing", explanation_text.standing(explained, words))
    if ranking.compared_with and (stock.rank or stock.rank_before):
        moved = explanation_text.movement(explained, words)
        section("explain.move", moved, day=ranking.compared_with)
    section("explain.review", explanation_text.review(explained, words))
    if disclosure := explained.disclosure:
        said = sentences.disclosed(disclosure, words)
        section("explain.results", said, day=disclosure.disclosed_on)
    _print_metrics(console, explained, words)
    if explained.card:
        card = explained.card.worded(words)
        verdict = [sentences.verdict(card, words), card.evaluation.summary]
        section("explain.evaluation", [*verdict, *sentences.findings(card, words)])
    section("relations.title", sentences.related(explained.relations, words))
    section("explain.signals", [f"{each.title}: {each.text}" for each in explained.readings])


def _print_title(console: Console, title: str, ranking: Ranking, words: Wording) -> None:
    console.print(title, style="bold")
    if ranking.track == "rules":
        console.print(words("track.rules_short"), style="dim")


def _print_section(console: Console, heading: Text, lines: Iterable[str]) -> None:
    console.print()
    console.print(heading)
    for line in lines:
        for piece in Text(plain(line)).wrap(console, console.width - len(_INDENT)):
            console.print(_INDENT + piece.plain.rstrip())


def _print_metrics(console: Console, explained: Explanation, words: Wording) -> None:
    figures = (
        Column(words(f"column.{name}"), justify="right") for name in ("own", "median", "score")
    )
    grid = Grid(Column(""), *figures, box=None, padding=(0, 0, 0, 2), header_style="dim")
    for pillar in explained.pillars:
        name = words("explain.pillar", pillar=words(f"pillar.{pillar.name}"), weight=pillar.weight)
        grid.add_row(Text(name), "", "", words.numbers.score(pillar.score), style="bold")
        for metric in pillar.metrics:
            name, *cells = explanation_text.metric_row(metric, words)
            grid.add_row(Text(f"  {name}"), *cells)
    console.print()
    console.print(words("explain.metrics", count=explained.sector_size), style="bold")
    console.print(grid)
    metrics = (metric for pillar in explained.pillars for metric in pillar.metrics)
    if any(each.is_market_median and each.median is not None for each in metrics):
        console.print(f"  {words('explain.few_peers')}", style="dim")


def _name(stock: Stock, words: Wording) -> str:
    return "★ " * stock.is_watched + plain(sentences.label(stock, words))


def _grid(table: Table, words: Wording) -> Grid:
    """A line a stock. Only the moves of rank and total are shown: `explain` has the parts."""
    columns: dict[str, list[Text]] = {}
    for at, name in enumerate(table.columns):
        cells = [row[at] for _, row in table.rows]
        columns[name] = [Text(cell.text, "bold" if name == "total" else "") for cell in cells]
        if name in _MOVE_COLUMNS and any(cell.aside for cell in cells):
            columns[_MOVE_COLUMNS[name]] = [Text(cell.aside, "dim") for cell in cells]
        if name == "rank":
            columns["stock"] = [Text(_name(stock, words), no_wrap=True) for stock, _ in table.rows]
    grid = Grid(box=None, padding=(0, 0, 0, 2), pad_edge=False)
    for name in columns:
        if name == "stock":
            grid.add_column(words("column.stock"), max_width=_NAME_WIDTH)
        else:
            grid.add_column(words(f"column.{name}"), justify="right", no_wrap=True)
    for texts in zip(*columns.values(), strict=True):
        grid.add_row(*texts)
    return grid
