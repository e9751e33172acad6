"""Holdings, accounts and quantities in words."""

from meigara.market.exchange import MARKETS
from meigara.portfolio.snapshot import Account, Held
from meigara.portfolio.valuing import Position
from meigara.render.wording import Wording
from meigara.settings.markets import MarketId
from meigara.settings.report import Language


def words_of(market: MarketId, language: Language) -> Wording:
    """A market's amounts are always in its own currency."""
    return Wording(language, MARKETS[market].currency.code)


def holding_name(held: Held | Position, words: Wording) -> str:
    """Its code and name, or its kind where it has neither."""
    return f"{held.code} {held.name}".strip() or words(f"portfolio.kind.{held.kind}")


def account_name(account: Account | str, words: Wording) -> str:
    """Its label, or the words for an account that has none."""
    return (account if isinstance(account, str) else account.label) or words("portfolio.unnamed")


def quantity_text(quantity: float | None, words: Wording) -> str:
    """To four decimals, without trailing zeros."""
    text = words.figure(quantity, ",.4f")
    return text.rstrip("0").rstrip(".")
