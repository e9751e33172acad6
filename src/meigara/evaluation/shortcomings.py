"""What a day's evaluations lack, as notes on its run: stocks left out, research not done."""

from collections import Counter
from collections.abc import Iterator
from datetime import date

from meigara.evaluation import evaluations
from meigara.evaluation.costs import ledger
from meigara.rotation import selections
from meigara.settings.evaluator import WITHOUT_SEARCH
from meigara.storage.access import MarketContext
from meigara.storage.runs import Note


def shortcomings(context: MarketContext, day: date) -> Iterator[Note]:
    """Read back from the store, so that a rerun that changes nothing says the same."""
    store, market = context.store, context.market.id
    chosen = selections.of_day(store, market, "model", day)
    for (cause,), rows in chosen.filter(status="left_out").group_by("cause", maintain_order=True):
        note = Note.of("left_out", {"count": rows.height, "cause": cause})
        yield note.quoting(rows["message"][0])
    if count := chosen.filter(status="submitted").height:
        yield Note.of("batch_out", {"count": count}, "info")
    made = [x for x in evaluations.of_day(store, market, "model", day) if not x.is_first_pass]
    grounds = [evaluations.grounds_of(store, each) for each in made]
    research = Counter(each.research for each in grounds)
    account = ledger.night_account(market, day, context.settings.evaluator.budget)
    if count := research["failed"]:
        # An account that does not allow search is refused every night, until its owner is told.
        cause = ledger.last_rejection(store, account, "researcher")
        yield Note.of("research_failed", {"count": count}).quoting(cause)
    if count := sum(any(filing.share_read < 1 for filing in each.filings) for each in grounds):
        cause = ledger.last_rejection(store, account, "reader")
        yield Note.of("reading_failed", {"count": count}).quoting(cause)
    if context.settings.evaluator.search.max_searches:
        without_tool = sum(each.backend in WITHOUT_SEARCH for each in made)
        if without_tool:
            yield Note.of("no_search_tool", {"count": without_tool}, "info")
        if count := research["not_searched"] - without_tool:
            yield Note.of("not_searched", {"count": count}, "info")
    extracted = {code for _, code, _ in evaluations.extractions(store, market, day, day)}
    if count := sum(each.code not in extracted for each in made):
        cause = ledger.last_rejection(store, account, "extractor")
        yield Note.of("extraction_failed", {"count": count}, "info").quoting(cause)
