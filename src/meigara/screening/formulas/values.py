"""What formulas come to, for each stock and day.

Null is unknown. Arithmetic, `min`, `max`, a comparison and `not` are unknown if any part is;
`false and unknown` is false, and `true or unknown` is true. A division by 0 is unknown.
"""

import operator
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from functools import cache, reduce

import polars as pl

from meigara.render.wording import catalogue
from meigara.screening.formulas import names
from meigara.screening.formulas.errors import FormulaError
from meigara.screening.formulas.formula import Formula, Term

# Figures that are equal on paper must compare equal, whatever the last bits of a float say.
SIGNIFICANT_FIGURES = 12

_DERIVED = {column.name: expression for column, expression in names.DERIVED.items()}
# fmt: off
_BETWEEN_PARTS: dict[str, Callable[[pl.Expr, pl.Expr], pl.Expr]] = {
    "and": operator.and_, "or": operator.or_,
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "=": operator.eq, "!=": operator.ne,
}
# fmt: on
_OF_ONE_PART: dict[str, Callable[[pl.Expr], pl.Expr]] = {
    "not": pl.Expr.not_,
    "negative": pl.Expr.neg,
    "abs": pl.Expr.abs,
    "known": pl.Expr.is_not_null,
    "count": lambda truth: truth.cast(pl.Float64),
}


def columns_read(formulas: Iterable[Formula]) -> list[str]:
    """The columns that `values` needs beside its own four."""
    read = (
        column
        for formula in formulas
        for name in formula.names
        for column in (_DERIVED[name].meta.root_names() if name in _DERIVED else [name])
    )
    always = ("date", "code", "sector", "hard_pass")
    return [name for name in dict.fromkeys((*always, *read)) if name != "lot_size"]


def values(rows: pl.DataFrame, formulas: Mapping[str, Formula]) -> pl.DataFrame:
    """`rows`, with a column for each formula.

    Beside `columns_read`, the rows have `day_number`, which counts trading days; `listed_since`,
    the day number before which the code was another company's; `share_basis`, what one share has
    become through splits; and `lot_size`. `ago` is unknown where the earlier day has no row.
    """
    table = _Table(rows)
    computed = [table.expression(each.term).alias(name) for name, each in formulas.items()]
    return rows.with_columns(table.rows.with_columns(computed)[list(formulas)])


def require_known_sectors(formula: Formula, sectors: Iterable[str]) -> None:
    """Refuse a sector that the market lacks: `sector != "銀行"` would quietly keep every bank."""
    known = {spelling for sector in sectors for spelling in _spellings(sector, "sector")}
    for term, _ in formula.term.walk():
        if any((part.kind, part.value) == ("column", "sector") for part in term.parts):
            for text in (str(part.value) for part in term.parts if part.kind == "constant"):
                if not known & _spellings(text, "sector"):
                    meant = names.nearest(text.lower(), sorted(known))
                    at = max(formula.text.find(text), 0)
                    raise FormulaError(
                        "unknown_sector", formula.text, at, found=text, nearest=meant
                    )


