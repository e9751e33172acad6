"""Interest-bearing debt: the whole of it, or nothing.

Few filers tag a total, and a line under a company's own tag is absent from its facts. So a missing
part cannot be read as 0.
"""

from collections.abc import Iterable
from math import isclose

from meigara.sources.sec.facts import Tags, first, given

_TOTALS = ("DebtLongtermAndShorttermCombinedAmount", "DebtAndCapitalLeaseObligations")
_DUE_LATER = ("LongTermDebtNoncurrent", "LongTermDebtAndCapitalLeaseObligations")
_FALLING_DUE = ("LongTermDebtCurrent", "LongTermDebtAndCapitalLeaseObligationsCurrent")
_LONG_TERM = ("LongTermDebt", "LongTermDebtAndCapitalLeaseObligationsIncludingCurrentMaturities")
_SHORT_TERM_KINDS = (
    "CommercialPaper",
    "OtherShortTermBorrowings",
    "ShortTermBankLoansAndNotesPayable",
    "LinesOfCreditCurrent",
)
# Each may be within the lines above, or beside them.
_INSTRUMENTS = (
    "ConvertibleDebtCurrent",
    "ConvertibleDebtNoncurrent",
    "ConvertibleLongTermNotesPayable",
    "ConvertibleNotesPayableCurrent",
    "JuniorSubordinatedNotes",
    "LongTermLineOfCredit",
    "LongTermNotesPayable",
    "NotesPayableCurrent",
    "SecuredDebt",
    "SecuredLongTermDebt",
    "SeniorLongTermNotes",
    "SeniorNotes",
    "SubordinatedDebt",
    "UnsecuredDebt",
    "UnsecuredLongTermDebt",
)
# A note's figure is often at face value, a little over the balance sheet's.
_FACE_VALUE_SLACK = 0.1


def debt(tags: Tags, earlier: Iterable[Tags]) -> float | None:
    """A tagged total, else long-term debt, the part of it falling due, and short-term borrowings.

    It is None where a side is not tagged, where short-term borrowings are untagged but stood in
    the last of the year's `earlier` balances to tag them, where an instrument may lie outside the
    sum, and where any one figure of debt is larger than it.
    """
    stated = given(tags, *_LONG_TERM, "DebtInstrumentCarryingAmount")
    instruments = given(tags, *_INSTRUMENTS)
    total = first(tags, *_TOTALS)
    if total is None:
        total = _added_up(tags, earlier)
        if total is None:
            return None
        sums = total, total - (_short_term(tags) or 0)
        is_confirmed = any(isclose(a, b, rel_tol=0.03) for a in stated for b in sums)
        if any(instruments) and not is_confirmed:
            return None
    largest = max([0, *stated, *instruments, *given(tags, *_DUE_LATER, "DebtCurrent")])
    return total if total >= (1 - _FACE_VALUE_SLACK) * largest else None


def _added_up(tags: Tags, earlier: Iterable[Tags]) -> float | None:
    later, falling_due = first(tags, *_DUE_LATER), first(tags, *_FALLING_DUE)
    short_term, current = _short_term(tags), tags.get("DebtCurrent")
    if later is not None and current is not None:
        return later + max(current, falling_due or 0, short_term or 0)
    long_term = first(tags, *_LONG_TERM)
    if falling_due is None and later and long_term and long_term >= later:
        falling_due = long_term - later
    if later is not None and falling_due is not None:
        borrowed = [each for each in map(_short_term, earlier) if each is not None]
        if short_term is None and any(borrowed[-1:]):
            return None
        return later + falling_due + (short_term or 0)
    return None if long_term is None or short_term is None else long_term + short_term


def _short_term(tags: Tags) -> float | None:
    kinds = given(tags, *_SHORT_TERM_KINDS)
    return max(given(tags, "ShortTermBorrowings") + ([sum(kinds)] if kinds else []), default=None)
