"""A view as a whole web page: the menu, the choice of market and day, the controls and the page."""

from functools import cache, partial

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from meigara.render.escaping import printable
from meigara.render.html import as_fragment
from meigara.render.page import Chart, Link, Notice, Table, present, walk
from meigara.web import charts, static
from meigara.web.address import KEPT, PASSING, Address
from meigara.web.routes import ROUTES
from meigara.web.view import View, with_blocks
from meigara.web.visit import Visit


def framed(view: View, address: Address, visit: Visit | None) -> str:
    """Without a `visit` there is no store, and so no market or day to choose."""
    page, words = view.page, view.page.words
    days = visit.days if visit and address.route.is_dated else []
    day = visit.day.day if visit and days else None
    if day and address.route.needs != "night" and (asked := address.day("date")):
        days, day = [days[0], *sorted({asked, *days} - {days[0]}, reverse=True)], asked
    if day and address.get("date", str(day)) != str(day):
        other = words("dashboard.other_day", asked=address["date"], day=day)
        page = with_blocks(page, [Notice(other, is_warning=False)])
    blocks = present(walk(page.blocks))
    has_table = any(isinstance(block, Table) for block in blocks)
    return _template().render(
        view=view,
        body=as_fragment(page, address.href, partial(charts.draw, href=address.href)),
        has_charts=any(isinstance(block, Chart) and not block.is_small for block in blocks),
        formats=({"csv": "CSV"} if has_table else {}) | {"json": "JSON", "md": "Markdown"},
        address=address,
        kept={name: address[name] for name in KEPT if name in address},
        markets=sorted(visit.markets) if visit else [],
        market=visit and visit.market,
        days=days,
        day=day,
        t=words,
        to=lambda name: address.href(Link(name, {})),
        changed=lambda **parts: address.href(address.changed(**parts)),
    )


@cache
def _template() -> Template:
    templates = Environment(
        loader=PackageLoader(__package__),
        finalize=lambda value: printable(value) if type(value) is str else value,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(routes=list(ROUTES.values()), static=static.address, passing=PASSING)
    return templates.get_template("frame.html.j2")
