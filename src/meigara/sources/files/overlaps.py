"""Joining a site's bars to those known already, by the ratio of their prices on shared days.

A site adjusts the whole past for each split, so two downloads of one stock differ by a constant
ratio if a split lay between them. Of the two, the one nearer to the prices as traded *leads*: it
stands on the shared days, and the other's bars are put on its basis.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl

from meigara.errors import InputError
from meigara.market.filling import filled, flagged
from meigara.market.tables import PRICES
from meigara.sources.files.adjustments import LEAST_CHANGE, split_or_factor
from meigara.sources.files.batch import joined
from meigara.sources.files.findings import FilesRead, Part
from meigara.storage.as_of import AsOf

_SAME = 0.0005
# Vendors' closes differ by less than this from day to day, and two stocks' mostly by more.
_UNEVEN = 0.004
_FEWEST_UNEVEN = 3
_BAR = ("open", "high", "low", "close")
_DAY, _FACTOR, _LEVEL = pl.col("date"), pl.col("factor"), pl.col("level")


def with_site_bars(
    plain: pl.DataFrame, statements: pl.DataFrame, store: AsOf, findings: FilesRead
) -> pl.DataFrame:
    """The bars to store: `plain` ones, those of sites' files, and stored ones that must change."""
    parts = [part for part in findings.parts if part.is_from_site]
    codes = {code for part in parts for code in part.rows["code"].unique()}
    codes |= {*plain.filter(pl.col("split_ratio") != 1)["code"]}
    if not codes:
        return plain
    stored, is_affected = store.stored_prices(codes), pl.col("code").is_in(codes)
    given = PRICES.conform(filled(PRICES, plain.filter(is_affected), stored))
    known = _overlaid(_without_misplaced_splits(stored, given), given)
    keys = [given.select(PRICES.key)]
    counts = pl.concat([store.statements(codes), statements], how="diagonal")
    for downloads in _in_turns(parts):
        new = joined(PRICES, downloads, findings)
        label = {code: part.label for part in downloads for code in part.rows["code"].unique()}
        earlier = _without_misplaced_splits(known, new).partition_by("code", as_dict=True)
        stocks = (
            _Overlap(label[code], earlier[code,], bars, counts, findings).joined()
            if (code,) in earlier
            else PRICES.conform(bars)
            for (code,), bars in new.partition_by("code", as_dict=True).items()
        )
        known = _overlaid(known, pl.concat(stocks))
        keys.append(new.select(PRICES.key))
    changed = known.join(stored, PRICES.schema.names(), "anti", nulls_equal=True)
    written = PRICES.among(known, pl.concat([*keys, changed.select(PRICES.key)]))
    return pl.concat([plain.remove(is_affected), flagged(PRICES, written)])


def _in_turns(parts: Sequence[Part]) -> list[list[Part]]:
    """Groups of files in which no stock comes twice, each stock's earliest download first."""
    turns: dict[int, list[Part]] = defaultdict(list)
    next_turn: dict[str, int] = {}
    for part in sorted(parts, key=lambda part: part.rows.select(_DAY.max()).item()):
        codes = part.rows["code"].unique()
        turn = max(next_turn.get(code, 0) for code in codes)
        turns[turn].append(part)
        next_turn |= dict.fromkeys(codes, turn + 1)
    return list(turns.values())


