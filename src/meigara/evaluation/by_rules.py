"""The night's evaluation step on the `rules` track. It loads nothing that only a model needs."""

from collections.abc import Collection
from datetime import date

from meigara.evaluation.rules_input import RulesInput
from meigara.evaluation.verdicts import Verdicts
from meigara.rotation import selections
from meigara.storage import runs
from meigara.storage.access import MarketContext


def evaluate_by_rules(
    context: MarketContext, day: date, given: RulesInput, codes: Collection[str] | None = None
) -> None:
    """Evaluate what is left of the day's selection, or those of it that are among `codes`."""
    store, market = context.store, context.market.id
    waiting = selections.still_to_evaluate(selections.statuses(store, market, "rules", day))
    dossiers = given.gather(context, day, [x for x in waiting if codes is None or x in codes])
    with store.database.transaction():
        Verdicts(context, "rules", day).by_rules(dossiers)
        runs.set_notes(store, market, day, "evaluate", ())
