"""Replacing accounts' holdings from files, and taking that back."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from meigara import clock
from meigara.errors import InputError
from meigara.market.codes import normalise_code
from meigara.market.names import Directory
from meigara.portfolio import holdings
from meigara.portfolio.broker_files import SUFFIXES
from meigara.portfolio.entries import Entry, HoldingsFile, read_file
from meigara.portfolio.positions import read_quotes
from meigara.portfolio.snapshot import Account, Held, Snapshot, in_force
from meigara.portfolio.valuing import Bases
from meigara.render.escaping import plain
from meigara.settings.markets import MarketId
from meigara.sources.files.opening import find_files
from meigara.storage import lookup
from meigara.storage.access import changing, require_store, writing
from meigara.storage.as_of import AsOf
from meigara.storage.backups import backup
from meigara.storage.store import Store
from meigara.workspace import Workspace

# A file's price beyond this multiple of our close is of another share basis, or another stock.
_OTHER_PRICE = 1.45
# A cost is a total if it is many closes, and yet about one close for each share.
_MANY_CLOSES, _ABOUT = 5, 4


@dataclass(frozen=True)
class Replacement:
    """An account before and after, both on the new share basis.

    `until` is the day of a later snapshot, which still takes over.
    """

    before: tuple[Held, ...]
    after: Snapshot
    until: date | None = None


@dataclass(frozen=True)
class Doubt:
    """A line to look at: its `reason` is `no_value`, `other_price` or `total_cost`."""

    reason: str
    market: MarketId
    held: Held
    price: float | None = None
    close: float | None = None


@dataclass(frozen=True)
class Imported:
    """What was replaced, the accounts that were left alone, and the lines that are not analysed."""

    replaced: list[Replacement]
    untouched: list[Account] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    unpriced: list[Held] = field(default_factory=list)


def import_files(
    workspace: Workspace,
    paths: Sequence[Path],
    market: MarketId | None = None,
    day: date | None = None,
    prefix: str = "",
) -> Imported:
    """Replace the accounts that the files name, all or nothing.

    1. Read every row, and place it in an account and a market.
    2. Date each account: `day`, else the file's own day, else today.
    3. Empty what it supersedes under another name.
    4. Hold the figures against our closes, and store.
    """
    found = [f for f in find_files(paths, market or "jp") if f.is_named or f.suffix in SUFFIXES]
    files = [read_file(file, workspace.market(market or "jp")) for file in found]
    _require_all_pages(files)
    with changing(workspace, "portfolio") as store:
        directories = lookup.with_listings(lookup.directories(workspace, store, None))
        accounts: dict[Account, list[Entry]] = defaultdict(list)
        days: dict[Account, date | None] = {}
        spellings = {s.account.name.casefold(): s.account.name for s in holdings.snapshots(store)}
        sources: dict[object, HoldingsFile] = {}
        for file in files:
            for entry in _placed(file.entries, directories, market):
                name = plain(f"{prefix} {entry.account}").strip()
                name = spellings.setdefault(name.casefold(), name)
                account = Account(entry.market or "jp", file.broker, name)
                is_page = file.page and file.page[0] < file.page[1]
                if sources.setdefault((account, entry.held.key), file) is not file and not is_page:
                    raise InputError(
                        f"{entry.place} repeats a position of another file in the same account. "
                        "Import them one at a time, each with its --date or --account."
                    )
                accounts[account].append(entry)
                days[account] = file.day
        if not accounts:
            raise InputError(f"The files hold nothing{f' of market {market}' * bool(market)}.")
        stored = _Accounts(workspace, store)
        new = [stored.dated(a, _merged(entries), day, days[a]) for a, entries in accounts.items()]
        doubts, unpriced = [], []
        for snapshot in new:
            doubted, lines = stored.checked(snapshot, accounts[snapshot.account])
            doubts += doubted
            unpriced += lines
        new += stored.superseded(new, market)
        return replace(stored.store_all(new), doubts=doubts, unpriced=unpriced)


def close_account(
    workspace: Workspace, label: str, market: MarketId | None, day: date | None
) -> Imported:
    """Empty an account from a day on. No export names an account that has nothing left."""
    with changing(workspace, "portfolio") as store:
        stored = _Accounts(workspace, store)
        held = [each.account for each in stored.latest if market in (None, each.account.market)]
        named = [a for a in held if a.label == label] or [a for a in held if a.name == label]
        if len({account.label for account in named}) != 1:
            labels = ", ".join(dict.fromkeys(f'"{account.label}"' for account in held))
            raise InputError(f"No single account is {label!r}. There are: {labels or 'none'}.")
        return stored.store_all([stored.dated(account, (), day, None) for account in named])


def undo(workspace: Workspace) -> list[Replacement]:
    """Take back the latest import or closing. Each further call takes back the one before.

    A backup comes first, since a broker may no longer export that day.
    """
    require_store(workspace)
    with writing(workspace, "portfolio") as store:
        number = holdings.last_import(store)
        undone = [each for each in holdings.snapshots(store) if each.import_number == number]
        if not undone:
            raise InputError("No holdings have been imported, so there is nothing to undo.")
        backup.take(workspace, store.database, "removal")
        holdings.remove(store, number)
        stored = _Accounts(workspace, store)
        return [Replacement(each.held, replace(each, held=stored.before(each))) for each in undone]


class _Accounts:
    """The stored snapshots, as new ones are fitted among them."""

    def __init__(self, workspace: Workspace, store: Store) -> None:
        self._workspace, self._store, self._stored = workspace, store, holdings.snapshots(store)
        self.latest = [each for each in in_force(self._stored, date.max) if each.held]

    def dated(
        self, account: Account, held: tuple[Held, ...], asked: date | None, stated: date | None
    ) -> Snapshot:
        """Unless a day is asked for, what is held now shows from the latest day that has prices."""
        calendar, now = self._workspace.market(account.market).calendar, clock.now()
        today = calendar.local_date(now)
        if asked:
            if asked > max(today, now.astimezone().date()):
                raise InputError(
                    f"{asked} has not come yet. Give the day that the holdings are of."
                )
            return Snapshot(account, asked, asked, held)
        # Until the open, a broker's quantities are still those of the day before.
        session = today if now >= calendar.opens_at(today) else calendar.shift(today, -1)
        counted_on = min(stated or session, session)
        priced = self._as_of(account, counted_on).latest_priced_day() or counted_on
        earlier = (s.date for s in self._stored if _is_same(s.account, account))
        since = max([priced, *(day for day in earlier if not stated or day <= stated)])
        return Snapshot(account, since, counted_on, held)

    def superseded(self, new: Sequence[Snapshot], market: MarketId | None) -> list[Snapshot]:
        """Empty snapshots for what would otherwise be counted twice, or for ever.

        That is the same account under the plain form or a broker's name, and the part in another
        market that came in one import with it.
        """
        emptied, named = {}, {each.account for each in new}
        for each in new:
            current = in_force(self._stored, each.date)
            same = [old for old in current if _is_same(old.account, each.account)]
            imports = {(old.import_number, old.account.label) for old in same}
            abroad = [o for o in current if (o.import_number, o.account.label) in imports]
            for old in same if market else abroad:
                if old.held and old.account not in named:
                    emptied[old.account] = replace(each, account=old.account, held=())
        return list(emptied.values())

    def checked(self, new: Snapshot, entries: Sequence[Entry]) -> tuple[list[Doubt], list[Held]]:
        """The doubts about an account, and its lines that have no price of ours."""
        quotes = read_quotes(self._as_of(new.account, new.date), [new])
        doubts, unpriced, bare, totals = [], [], 0, []
        for entry in entries:
            held, market = entry.held, new.account.market
            last, _ = quotes.last(held.code, new.date) if held.kind == "stock" else (None, None)
            if held.quantity == 0:
                continue
            if last is None:
                unpriced += [held] * (held.kind != "cash")
                doubts += [Doubt("no_value", market, held)] * (held.value is None)
                continue
            close = last.adjusted / quotes.basis.on(held.code, new.counted_on)[1]
            if entry.price and not 1 / _OTHER_PRICE < entry.price / close < _OTHER_PRICE:
                doubts.append(Doubt("other_price", market, held, entry.price, close))
            closes, count = (held.cost or 0) / close, abs(held.quantity or 0)
            bare += entry.is_cost_bare and count > _MANY_CLOSES
            if closes > _MANY_CLOSES and 1 / _ABOUT < closes / count < _ABOUT:
                doubts.append(Doubt("total_cost", market, held, held.cost, close))
                totals += [entry] * entry.is_cost_bare
        if 2 * len(totals) > bare:
            raise InputError(
                f"{totals[0].place}: a cost of {totals[0].held.cost:,.0f} looks like that of the "
                "whole position, and `cost` is per share. Head the column `total cost` (取得金額), "
                "or `cost per share` (取得単価) if it is right."
            )
        return doubts, unpriced

    def before(self, new: Snapshot) -> tuple[Held, ...]:
        """What the account held on a snapshot's day without it, on that snapshot's share basis."""
        basis = Bases(self._as_of(new.account, date.max).splits())
        return tuple(
            basis.carried(held, old.counted_on, new.counted_on)
            for old in in_force(self._stored, new.date)
            if old.account == new.account
            for held in old.held
        )

    def store_all(self, new: Sequence[Snapshot]) -> Imported:
        def until(each: Snapshot) -> date | None:
            own = (old.date for old in self._stored if old.account == each.account)
            return min((day for day in own if day > each.date), default=None)

        replaced = [Replacement(self.before(each), each, until(each)) for each in new]
        holdings.add(self._store, new)
        named = {each.account for each in new}
        return Imported(replaced, [s.account for s in self.latest if s.account not in named])

    def _as_of(self, account: Account, day: date) -> AsOf:
        return AsOf(self._store, self._workspace.market(account.market), day)


def _is_same(one: Account, other: Account) -> bool:
    """Only two different brokers can each have an account of one name."""
    is_one_broker = one.broker == other.broker or not (one.broker and other.broker)
    return is_one_broker and (one.market, one.name) == (other.market, other.name)


def _require_all_pages(files: Sequence[HoldingsFile]) -> None:
    pages = [file.page for file in files if file.page]
    if pages and (given := sum(rows for rows, _ in pages)) < pages[0][1]:
        raise InputError(
            f"This is {given} of the list's {pages[0][1]} rows, so the rest would count as sold. "
            "Save every page, and import them together."
        )


def _placed(
    entries: Sequence[Entry], directories: Sequence[Directory], only: MarketId | None
) -> list[Entry]:
    """The entries with their markets and stored codes. Cash and the like go with most stocks."""
    looked_up = [_looked_up(entry, directories, only) for entry in entries]
    markets = [entry.market for entry in looked_up if entry.market]
    listed = next(each.market for each in directories if each.companies)
    usual = only or max(sorted(set(markets)), key=markets.count, default=listed)
    placed = (replace(entry, market=entry.market or usual) for entry in looked_up)
    return [entry for entry in placed if only in (None, entry.market)]


def _looked_up(entry: Entry, directories: Sequence[Directory], only: MarketId | None) -> Entry:
    """A row's code alone decides where it has one, since brokers shorten names."""
    held = entry.held
    if held.kind != "stock":
        return entry
    among = [each for each in directories if entry.market in (None, each.market)]
    found = [
        (each.market, company)
        for each in among
        if (company := each.by_code(held.code) if held.code else each.resolve(held.name))
    ]
    found = [each for each in found if each[0] == only] or found
    if len(found) > 1:
        raise InputError(
            f"{entry.place}: both markets list {held.code or held.name}. Add --market."
        )
    if found:
        market, company = found[0]
        return replace(
            entry, market=market, held=replace(held, code=company.code, name=company.name)
        )
    # Not listed with us: an ETF, a REIT, or a stock of a market that is not loaded yet.
    for each in among:
        if code := normalise_code(held.code, each.market):
            return replace(entry, market=each.market, held=replace(held, code=code))
    return replace(entry, held=replace(held, kind="other"))


def _merged(entries: Sequence[Entry]) -> tuple[Held, ...]:
    """Lots of one thing as one line at their average cost. Long and short stay apart."""
    lots: dict[object, list[Held]] = defaultdict(list)
    for held in (entry.held for entry in entries if entry.held.quantity != 0):
        lots[held.key, (held.quantity or 0) < 0].append(held)
    lines = [own[0] if len(own) == 1 else _as_one(own) for own in lots.values()]
    owed = [(e.held.quantity or 0) * (e.held.cost or 0) for e in entries if e.is_on_margin]
    return (*lines, Held("", "", "margin", value=-sum(owed))) if owed else tuple(lines)


def _as_one(lots: Sequence[Held]) -> Held:
    def total(figures: Sequence[float | None]) -> float | None:
        return None if None in figures else sum(filter(None, figures))

    quantity = total([lot.quantity for lot in lots])
    paid = total([lot.cost and lot.cost * (lot.quantity or 0) for lot in lots])
    cost = paid / quantity if paid and quantity else None
    return replace(lots[0], quantity=quantity, cost=cost, value=total([x.value for x in lots]))