def _overlaid(under: pl.DataFrame, over: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([PRICES.without(under, over), over])


def _without_misplaced_splits(known: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """A split that only an overlap revealed gives way, once a file tells its true day."""
    split = pl.col("split_ratio")
    told = new.filter(split != 1).join(known.drop_nulls("split_ratio"), PRICES.key, "anti")
    misplaced = known.join(told.select("code", "split_ratio", on="date"), ["code", "split_ratio"])
    misplaced = misplaced.filter(pl.col("on").is_between("date", "adjusted_on"))
    cleared = PRICES.conform(misplaced.drop("split_ratio")).unique(PRICES.key)
    return _overlaid(known, cleared)


@dataclass
class _Overlap:
    """One stock's `known` bars and a file's `new` ones.

    While they are joined, a bar's `factor` is the multiple that puts its prices as traded.
    """

    label: str
    known: pl.DataFrame
    new: pl.DataFrame
    statements: pl.DataFrame
    findings: FilesRead

    def joined(self) -> pl.DataFrame:
        """All of the stock's bars."""
        # A stored dividend is on the stored bar's basis, and is carried over once that is known.
        new = PRICES.conform(filled(PRICES, self.new, self.known.with_columns(dividend=None)))
        undone = _undone(_overlaid(self.known, new))
        known, new = (bars.sort("date").with_columns(factor=undone) for bars in (self.known, new))
        shared = self._levels(known, new)
        if shared.is_empty():
            self.findings.note("no_overlap", new.drop_nulls("adjusted_on")["code"])
            return _overlaid(self.known, PRICES.conform(new))
        bars = self._combined(known, _with_known_dividends(new, known, shared), shared)
        multiple = (_FACTOR / _undone(bars)).round_sig_figs(10)
        return PRICES.conform(
            bars.with_columns(pl.col(*_BAR, "dividend") * multiple, pl.col("volume") / multiple)
        )

    def _levels(self, known: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
        """The shared days, with `level`: the known prices over the new, less single wrong bars."""
        prices = pl.when(pl.col(_BAR) > 0).then(pl.col(_BAR) * _FACTOR)
        ratios = pl.concat_list(pl.col(name) / pl.col(f"{name}_new") for name in _BAR)
        shared = (
            known.with_columns(prices)
            .join(new.with_columns(prices), "date", suffix="_new", maintain_order="left")
            .drop_nulls(["close", "close_new"])
            .with_columns(ratio=ratios.list.median())
        )
        uneven = shared.filter(pl.col("ratio").log().diff().abs() > _UNEVEN)
        if uneven.height >= max(_FEWEST_UNEVEN, shared.height / 2):
            bar = uneven.row(0, named=True)
            raise InputError(
                f"{self.label} contradicts the other prices of {bar['code']} on {uneven.height:,} "
                f"of {shared.height:,} shared days, by no constant ratio: on {bar['date']} it has "
                f"{bar['close_new']:g}, against {bar['close']:g}. Check the file's stock and "
                "dates. If the stored prices are wrong, `meigara forget` that stock first."
            )
        level = pl.col("ratio").rolling_median(3, center=True).forward_fill().backward_fill()
        level = level.fill_null(pl.col("ratio").last())
        return shared.select(
            "date",
            "adjusted_on",
            "adjusted_on_new",
            level=pl.when(level.log().abs() > _SAME).then(level).otherwise(1.0),
        )

    def _combined(
        self, known: pl.DataFrame, new: pl.DataFrame, shared: pl.DataFrame
    ) -> pl.DataFrame:
        known_basis, new_basis = shared.select(pl.max("adjusted_on", "adjusted_on_new")).row(0)
        steps = shared.select("date", step=_LEVEL.shift() / _LEVEL)
        steps = steps.filter(pl.col("step").log().abs() > LEAST_CHANGE)
        if new_basis is None and known_basis is None and _is_adjusted_after_end(new, shared):
            return _overlaid(known, new.with_columns(factor=_usual(shared["level"][-1])))
        is_known_nearer = new_basis and (
            known_basis is None or (known_basis <= new_basis and steps.is_empty())
        )
        if not is_known_nearer:
            inverse = shared.select("date", adjusted_on="adjusted_on_new", level=1 / _LEVEL)
            return self._led_by(new, known, inverse)
        for day, step in steps.iter_rows():
            if "split_ratio" in (cells := split_or_factor(step)):
                known = _recorded(known, day, cells)
        return self._led_by(_corrected(known, new, shared), new, shared.drop("adjusted_on_new"))

    def _led_by(
        self, leader: pl.DataFrame, other: pl.DataFrame, shared: pl.DataFrame
    ) -> pl.DataFrame:
        """The leader's bars, and the other's on the days that it has no trade for.

        `level` is the leader's prices over the other's, and `adjusted_on` is the leader's.
        """
        first = shared["date"][0]
        last, basis, level = shared.select("date", "adjusted_on", "level").row(-1)
        other = PRICES.without(other, leader.filter(pl.col("close") > 0))
        # Splits before the first shared day stay unknown, if they were.
        own_basis = pl.when(pl.col("adjusted_on").is_not_null()).then(pl.lit(first))
        earlier = (
            other.filter(last >= _DAY)
            .join_asof(shared, on="date", strategy="forward", suffix="_led", check_sortedness=False)
            .with_columns(
                factor=_FACTOR * _LEVEL, adjusted_on=pl.coalesce("adjusted_on_led", own_basis)
            )
            .select(leader.columns)
        )
        later = other.filter(last < _DAY)
        if level == 1:
            later = later.with_columns(adjusted_on=pl.lit(basis, pl.Date))
        elif later.height and abs(math.log(level)) > LEAST_CHANGE:
            later = self._with_change(later, last, level)
        return _overlaid(leader, pl.concat([earlier, later]))

    def _with_change(self, later: pl.DataFrame, last_shared: date, ratio: float) -> pl.DataFrame:
        """Record a change of basis on the first day on which it could have come.

        That is after the shared days, and after any statement whose share count is still the old.
        """
        code, cells = later["code"][0], split_or_factor(ratio)
        split = cells.get("split_ratio", 1.0)
        count, disclosed = pl.col("shares_outstanding"), pl.col("disclosed_on")
        counts = self.statements.filter(count > 0, code=code).sort(disclosed)
        growth = (count / count.filter(disclosed <= last_shared).last()).log()
        is_old = growth.abs() < (growth - math.log(split)).abs()
        after = counts.filter(is_old, disclosed < later["date"][-1]).select(disclosed.max()).item()
        day = later.filter((after or last_shared) < _DAY)["date"][0]
        kind, size = ("split", split) if split != 1 else ("factor", ratio)
        change = self.findings.words(f"import.change.{kind}", code=code, ratio=size, day=day)
        self.findings.note("basis_changed", [change])
        later = later.with_columns(factor=_FACTOR * pl.when(day > _DAY).then(split).otherwise(1))
        return _recorded(later, day, cells)


def _undone(bars: pl.DataFrame) -> pl.Expr:
    """The multiple by which a reader undoes the splits of `bars` in an adjusted bar."""
    factor = pl.lit(1.0)
    for day, ratio in bars.filter(pl.col("split_ratio") != 1)[["date", "split_ratio"]].iter_rows():
        is_undone = pl.lit(day).is_between("date", "adjusted_on", closed="right")
        factor *= pl.when(is_undone).then(ratio).otherwise(1.0)
    return factor


def _usual(ratio: float) -> float:
    """A split's exact size, for a ratio that is one but for rounding."""
    split = split_or_factor(ratio).get("split_ratio", ratio)
    return split if math.isclose(split, ratio, rel_tol=_SAME) else ratio


def _recorded(bars: pl.DataFrame, day: date, cells: dict[str, float]) -> pl.DataFrame:
    return bars.with_columns(
        pl.when(day == _DAY).then(pl.col(name).fill_null(1) * value).otherwise(name).alias(name)
        for name, value in cells.items()
    )


def _is_adjusted_after_end(new: pl.DataFrame, shared: pl.DataFrame) -> bool:
    """Whether a file with its own splits differs by one ratio that they do not explain."""
    levels = shared["level"].log()
    later = new.filter(shared["date"][-1] < _DAY).select(pl.col("split_ratio").log().sum()).item()
    is_constant = ((levels - levels[-1]).abs() < _UNEVEN).all()
    return bool(is_constant and abs(levels[-1]) <= abs(levels[-1] + later))


def _corrected(known: pl.DataFrame, new: pl.DataFrame, shared: pl.DataFrame) -> pl.DataFrame:
    """Known bars, with the file's figures on the days where the two have one basis."""
    alike = shared.filter(level=1).select("date", "adjusted_on")
    figures = new.drop("adjusted_on").join(known, ["date", "factor"], "semi").join(alike, "date")
    changes = known.select("date", "split_ratio", "price_factor")
    return _overlaid(known, figures.update(changes, "date").select(known.columns))


def _with_known_dividends(
    new: pl.DataFrame, known: pl.DataFrame, shared: pl.DataFrame
) -> pl.DataFrame:
    """The file's bars, with the known dividend on its basis wherever it has none."""
    paid = known.join(shared, "date").select("date", paid=pl.col("dividend") * _FACTOR / _LEVEL)
    return (
        new.join(paid, "date", "left", maintain_order="left")
        .with_columns(pl.col("dividend").fill_null(pl.col("paid") / _FACTOR))
        .drop("paid")
    )
