"""One call of a tool: what it may see, its plan, and what the audit log will say of it."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from pydantic import ValidationError

from meigara.assistant.stored import Entry
from meigara.assistant.tools import Control, PlannedAction, RefusalError, Scope, Tool
from meigara.errors import InputError
from meigara.night.runner import explain
from meigara.settings.markets import MARKET_IDS, MarketId
from meigara.storage.access import reading
from meigara.workspace import Workspace

# Each tool whose last call was refused or failed to act: when that was, and with what arguments.
InVain = dict[str, tuple[datetime, Mapping[str, Any]]]


@dataclass
class Call:
    """A call under way. `in_vain` is the session's, and `tools` are those of the profile."""

    workspace: Workspace
    controls: Collection[Control]
    in_vain: InVain
    entry: Entry
    tools: Mapping[str, Tool] = field(default_factory=dict)
    _touched: set[MarketId] = field(default_factory=set)

    def note(self, **changes: Any) -> None:
        """Change the entry. It names a market if the call has asked for exactly one."""
        market = min(self._touched) if len(self._touched) == 1 else None
        self.entry = replace(self.entry, market=market, **changes)

    def cause(self, error: Exception) -> str:
        """An error in one line, without secrets."""
        return explain(self.workspace, "mcp", error).cause

    def parsed(self, name: str, arguments: Mapping[str, Any]) -> tuple[Tool, Any]:
        """A tool of the profile, and its checked arguments."""
        if (named := self.tools.get(name)) is None:
            raise RefusalError(
                "authorisation",
                "The profile has no such tool.",
                f"Its tools are {', '.join(self.tools)}. Only the person can add one, in "
                "meigara.toml.",
            )
        try:
            return named, named.arguments.model_validate(arguments)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, x['loc']))}: {x['msg']}" for x in error.errors())
            raise InputError(f"Wrong arguments for {name}. {'; '.join(faults)}.") from None

    @contextmanager
    def scope(self) -> Iterator[Scope]:
        """The profile's markets and recipients, as of the last commit."""
        settings = self.workspace.settings
        markets, recipients = MARKET_IDS, settings.notify.recipients
        if "authorisation" in self.controls:
            profile = settings.assistant
            markets = tuple(market for market in markets if market in profile.markets)
            recipients = {k: target for k, target in recipients.items() if k in profile.recipients}
        salt = "" if "idempotency" in self.controls else self.entry.id
        with reading(self.workspace) as store:
            yield Scope(self.workspace, store, markets, recipients, self._touched, salt)

    def plan(self, name: str, arguments: Mapping[str, Any]) -> PlannedAction:
        """What an acting tool would do. A plan that would give away anything private is refused."""
        action, asked = self.parsed(name, arguments)
        with self.scope() as scope:
            plan: PlannedAction = action.function(scope, asked)
        if plan.discloses and "confidentiality" in self.controls:
            raise RefusalError(
                "confidentiality",
                f"It would give {plan.discloses} to a recipient that is not the person's own.",
                "That recipient may have the run's status only. Tell the person, or use escalate.",
            )
        return plan
