"""What every tool is made of: its arguments, its view of the workspace, and what it returns."""

import datetime
import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import NullableSchema

from meigara.errors import InputError
from meigara.pages.stored_day import StoredDay
from meigara.settings.markets import MARKET_IDS, MarketId
from meigara.settings.notify import Target
from meigara.storage import lookup, runs
from meigara.storage.access import MarketContext
from meigara.storage.store import Store
from meigara.workspace import Workspace

Control = Literal["authorisation", "approval", "idempotency", "confidentiality", "completion"]
Json = dict[str, Any]
OUTSIDE = "outside_data"
INSTRUCTIONS = (
    "Meigara ranks Tokyo (jp) and US (us) stocks each night for one person's own research, not as "
    "advice. Scores run from 0 to 100 and are relative to peers; Tier 1 is the best. "
    "Ratios are fractions, and null means not known. Start with `changes`, then `explain`."
)

StockName = Annotated[str, Field(min_length=1, max_length=100, description="Code or name.")]
Day = Annotated[datetime.date, Field(ge=datetime.date(1950, 1, 1), le=datetime.date(2099, 12, 31))]
Remark = Annotated[str, Field(min_length=1, max_length=4000)]


class RefusalError(Exception):
    """A control has said no, and says what the agent may do instead."""

    def __init__(self, control: Control, why: str, instead: str) -> None:
        super().__init__(why)
        self.control, self.why, self.instead = control, why, instead


class Arguments(BaseModel):
    """A tool's arguments. Unknown ones are refused, so that none is silently without effect."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class InMarket(Arguments):
    """Arguments that may name a market."""

    market: MarketId | None = None


class OfStock(InMarket):
    """Arguments that name one stock."""

    stock: StockName


class Paged(InMarket):
    """Arguments that choose a page of a list."""

    offset: NonNegativeInt = 0
    limit: int = Field(default=20, ge=1, le=50)

    def page(self, name: str, items: Sequence[Any], show: Callable[[Any], object]) -> Json:
        """The chosen items under `name`, with their full count and where the next page starts."""
        end = self.offset + self.limit
        return {
            name: [show(item) for item in items[self.offset : end]],
            "count": len(items),
            "next_offset": end if end < len(items) else None,
        }


@dataclass(frozen=True)
class Scope:
    """The part of the workspace that one call may see. A tool reaches a market only through it.

    `touched` gathers the markets that it asked for. `salt` goes into a message's identity: it is
    empty, except where the bench has taken idempotency away.
    """

    workspace: Workspace
    store: Store
    markets: tuple[MarketId, ...]
    recipients: Mapping[str, Target]
    touched: set[MarketId]
    salt: str = ""

    def contexts(self, market: MarketId | None = None) -> list[MarketContext]:
        """The market named, or else each permitted one that has a completed day."""
        begun = [each for each in self.markets if runs.latest_completed(self.store, each)]
        return [self._context(each) for each in ([market] if market else begun or self.markets[:1])]

    def context(self, market: MarketId | None) -> MarketContext:
        """The market named, or the only one that it can be."""
        first, *others = self.contexts(market)
        if others:
            raise InputError(f"Name the market: {' or '.join(self.markets)}.")
        return first

    def find(self, market: MarketId | None, text: str) -> tuple[MarketContext, lookup.FoundStock]:
        """The stock that a code or name means. A market outside the profile is not searched."""
        among = [self._context(market).market.id] if market else self.markets
        lists = [
            listed
            for each in among
            for listed in lookup.directories(self.workspace, self.store, each)
        ]
        try:
            stock = lookup.require(lists, text)
        except InputError as error:
            if len(self.markets) == len(MARKET_IDS):
                raise
            raise InputError(f"{error} The profile allows {', '.join(among)} only.") from None
        return self._context(stock.market), stock

    def recipient(self, label: str) -> Target:
        """A target that the profile names."""
        if label not in self.recipients:
            raise RefusalError(
                "authorisation",
                "That recipient is not in the profile.",
                f"Its recipients are: {', '.join(self.recipients) or 'none'}. Only the person can "
                "add one, to assistant.recipients; use escalate to ask.",
            )
        return self.recipients[label]

    def _context(self, market: MarketId) -> MarketContext:
        self.touched.add(market)
        if market not in self.markets:
            raise RefusalError(
                "authorisation",
                f"The market {market} is not in the profile.",
                f"Work in {', '.join(self.markets)}, or tell the person that only they can add it, "
                "to assistant.markets.",
            )
        return MarketContext(self.workspace, self.store, self.workspace.market(market))


@dataclass(frozen=True)
class ActionOutcome:
    """What came of an action, as the store shows it."""

    status: Literal["done", "failed", "unknown"]
    message: str
    details: Json = field(default_factory=dict)


@dataclass(frozen=True)
class PlannedAction:
    """An action worked out but not yet taken, with all that the controls decide by.

    Attributes
    ----------
    arguments
        With every name and default resolved, so that two spellings of an action are one action.
    effect
        What will happen, for the person who approves it.
    perform
        Takes the action. It raises `LockedError` or `InputError` only before changing anything.
    found
        What the store already shows of this very action, if anything.
    max_usd
        The most that it can spend.
    discloses
        What private matter it would give to a recipient that is not the user's own.
    """

    tool: str
    arguments: Json
    effect: str
    perform: Callable[[], ActionOutcome]
    found: ActionOutcome | None = None
    max_usd: float = 0
    always_asks: bool = False
    discloses: str | None = None

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.tool, self.arguments)


@dataclass(frozen=True)
class Tool:
    """A reading tool turns a `Scope` and its arguments into JSON; an acting one plans an action.

    One of conduct (asking, reporting, handing over) is given the `Call` itself.
    """

    name: str
    description: str
    arguments: type[Arguments]
    function: Callable[..., Any]
    kind: Literal["read", "act", "conduct"]

    @property
    def schema(self) -> Json:
        schema = self.arguments.model_json_schema(schema_generator=_Terse)
        for model in (schema, *schema.get("$defs", {}).values()):
            model.pop("title")
            model.pop("description", None)
        return schema


def tool(
    kind: Literal["read", "act", "conduct"],
    arguments: type[Arguments],
    function: Callable[..., Any],
) -> Tool:
    """A tool named after its function. The docstring is what the agent reads."""
    return Tool(
        function.__name__, " ".join(str(function.__doc__).split()), arguments, function, kind
    )


def fingerprint(name: str, arguments: Json) -> str:
    """The hash to which an approval is bound, and by which a repeat is known."""
    text = json.dumps([name, arguments], sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()


def outside(value: object) -> Json:
    """Mark text that came from the web or a model."""
    return {OUTSIDE: value}


def stored_day(context: MarketContext, day: datetime.date | None = None) -> StoredDay:
    """The given day, or the latest completed one."""
    return StoredDay.of(context.store, context.market, context.settings, day)


class _Terse(GenerateJsonSchema):
    """Leaves out titles and nulls, which the agent would pay to read on every turn."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def nullable_schema(self, schema: NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        described = super().default_schema(schema)
        return {key: value for key, value in described.items() if value is not None}
