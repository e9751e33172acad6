"""The one reader of market data. It hands out nothing dated after its day."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date

import polars as pl

from meigara.market import trades
from meigara.market.exchange import Market
from meigara.market.filed_figures import IS_FILED, PREFIX, filling_only
from meigara.market.history import STATEMENT_YEARS, MarketHistory, by_code, listed_on
from meigara.market.tables import ANNOUNCEMENTS, INDEXES, LISTINGS, PRICES, STATEMENTS, SourceTable
from meigara.storage import reused_codes
from meigara.storage.parquet import Partition
from meigara.storage.store import Store
from meigara.storage.summaries import SPLITS


@dataclass(frozen=True)
class AsOf:
    """A market as it could be known at the end of `day`.

    Later rows are consulted for one purpose only: to take out of already adjusted prices the
    future that the adjusting site put in.

    A reused code has only the bars and statements of the company that has it on `day`. A reader
    for `date.max` is about the store and not about a day, and sees every company's.
    """

    store: Store
    market: Market
    day: date

    def history(self, first: date, codes: Collection[str] | None = None) -> MarketHistory:
        """Everything that the calculations need, with bars from `first` on."""
        prices = self.prices(first, codes)
        return MarketHistory(
            market=self.market,
            first=first,
            last=self.day,
            listings=_of(self.listings().lazy(), codes).collect(),
            prices=prices,
            splits=self._splits(date.min, self.day, codes),
            statements=self.statements(codes, date(max(first.year - STATEMENT_YEARS, 1), 1, 1)),
            confirmed=self.confirmed(),
            unknown_basis=self.unknown_basis(prices),
        )

    def listings(self) -> pl.DataFrame:
        """Every version of a listing that had come into force. Later delistings are not known."""
        begun = pl.col("valid_from").fill_null(date.min) <= self.day
        delisted = pl.col("delisted_on")
        return (
            self._scan(LISTINGS)
            .filter(begun)
            .with_columns(pl.when(delisted <= self.day).then(delisted))
            .collect()
        )

    def latest_listings(self, codes: Collection[str]) -> pl.DataFrame:
        """The last of the `listings` of each of some stocks, be it delisted or not."""
        own = _of(self.listings().lazy(), codes).sort(pl.col("valid_from").fill_null(date.min))
        return own.unique("code", keep="last").collect()

    def prices(self, first: date = date.min, codes: Collection[str] | None = None) -> pl.DataFrame:
        """Bars as traded from `first` on, by code and date. A day of no trade has no prices."""
        bars = self._bars(first, self.day, codes)
        idle = bars.filter(trades.HAS_NO_VOLUME)["code"].unique()
        if idle.is_empty():
            return bars
        since = max(first, date.min + trades.LONGEST_GAP) - trades.LONGEST_GAP
        earlier = self._bars(since, first, idle).filter(pl.col("date") < first)
        return trades.without_repeated_closes(bars, earlier)

    def closes(self, first: date, codes: Collection[str]) -> pl.DataFrame:
        """`prices` for one who needs no open, high, low or traded value: they may be left null."""
        unread = ("open", "high", "low", "traded_value")
        bars = self._bars(first, self.day, codes, unread)
        # It takes them to tell whether a bar without volume is a trade.
        unsure = bars.filter(pl.col("close") > 0, pl.col("volume").fill_null(0) == 0)
        return self.prices(first, codes) if unsure.height else bars

    def _bars(
        self, first: date, last: date, codes: Collection[str] | None, unread: Collection[str] = ()
    ) -> pl.DataFrame:
        nulls = (pl.lit(None, PRICES.schema[name]).alias(name) for name in unread)
        bars = _of(self._scan(PRICES, first, last), codes).with_columns(nulls).collect()
        if bars["adjusted_on"].is_not_null().any():
            bars = _as_traded(bars, self._splits(first, date.max, codes))
        return by_code(bars)

    def stored_prices(self, codes: Collection[str]) -> pl.DataFrame:
        """Bars as they are stored, adjusted ones included, for an import to join others to."""
        return _of(self._scan(PRICES, last=self.day), codes).collect()

    def splits(self) -> pl.DataFrame:
        """`code, date, split_ratio, price_factor` wherever either is not 1."""
        return self._splits(date.min, self.day)

    def statements(
        self, codes: Collection[str] | None = None, first: date = date.min
    ) -> pl.DataFrame:
        """Disclosures from `first` on, by code, in the order in which they apply.

        A filing's tagged figures only fill what was missing on its day, until it is withdrawn.
        """
        rows = self._statements(codes, first)
        if (filed := rows.filter(IS_FILED)).is_empty():
            return rows
        if (oldest := min(filed["period_end"].drop_nulls(), default=first)) < first:
            rows = self._statements(codes, oldest)
        gone = self.store.database.rows(
            "SELECT filing_id FROM filings WHERE market = :market AND withdrawn_on <= :day",
            market=self.market.id,
            day=self.day,
        )
        rows = rows.remove(pl.col("disclosure_id").is_in([PREFIX + name for (name,) in gone]))
        return filling_only(rows).filter(pl.col("disclosed_on") >= first)

    def _statements(self, codes: Collection[str] | None, first: date) -> pl.DataFrame:
        rows = _of(self._scan(STATEMENTS, first, self.day), codes).collect()
        disclosure = pl.col("disclosure_id")
        # Ids that are plain numbers go by value, so that 9 comes before 10.
        by_value = pl.when(disclosure.str.contains(r"^\d+$")).then(disclosure.str.len_bytes())
        return rows.sort("code", "disclosed_on", by_value, disclosure, maintain_order=True)

    def indexes(self, names: Collection[str] | None = None, first: date = date.min) -> pl.DataFrame:
        """`index, date, close, open` from `first` on, by index and date.

        An index is found in any market's data. Where two have the same day, this market's wins.
        """
        files, own = self.store.files, self._partition(INDEXES)
        partitions = sorted(files.partitions(INDEXES.name), key=lambda partition: partition == own)
        listed = (file for each in partitions for file in files.listed(each, first, self.day))
        rows = files.scan(listed, INDEXES.schema).filter(pl.col("date").is_between(first, self.day))
        if names is not None:
            rows = rows.filter(pl.col("index").is_in(list(names)))
        return INDEXES.in_order(rows.collect().unique(INDEXES.key, keep="last"))

    def announcements(self, first: date = date.min) -> pl.DataFrame:
        """The notices of results and dividends given from `first` on, by code and date."""
        return ANNOUNCEMENTS.in_order(self._scan(ANNOUNCEMENTS, first, self.day).collect())

    def upcoming(self) -> pl.DataFrame:
        """The latest notice of each event that is due after the day, soonest first."""
        notices = self.announcements(date(max(self.day.year - 2, 1), 1, 1))
        latest = notices.unique(["code", "event", "period"], keep="last")
        return latest.filter(pl.col("due_on") > self.day).sort("due_on", "code", "event", "period")

    def confirmed(self) -> pl.DataFrame:
        """`code, date` of the suspect closes that the user has accepted."""
        return self.store.database.frame(
            "confirmations",
            "WHERE market = :market AND date <= :day",
            columns=("code", "date"),
            market=self.market.id,
            day=self.day,
        )

    def adjustments(self, first: date, codes: Collection[str] | None) -> pl.DataFrame:
        """All that `unknown_basis` needs of the bars from `first` on. It is much less to read."""
        adjusted = self._scan(PRICES, first, self.day).drop_nulls("adjusted_on")
        return _of(adjusted, codes).select("code", "adjusted_on", "split_ratio").collect()

    def unknown_basis(self, prices: pl.DataFrame) -> pl.DataFrame:
        """`code, adjusted_on, until` for bars among `prices` adjusted for splits that we lack.

        `until` is the last statement up to `adjusted_on`, or that day itself if there is none.
        Splits count as known if one is stored, and no price factor has followed it.
        """
        key, adjusted_on = ["code", "adjusted_on"], pl.col("adjusted_on")
        adjusted = (
            prices.select(*key, "split_ratio")
            .filter(adjusted_on.is_not_null(), pl.col("split_ratio").is_null())
            .select(key)
            .unique()
        )
        if adjusted.is_empty():
            return adjusted.with_columns(until=adjusted_on)
        known = (
            adjusted.join(self._splits(date.min, date.max), "code", maintain_order="right")
            .filter(pl.col("date") <= adjusted_on)
            .unique(key, keep="last")
            .filter(price_factor=1)
        )
        disclosed = pl.col("disclosed_on")
        reports = self._scan(STATEMENTS).filter(pl.col("period_end").is_not_null(), ~IS_FILED)
        return (
            adjusted.join(known, key, how="anti")
            .join(reports.select("code", disclosed).collect(), "code", how="left")
            .group_by(key)
            .agg(until=pl.when(disclosed <= adjusted_on).then(disclosed).max())
            .with_columns(pl.col("until").fill_null(adjusted_on))
            .sort(key)
        )

    def latest_trade_day(self) -> date | None:
        """The latest trading day on which any stock traded."""
        return next((days[-1] for days in self._trade_days()), None)

    def latest_priced_day(self) -> date | None:
        """The latest trading day on which `min_coverage` of the listed stocks have a bar.

        Where no day has so many, it is the latest with any, whose data check will say why it fails.
        """
        listings, least = self.listings(), self.market.settings.min_coverage
        # The last day nearly always has enough, so it is tried alone before the rest of its file.
        spans = (span for days in self._trade_days() for span in (days[-1:], days[:-1]) if span)
        for days in spans:
            bars = self._scan(PRICES, days[0], days[-1]).select("code", "date", has_bar=True)
            enough = (
                listed_on(listings, days)
                .join(bars.collect(), ["code", "date"], how="left")
                .group_by("date")
                .agg(share=pl.col("has_bar").sum() / pl.len())
                .filter(pl.col("share") >= least)
            )
            found: date | None = max(enough["date"], default=None)
            if found:
                return found
        return self.latest_trade_day()

    def first_price_day(self) -> date | None:
        """The date of the oldest stored bar."""
        files = self.store.files.listed(self._partition(PRICES), last=self.day)
        return files[0].first_date if files else None

    def _trade_days(self) -> Iterator[list[date]]:
        """The trading days on which any stock traded, in order, for each file from the newest."""
        for file in reversed(self.store.files.listed(self._partition(PRICES), last=self.day)):
            bars = self._scan(PRICES, file.first_date, min(file.last_date, self.day))
            traded = bars.filter(pl.col("close") > 0).select("date").unique().collect()["date"]
            if days := sorted(filter(self.market.calendar.is_open, traded)):
                yield days

    def _splits(
        self, first: date, last: date, codes: Collection[str] | None = None
    ) -> pl.DataFrame:
        splits = SPLITS.of(self.store.files, self.market.id)
        return _of(self._own(splits.lazy(), "date", first, last), codes).collect()

    def _scan(
        self, table: SourceTable, first: date = date.min, last: date = date.max
    ) -> pl.LazyFrame:
        files = self.store.files
        rows = files.scan_only(files.listed(self._partition(table), first, last), table.schema)
        return self._own(rows, table.dated_by, first, last) if table.dated_by else rows

    def _own(self, rows: pl.LazyFrame, dated_by: str, first: date, last: date) -> pl.LazyFrame:
        """The rows of a range of days, less those of a reused code's former company."""
        if self.day < date.max:
            began = reused_codes.beginnings(self.store, self.market.id, self.day)
            rows = rows.filter(reused_codes.is_own(began, dated_by)) if began else rows
        return rows.filter(pl.col(dated_by).is_between(first, last))

    def _partition(self, table: SourceTable) -> Partition:
        return Partition(table.name, self.market.id)


def _of(rows: pl.LazyFrame, codes: Collection[str] | None) -> pl.LazyFrame:
    return rows if codes is None else rows.filter(pl.col("code").is_in(list(codes)))


def _as_traded(bars: pl.DataFrame, splits: pl.DataFrame) -> pl.DataFrame:
    """Undo, in each adjusted bar, the splits after its date and up to its `adjusted_on`."""
    factors = (
        bars.select("code", "date", "adjusted_on")
        .drop_nulls()
        .join(splits.select("code", "split_ratio", split_on="date"), "code", maintain_order="right")
        .filter(pl.col("split_on").is_between("date", "adjusted_on", closed="right"))
        .group_by("code", "date")
        .agg(factor=pl.col("split_ratio").product())
    )
    factor = pl.col("factor").fill_null(1.0)
    per_share = pl.col([field.name for field in PRICES.fields if field.unit == "per_share"])
    return (
        bars.join(factors, ["code", "date"], how="left", maintain_order="left")
        .with_columns(per_share * factor, pl.col("volume") / factor)
        .drop("factor")
    )
