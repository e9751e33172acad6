"""What an import of holdings changed, as a page."""

from meigara.portfolio.importing import Imported, Replacement
from meigara.portfolio.snapshot import Held
from meigara.portfolio.wording import account_name, holding_name, quantity_text, words_of
from meigara.render.page import (
    Bullets,
    Notice,
    Page,
    Section,
    Text,
)
from meigara.settings.report import Language


def import_page(imported: Imported, language: Language, *, is_undoing: bool = False) -> Page:
    """What changed in each account, and what to check."""
    words = words_of("jp", language)
    doubts = [
        Notice(
            words_of(each.market, language)(
                f"portfolio.doubt.{each.reason}",
                name=holding_name(each.held, words),
                price=each.price,
                close=each.close,
            )
        )
        for each in imported.doubts
    ]
    kept = list(
        dict.fromkeys(holding_name(x, words) for x in imported.unpriced if x.value is not None)
    )
    others = [f"{account_name(each, words)} ({each.market})" for each in imported.untouched]
    return Page(
        words("portfolio.undone" if is_undoing else "portfolio.imported"),
        words,
        [
            *(_replacement(each, language) for each in imported.replaced),
            *doubts,
            words("portfolio.kept", names=kept) if kept else None,
            words("portfolio.untouched", names=others) if others else None,
            None if is_undoing else Text(words("portfolio.can_undo"), "muted"),
        ],
    )


def _replacement(change: Replacement, language: Language) -> Section:
    account, words = change.after.account, words_of(change.after.account.market, language)
    before, after = (
        {(held.key, (held.quantity or 0) < 0): held for held in lines}
        for lines in (change.before, change.after.held)
    )

    def size(held: Held) -> str:
        if held.quantity is None:
            return words.numbers.price(held.value)
        key = "portfolio.at_cost" if held.cost and held.kind == "stock" else "portfolio.units"
        return words(key, quantity=quantity_text(held.quantity, words), cost=held.cost)

    lines = []
    for key, held in (before | after).items():
        old, new = (size(side[key]) if key in side else "" for side in (before, after))
        if old != new:
            kind = "changed" if old and new else "added" if new else "gone"
            lines.append(
                words(f"portfolio.{kind}", name=holding_name(held, words), old=old, new=new)
            )
    same = len(before | after) - len(lines)
    named = {"account": account_name(account, words), "market": words(f"market.{account.market}")}
    return Section(
        "",
        words("portfolio.account_from", **named, day=change.after.date),
        [
            Bullets(lines),
            words("portfolio.unchanged", count=same) if same else None,
            Notice(words("portfolio.until", day=change.until)) if change.until else None,
        ],
    )
