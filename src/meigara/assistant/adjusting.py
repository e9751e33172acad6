"""The actions that change the user's choices: the watchlist, the weights and the budget."""

from operator import attrgetter
from typing import Literal

import tomlkit
from pydantic import Field

from meigara import private
from meigara.assistant.tools import (
    ActionOutcome,
    Arguments,
    InMarket,
    PlannedAction,
    Scope,
    StockName,
    tool,
)
from meigara.errors import InputError
from meigara.learning.gate.reading import read_gate
from meigara.learning.gate.text import gate_advice, gate_outcome
from meigara.night.verify import verify_day
from meigara.portfolio import watch, watchlist
from meigara.render.wording import Wording
from meigara.settings import SETTINGS_FILE, load_settings
from meigara.settings.editing import change_table
from meigara.settings.markets import MARKET_IDS
from meigara.storage import runs
from meigara.workspace import Workspace


class _Watch(InMarket):
    change: Literal["add", "remove"]
    stocks: list[StockName] = Field(min_length=1, max_length=20)


class _Budget(Arguments):
    cap: Literal["daily", "monthly"]
    usd: float = Field(gt=0, le=100_000, description="The new cap.")


def edit_watchlist(scope: Scope, asked: _Watch) -> PlannedAction:
    """Add stocks of one market to the person's watchlist, or remove them."""
    stocks = {scope.find(asked.market, text)[1] for text in asked.stocks}
    market, *others = {stock.market for stock in stocks}
    if others:
        raise InputError("Those stocks are of two markets. Make one call for each.")
    codes, is_adding = sorted(stock.company.code for stock in stocks), asked.change == "add"
    named = ", ".join(sorted(map(str, stocks)))
    done = ActionOutcome("done", f"{'On' if is_adding else 'Off'} the watchlist: {named}.")
    watched = watchlist.codes(scope.store, market)

    def perform() -> ActionOutcome:
        (watch.add if is_adding else watch.remove)(scope.workspace, market, codes)
        return done

    return PlannedAction(
        "edit_watchlist",
        {"market": market, "change": asked.change, "stocks": codes},
        f"{'Watch' if is_adding else 'Stop watching'} {named}.",
        perform,
        done if all((code in watched) == is_adding for code in codes) else None,
    )


def apply_weights(scope: Scope, asked: Arguments) -> PlannedAction:
    """Rank by the learned weights from the next run on, in every market. It needs the person's
    approval. Read the gate in `scorecard` first."""
    if not scope.workspace.settings.learning.enabled:
        raise InputError("learning.enabled is off, so no weights are learned. Tell the person.")
    words = Wording("en", "USD")
    effects = ["Rank by the learned weights in every market whose warm-up is over."]
    for market in MARKET_IDS:
        if runs.latest_completed(scope.store, market) is None:
            continue
        if market in scope.markets:
            gate = read_gate(scope.context(market), verify_day)
            effects.append(
                f"In {market}: {gate_outcome(gate, words)} {gate_advice(gate, words)[0]}"
            )
        else:
            effects.append(f"It holds for {market} too: see `meigara gate --market {market}`.")
    return _setting(scope, "apply_weights", asked, "learning.apply", True, effects)


def raise_budget(scope: Scope, asked: _Budget) -> PlannedAction:
    """Raise the cap on model spending for each market's night, or for the month, until the person
    lowers it. It needs their approval, and does not raise your own ceiling."""
    name = f"evaluator.budget.{asked.cap}_usd"
    if asked.usd < (cap := attrgetter(name)(scope.workspace.settings)):
        raise InputError(f"The {asked.cap} cap is ${cap:.2f} already. This tool only raises it.")
    span = "each market's night" if asked.cap == "daily" else "each month"
    effect = f"From now on, let {span} spend ${asked.usd:,.2f} instead of ${cap:,.2f}."
    return _setting(scope, "raise_budget", asked, name, asked.usd, [effect])


def _setting(
    scope: Scope, action: str, asked: Arguments, name: str, new: object, effects: list[str]
) -> PlannedAction:
    old = attrgetter(name)(scope.workspace.settings)
    was, now = (tomlkit.item(value).as_string() for value in (old, new))
    way_back = f"To go back, set {name} = {was} in {SETTINGS_FILE}."

    def perform() -> ActionOutcome:
        with scope.workspace.lock(f"mcp {action}"):
            _write_setting(scope.workspace, name, new)
        return ActionOutcome("done", f"{name} is now {now}. {way_back}")

    return PlannedAction(
        action,
        asked.model_dump(),
        " ".join([*effects, f"It sets {name} = {now}.", way_back]),
        perform,
        ActionOutcome("done", f"{name} is {now}.") if old == new else None,
        always_asks=True,
    )


def _write_setting(workspace: Workspace, name: str, value: object) -> None:
    """Change one key of `meigara.toml`, keeping the user's comments, order and line endings."""
    path = (workspace.home / SETTINGS_FILE).resolve()
    before = path.read_bytes() if path.exists() else b""
    *table, key = name.split(".")
    change_table(workspace.home, table, {key: value})
    try:
        if attrgetter(name)(load_settings(workspace.home)) != value:
            raise InputError(f"{name} is set in .env or the environment. Change it there.")
    except InputError:
        private.replace(path, before)
        raise


TOOLS = (
    tool("act", _Watch, edit_watchlist),
    tool("act", Arguments, apply_weights),
    tool("act", _Budget, raise_budget),
)