class _Table:
    """The rows, which gain a column for each rank and each figure of an earlier day."""

    def __init__(self, rows: pl.DataFrame) -> None:
        self.rows = rows
        self._added: dict[Term, str] = {}

    def expression(self, term: Term) -> pl.Expr:
        if term.kind == "constant":
            return pl.lit(term.value)
        if term.kind == "given":  # already a column of the rows
            return pl.col(str(term.value))
        if term.kind in ("column", "rank", "sector_rank"):
            if term not in self._added:
                self._add(term)
            return pl.col(self._added[term])
        if term.parts[0].type == "text" and term.kind != "known":
            return self._same_text(term)
        parts = [self.expression(part) for part in term.parts]
        if term.type == "truth" and term.parts[0].type == "number":
            parts = [part.round_sig_figs(SIGNIFICANT_FIGURES) for part in parts]
        if term.kind in _OF_ONE_PART:
            return _OF_ONE_PART[term.kind](parts[0])
        if term.kind == "in":
            return pl.any_horizontal(parts[0] == each for each in parts[1:])
        if term.kind in ("min", "max"):
            # An unknown part could be the least or the greatest, so it is carried through as NaN.
            listed = pl.concat_list(part.fill_null(float("nan")) for part in parts).list
            pick = pl.element().nan_min() if term.kind == "min" else pl.element().nan_max()
            return listed.agg(pick).fill_nan(None)
        whole = reduce(_BETWEEN_PARTS[term.kind], parts)
        return _finite(whole) if term.type == "number" else whole

    def _same_text(self, term: Term) -> pl.Expr:
        """Width and case do not count, and a sector may be named in either language."""
        left, *others = term.parts
        text = self._folded(left)
        same = pl.any_horizontal(
            text.is_in(sorted(_spellings(str(other.value), str(left.value))))
            if other.kind == "constant"
            else text == self._folded(other)
            for other in others
        )
        return ~same if term.kind == "!=" else same

    def _folded(self, term: Term) -> pl.Expr:
        return self.expression(term).str.normalize("NFKC").str.to_lowercase()

    def _add(self, term: Term) -> None:
        today = self._rank(term) if term.parts else _column(term)
        name = self._added[term] = f"term {len(self._added)}"
        if not term.days_back:
            self.rows = self.rows.with_columns(today.alias(name))
            return
        # A price or share count of an earlier day is put on the later day's share basis.
        unit = "" if term.parts else names.NAMES[str(term.value)].unit
        scale = {"per_share": operator.truediv, "shares": operator.mul}.get(unit)
        day, basis = pl.col("day_number"), pl.col("share_basis")
        earlier = self.rows.select("code", day + term.days_back, today.alias(name), then=basis)
        value = scale(pl.col(name), basis / pl.col("then")) if scale else pl.col(name)
        self.rows = (
            self.rows.join(earlier, ["code", "day_number"], how="left", maintain_order="left")
            .with_columns(pl.when(day - term.days_back >= pl.col("listed_since")).then(value))
            .drop("then")
        )

    def _rank(self, term: Term) -> pl.Expr:
        """100 x (place - 1) / (n - 1) from the lowest, among the n passing stocks with a value.

        Ties share the mean of their places, and a stock that is alone has 50.
        """
        ranked = pl.when(pl.col("hard_pass") == 1).then(self.expression(term.parts[0]))
        place, count = ranked.rank(), ranked.count().cast(pl.Float64)
        rank = pl.when(count > 1).then(100 * (place - 1) / (count - 1)).otherwise(50 * place)
        return rank.over("day_number", *(["sector"] if term.kind == "sector_rank" else []))


def _column(term: Term) -> pl.Expr:
    given = _DERIVED.get(str(term.value), pl.col(str(term.value)))
    if term.type == "number":
        return _finite(given.cast(pl.Float64))
    return given.cast(pl.Boolean) if term.type == "truth" else given


def _finite(number: pl.Expr) -> pl.Expr:
    # It names `number` once, where a `when` would double the expression at every operator.
    return number.replace([float("inf"), float("-inf")], None).fill_nan(None)


def _spellings(text: str, column: str) -> set[str]:
    """A text in lower case and half width; for a sector, each of its names so."""
    folded = _folded(text)
    sectors = _sector_names() if column == "sector" else []
    return {folded}.union(*(same for same in sectors if folded in same))


@cache
def _sector_names() -> list[set[str]]:
    """Each known sector's stored name and its two labels."""
    english, japanese = catalogue("en", "sector"), catalogue("ja", "sector")
    return [
        set(map(_folded, (key.removeprefix("sector."), english[key], japanese[key])))
        for key in english
        if key.startswith("sector.")
    ]


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().strip()
