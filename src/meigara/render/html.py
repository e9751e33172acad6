"""A page as HTML: a saved file that needs nothing else, or a fragment for the dashboard."""

import base64
import hashlib
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache
from html import escape
from importlib.resources import files

from meigara.render.escaping import printable
from meigara.render.numbers import MINUS
from meigara.render.page import (
    Block,
    Browsing,
    Bullets,
    Card,
    Chart,
    Column,
    Details,
    Grid,
    Line,
    Link,
    Notice,
    Page,
    Row,
    Section,
    Table,
    Text,
    Tiles,
    present,
    runs,
    walk,
)
from meigara.render.wording import Wording

_COMMAND = re.compile(r"`([^`]+)`")
# A browser may break a line between a minus and the currency's sign.
_NEGATIVE_AMOUNT = re.compile(rf"{MINUS}[¥$]\d")
_PLAIN_FIGURE = re.compile(r"[0-9.]+[%×倍]?|–")
_MOST_COLUMNS = 24
_Scale = tuple[float, float]  # the least value, and the span
_SHELL = """<!doctype html>
<html lang="{language}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta name="referrer" content="no-referrer">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; \
form-action 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{checksum}'">
<link rel="icon" href="data:,">
<title>Meigara: {title}</title>
<style>{style}</style>
</head>
<body>
<main>
<div class=brand>MEIGARA</div>
<h1>{title}</h1>
{body}
</main>
<script>{script}</script>
</body>
</html>
"""


def as_html(page: Page) -> str:
    """One file, whose policy lets nothing out and allows its own script alone."""
    from meigara.render.charts import draw_svg

    anchors = {_id(b.anchor) for b in walk(page.blocks) if isinstance(b, Card) and b.anchor}
    body = as_fragment(page, lambda to: f"#{_id(to)}" if _id(to) in anchors else None, draw_svg)
    checksum = base64.b64encode(hashlib.sha256(script().encode()).digest()).decode()
    return _SHELL.format(
        language=page.words.language,
        title=_safe(page.title),
        style=stylesheet(),
        body=body,
        script=script(),
        checksum=checksum,
    )


def as_fragment(
    page: Page, href: Callable[[Link], str | None], draw: Callable[[Chart, Wording], str]
) -> str:
    """What goes under the title. It needs `stylesheet()`, and `script()` to browse a table.

    `href` gives the address of a link within Meigara, or None to leave it as text.
    `draw` gives a chart's markup, which goes under its title.
    """
    writer, blocks = _Writer(page.words, href, draw), present(page.blocks)
    sections = [each for each in blocks if isinstance(each, Section)]
    opening = blocks.index(sections[0]) if sections else len(blocks)
    menu = "".join(f'<a href="#{_safe(s.key)}">{_safe(s.nav)}</a>' for s in sections if s.nav)
    return (
        f"{writer.blocks(blocks[:opening], 2)}\n"
        f"{menu and f'<nav class=sections>{menu}</nav>'}{writer.blocks(blocks[opening:], 2)}"
    )


@cache
def stylesheet() -> str:
    """The style of every page. On a phone a list's cell is labelled from its table's `--c1`..."""
    rule = ".list td:nth-child({0}){{--heading:var(--c{0})}}"
    return _asset("page.css") + "".join(map(rule.format, range(1, _MOST_COLUMNS + 1)))


@cache
def script() -> str:
    """Browsing of tables, and the opening of a folded card that a link leads to."""
    return _asset("page.js")


