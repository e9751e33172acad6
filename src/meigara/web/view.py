"""A page with the controls around it. Only HTML has those; every other format is the page alone."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal

from meigara.render.page import Block, Column, Link, Page, Table
from meigara.web.address import Address

ROWS_A_PAGE = 50


@dataclass(frozen=True)
class Choice:
    """A row of links, each of which sets the address's part `name` to one of `options`.

    `counts` has the rows behind each option. With a `section`, it stands under that heading.
    """

    name: str
    options: Mapping[Any, str]
    chosen: object
    label: str = ""
    _: KW_ONLY
    counts: Mapping[Any, int] | None = None
    section: str = ""


@dataclass(frozen=True)
class Field:
    """A box for the address's part `name`. With `options` it is a menu.

    A `formula` is offered the form's `names` as it is typed. Enter in a `name` presses the button
    that writes. `hint` shows while it is empty.
    """

    name: str
    label: str
    kind: Literal["text", "number", "date", "formula", "name"] = "text"
    _: KW_ONLY
    options: Mapping[str, str] = field(default_factory=dict)
    hint: str = ""
    is_wide: bool = False


@dataclass(frozen=True)
class Button:
    """Sends its form to a `page`. One that `writes` posts it to that view's `post`."""

    label: str
    page: str
    writes: bool = False


@dataclass(frozen=True)
class Form:
    """Fields that show the address's values. Its other parts are sent with them, and `fixed`.

    One that `is_live` applies itself as the reader types. With a `summary` a phone folds it away.
    """

    fields: Sequence[Field]
    buttons: Sequence[Button]
    _: KW_ONLY
    fixed: Mapping[str, object] = field(default_factory=dict)
    names: Mapping[str, str] = field(default_factory=dict)
    summary: str = ""
    is_live: bool = False


@dataclass(frozen=True)
class Action:
    """A button beside the title. It posts the address, with `parts`, to the view's `post`."""

    label: str
    parts: Mapping[str, object]


@dataclass(frozen=True)
class Paging:
    """The part of a list of `count` rows that is shown."""

    start: int
    count: int
    size: int

    @classmethod
    def of(cls, address: Address, count: int) -> "Paging":
        start = int(address.number("from_row") or 0)
        return cls(start if start < count else 0, count, ROWS_A_PAGE)

    @property
    def part(self) -> slice:
        return slice(self.start, min(self.start + self.size, self.count))


@dataclass(frozen=True)
class View:
    """What a view's `show` gives, unless the page alone will do.

    Attributes
    ----------
    heading
        Stands before the page's own title.
    shortcuts
        Links under the form, by label, that replace what it holds.
    download
        The label of a link to the page as CSV, above it. Every format is also linked below.
    chart_range
        What dated charts show at first: `1m`, `3m`, `1y`, `3y` or `all`.
    error
        Why there is no result. Other formats give this alone, as a failure.
    """

    page: Page
    _: KW_ONLY
    heading: str = ""
    form: Form | None = None
    choices: Sequence[Choice] = ()
    shortcuts: Mapping[str, Link] = field(default_factory=dict)
    actions: Sequence[Action] = ()
    paging: Paging | None = None
    download: str = ""
    chart_range: str = "all"
    error: str = ""


def with_blocks(page: Page, before: Sequence[Block] = (), after: Sequence[Block] = ()) -> Page:
    """The page with more at its top or its end."""
    return replace(page, blocks=[*before, *page.blocks, *after])


def sortable(page: Page, address: Address, keys: Collection[str], sort: str) -> Page:
    """The page with links on its tables' headings, which set `sort` to a key or to `-key`."""

    def linked(column: Column) -> Column:
        key = column.key
        if key not in keys:
            return column
        if sort == key:
            return replace(column, link=address.changed(sort=f"-{key}"), order="ascending")
        if sort == f"-{key}":
            return replace(column, link=address.changed(sort=key), order="descending")
        return replace(column, link=address.changed(sort=key if column.starts_low else f"-{key}"))

    blocks = [
        replace(block, columns=list(map(linked, block.columns)))
        if isinstance(block, Table)
        else block
        for block in page.blocks
    ]
    return replace(page, blocks=blocks)
