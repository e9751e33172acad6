"""What a screen would have made, as `meigara backtest` gives it."""

from datetime import date

from meigara.errors import InputError
from meigara.experiments.backtest.figures import DEFAULT_TOP, Request
from meigara.experiments.backtest.page import backtest_page
from meigara.experiments.backtest.running import run_backtest
from meigara.render.page import Notice, Page, Text
from meigara.screening.screens.screen import FAULTS
from meigara.web.view import Button, Field, Form, View
from meigara.web.views.screen import names_to_offer, saved_screens, screen_fields, typed_top
from meigara.web.visit import Visit

_DEFAULTS = Request()


def show(visit: Visit) -> View:
    """To run one is to record it as tried, so it is run only when the user asks for it."""
    address, words = visit.address, visit.words
    hints = {
        "every": str(_DEFAULTS.every),
        "cost_percent": f"{100 * _DEFAULTS.cost:g}",
        "loss_percent": f"{100 * _DEFAULTS.delisting_loss:g}",
    }
    fields = [
        *screen_fields(words, str(DEFAULT_TOP)),
        *(Field(x, words(f"dashboard.backtest.{x}"), "number", hint=hints[x]) for x in hints),
        *(Field(x, words(f"dashboard.backtest.{x}"), "date") for x in ("from", "to")),
    ]
    buttons = [
        Button(words("dashboard.backtest.run"), "backtest"),
        Button(words("dashboard.backtest.stocks"), "screen"),
    ]
    form = Form(fields, buttons, fixed={"run": "yes"}, names=names_to_offer(visit))
    title, shortcuts = words("dashboard.page.backtest"), saved_screens(visit, "backtest")

    def without_result(said: str, block: Text | Notice) -> View:
        return View(Page(title, words, [block]), form=form, shortcuts=shortcuts, error=said)

    if not address.keys() & {"run", *(each.name for each in fields)}:
        said = words("dashboard.backtest.intro")
        return without_result(said, Text(said))
    if not visit.is_own:
        said = words("dashboard.backtest.from_elsewhere")
        return without_result(said, Notice(said, is_warning=False))
    try:
        found = run_backtest(visit.workspace, visit.store, _request(visit))
    except InputError as fault:
        said = fault.worded(words) if isinstance(fault, FAULTS) else str(fault)
        return without_result(said, Notice(Text(said, is_outside=True)))
    return View(backtest_page(found, words), form=form)


def _request(visit: Visit) -> Request:
    """A rule that cannot be read is a fault: a default in its place would pass for the result."""
    address = visit.address

    def unreadable(name: str) -> InputError:
        label = visit.words(f"dashboard.backtest.{name}")
        return InputError(
            visit.words("dashboard.backtest.unreadable", label=label, text=address[name])
        )

    def number(name: str, default: float, per: int = 1) -> float:
        if name not in address:
            return default
        if (typed := address.number(name)) is None or (per == 1 and typed % 1):
            raise unreadable(name)
        return round(typed / per, 12)

    def day(name: str) -> date | None:
        if name in address and not address.day(name):
            raise unreadable(name)
        return address.day(name)

    return Request(
        formula=address.get("formula"),
        rank_by=address.get("rank_by"),
        top=typed_top(address),
        every=int(number("every", _DEFAULTS.every)),
        cost=number("cost_percent", _DEFAULTS.cost, per=100),
        market=visit.market,
        first=day("from"),
        last=day("to"),
        delisting_loss=number("loss_percent", _DEFAULTS.delisting_loss, per=100),
    )