@dataclass(frozen=True)
class _Writer:
    words: Wording
    href: Callable[[Link], str | None]
    draw: Callable[[Chart, Wording], str]

    def blocks(self, blocks: Iterable[Block], level: int) -> str:
        return "\n".join(self.block(block, level) for block in present(blocks))

    def block(self, block: Block, level: int) -> str:
        match block:
            case Section(key, title, blocks):
                inner = _heading(_safe(title), level) + self.blocks(blocks, level + 1)
                return f"<section{_id_of(key)}>{inner}</section>"
            case Card(title, blocks, figure, anchor):
                beside = f"<div class=figure>{self.line(figure)}</div>" if figure else ""
                name = _id_of(_id(anchor)) if anchor else ""
                header = f"<header>{_heading(self.line(title), level)}{beside}</header>"
                return (
                    f"<article class=card{name}>{header}{self.blocks(blocks, level + 1)}</article>"
                )
            case Grid(blocks, shown):
                items = [self.block(each, level) for each in present(blocks)]
                return self.folded("<div class=grid>{}</div>", items, shown)
            case Bullets(lines, shown):
                items = [f"<li>{self.line(each)}</li>" for each in lines if runs(each)]
                return self.folded("<ul>{}</ul>", items, shown)
            case Details(summary, blocks):
                inner = self.blocks(blocks, level)
                return f"<details><summary>{self.line(summary)}</summary>{inner}</details>"
            case Notice(text, is_warning):
                return f'<p class="notice{" urgent" * is_warning}">{self.line(text)}</p>'
            case Tiles(figures):
                tile = "<div class=tile><b>{}</b>{}</div>".format
                tiles = (tile(self.line(each), _safe(label)) for label, each in figures.items())
                return f"<div class=tiles>{''.join(tiles)}</div>"
            case Chart():
                kind, title = "spark" if block.is_small else "card", _safe(block.title)
                drawn = self.draw(block, self.words)
                return f"<figure class={kind}><figcaption>{title}</figcaption>{drawn}</figure>"
            case Table():
                return self.table(block, level)
        return f"<p>{self.line(block or '')}</p>"

    def folded(self, pattern: str, items: Sequence[str], shown: int | None) -> str:
        first, rest = items[:shown], items[len(items[:shown]) :]
        more = f"<summary>{self.words('page.more', count=len(rest))}</summary>"
        hidden = f"<details>{more}{pattern.format(''.join(rest))}</details>" if rest else ""
        return pattern.format("".join(first)) + hidden

    def line(self, line: Line) -> str:
        return " ".join(map(self.text, runs(line)))

    def text(self, text: Text) -> str:
        html = _safe(text.text)
        if "`" in html and not text.is_outside:
            html = _COMMAND.sub(r"<code>\1</code>", html)
        if MINUS in html:
            html = _NEGATIVE_AMOUNT.sub(r"<span class=amount>\g<0></span>", html)
        if text.link:
            html = self.linked(html, text.link)
        if text.tone:
            html = f"<span class={text.tone}>{html}</span>"
        match text.aside:
            case Text(aside, "up" | "down" as tone):
                return f"{html}<i class={tone}>{_safe(aside)}</i>"
        return f"{html} <small>{self.line(text.aside)}</small>" if text.aside else html

    def linked(self, html: str, link: Link) -> str:
        if link.page == "url":
            address, relation = link.web_address, " rel=noreferrer"
        else:
            address, relation = self.href(link), ""
        return f'<a href="{_safe(address)}"{relation}>{html}</a>' if address else html

    def table(self, table: Table, level: int) -> str:
        """Rows are written tersely, since there may be thousands."""
        shown, name_at = list(table.shown(self.words)), table.name_at
        scales = {
            at: _scale([cells[at] for _, cells in shown], column.bar)
            for at, column in enumerate(table.columns)
            if column.bar is not None
        }
        categories = sorted({row.category for row, _ in shown} - {""})
        rows, group = [], ""
        for row, cells in shown:
            if row.group != group and (group := row.group):
                rows.append(f"<tr class=group><th colspan={len(cells)}>{_safe(group)}")
            written = (
                self.cell(cell, "th" if at == name_at else "td", table, at, scales.get(at))
                for at, cell in enumerate(cells)
            )
            found_by = _found_by(row, categories) if table.browsing else ""
            rows.append(f"<tr{' class=strong' * row.is_strong}{found_by}>{''.join(written)}")
        labels = ";".join(
            f"--c{at}:'{_for_css(column.heading)}'" for at, column in enumerate(table.columns, 1)
        )
        kind = f' class=list style="{labels}"' if table.is_list else ""
        headings = "".join(self.heading(column, bool(table.browsing)) for column in table.columns)
        body, head = "\n".join(rows), f"<thead><tr>{headings}" * table.has_headings
        grid = (
            f"<div class=scroll><div class=hint aria-hidden=true>{self.words('page.scroll')}</div>"
            f"<table{kind}>{head}<tbody>\n{body}</table></div>"
        )
        if table.browsing:
            grid = self.browser(
                grid, table.browsing, {t for r, _ in shown for t in r.tags}, categories
            )
        title = table.title and _heading(_safe(table.title), level)
        note = table.note and self.block(Text(table.note, "muted"), level)
        return f"<div class=table>{title}{grid}{note}</div>"

    def cell(self, cell: Text, tag: str, table: Table, at: int, scale: _Scale | None) -> str:
        is_bare = tag == "td" and not (cell.tone or cell.aside or cell.link or scale)
        if is_bare and table.columns[at].format and _PLAIN_FIGURE.fullmatch(cell.text):
            return f"<td>{cell.text}"  # most cells of a long table
        classes = [] if table.columns[at].format or tag == "th" else ["words"]
        if cell.tone in ("up", "down"):
            classes.append(cell.tone)
            cell = replace(cell, tone="")
        names = f'"{" ".join(classes)}"' if classes[1:] else "".join(classes)
        kind = names and f" class={names}"
        order, bar = _order(cell) if table.browsing else "", _bar(cell, *scale) if scale else ""
        return f"<{tag}{kind}{order}>{bar}{self.text(cell)}"

    def heading(self, column: Column, is_button: bool) -> str:
        html = _safe(column.heading)
        if column.link:
            html = self.linked(html, column.link)
        elif is_button:
            html = f"<button{' data-low' * column.starts_low}>{html}</button>"
        order = column.order and f" aria-sort={column.order}"
        kind = "" if column.format else " class=words"
        return f'<th data-key="{_safe(column.key)}"{kind}{order}>{html}'

    def browser(self, grid: str, browsing: Browsing, used: set[str], categories: list[str]) -> str:
        words = self.words
        search, every = words("page.search"), _safe(browsing.all_categories)
        controls = f'<input type=search placeholder="{search}" aria-label="{search}">'
        if categories:
            options = "".join(f"<option value=_{at}>{_safe(x)}" for at, x in enumerate(categories))
            controls += f'<select aria-label="{every}"><option value="">{every}{options}</select>'
        if filters := {tag: label for tag, label in browsing.filters.items() if tag in used}:
            for tag, label in ({"": words("page.all")} | filters).items():
                controls += f'<button data-tag="{_safe(tag)}">{_safe(label)}</button>'
        return (
            f"<div class=browser><div class=controls hidden>{controls}</div>{grid}"
            f'<p class="none muted" role=status hidden>{words("page.none")}</p>'
            f"<button class=more hidden>{words('page.show_more')} <small></small></button>"
            f"<noscript><p class=muted>{words('page.no_script')}</p></noscript></div>"
        )


