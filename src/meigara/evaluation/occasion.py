"""Why a company is being reviewed and what is new, in words that give no price and no holding."""

from collections.abc import Iterable
from datetime import date

from meigara.evaluation.dossier import Row
from meigara.filings.news import FilingNews
from meigara.render.wording import Wording

_MOST_ITEMS = 12
# A place in the ranking rests on the price, and the watchlist is the user's own: both are a turn.
_REASONS = {
    "results": "It has reported results.",
    "revision": "It has revised its forecast.",
    "price_move": "Something may have happened in the last few days that no disclosure explains.",
    "ripple": "A competitor has had news that may bear on it.",
}


def why_chosen(reason: str | None, detail: str | None, *, is_first: bool) -> str:
    """The reason of a selection, for a model."""
    if reason == "event":
        return _REASONS.get(detail or "", "It has made a filing, or something else has changed.")
    return "This is its first review." if is_first else "Its turn has come round."


def news_since(
    since: date,
    statements: Iterable[Row],
    changes: Iterable[Row],
    filings: Iterable[FilingNews],
    words: Wording,
) -> list[str]:
    """The results, changes of forecast and filings after a day, the newest first."""
    money = words.numbers.money
    items = [
        (row["disclosed_on"], f"Results for the period to {row['period_end']}.")
        for row in statements
        if row["period_end"] and (row["sales"] is not None or row["net_income"] is not None)
    ]
    revisions: dict[tuple[date, date], list[str]] = {}
    for row in changes:
        if row["old"] is not None and row["subject"] != "dividend_per_share":
            new = "none" if row["new"] is None else money(row["new"])
            line = f"{row['subject'].replace('_', ' ')} {money(row['old'])} → {new}"
            revisions.setdefault((row["disclosed_on"], row["period_end"]), []).append(line)
    items += [
        (day, f"Revised its forecast for the year to {year_end}: {', '.join(lines)}.")
        for (day, year_end), lines in revisions.items()
    ]
    items += [(each.filing.date, each.sentence(words)) for each in filings]
    newest = sorted(dict.fromkeys(items), key=lambda item: item[0], reverse=True)
    return [f"{day}: {said}" for day, said in newest if day > since][:_MOST_ITEMS]