def _safe(text: str) -> str:
    return escape(text if text.isprintable() else printable(text))


def _for_css(text: str) -> str:
    return re.sub(r"[^\w ]", lambda mark: f"\\{ord(mark[0]):06x} ", text)


def _id(link: Link) -> str:
    return "-".join(map(str, (link.page, *link.query.values())))


def _id_of(name: str) -> str:
    return name and f' id="{_safe(name)}"'


def _heading(html: str, level: int) -> str:
    return f"<h{min(level, 6)}>{html}</h{min(level, 6)}>"


def _found_by(row: Row, categories: list[str]) -> str:
    """A row's tags, its category's number among them, and after a bar each its other names."""
    tags = [*row.tags, *([f"_{categories.index(row.category)}"] if row.category else [])]
    return f' data-by="{_safe("|".join([" ".join(tags), *row.names]))}"'


def _order(cell: Text) -> str:
    """What a cell sorts by, where its text hides that. The script reads a plain figure itself."""
    if isinstance(cell.value, date):
        return f" data-v={cell.value.toordinal()}"
    if isinstance(cell.value, float | int) and not _PLAIN_FIGURE.fullmatch(cell.text):
        return f" data-v={round(cell.value, 4):.15g}"
    return ""


def _scale(cells: Sequence[Text], reach: float) -> _Scale:
    ends = [x for c in cells for x in (c.value, *(c.interval or ())) if isinstance(x, float | int)]
    least, most = min([0, *ends]), max([reach, *ends])
    return least, (most - least) or 1


def _bar(cell: Text, least: float, span: float) -> str:
    """A bar from 0 to the value, or to be exact about an estimate, its interval with a dot."""
    if not isinstance(cell.value, float | int):
        return ""
    low, high = cell.interval or sorted((0, cell.value))
    places = {"zero": 0, "low": low, "high": high, "at": cell.value}
    style = ";".join(f"--{name}:{(x - least) / span:.1%}" for name, x in places.items())
    return f'<span class="bar{" interval" * bool(cell.interval)}" style="{style}"></span>'


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")
