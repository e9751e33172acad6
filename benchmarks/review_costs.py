"""What a night and a first pass would cost, from the sizes of a workspace's own filings.

    python -m benchmarks.review_costs WORKSPACE MARKET DAY

It uses the night's own estimate under the default settings, for each listed company that has
filings, and sends nothing. The workspace must have scored that day, and have read no filing yet.
"""

import sys
from dataclasses import replace
from datetime import date
from statistics import fmean

from meigara.evaluation import dossiers
from meigara.evaluation.notes import preparing
from meigara.evaluation.notes.brief import Brief
from meigara.evaluation.reader import parts
from meigara.evaluation.reader.stored import reading_of, texts_of
from meigara.evaluation.roles.review import Review
from meigara.evaluation.roles.role_set import RoleSet
from meigara.filings.as_of import FilingsAsOf
from meigara.screening.steps import load_market
from meigara.storage.access import MarketContext, reading
from meigara.workspace import Workspace

NIGHT, NOTES, FIRST_PASS = 30, 3, 2000


def main(home: str, market_id: str, day_text: str) -> None:
    """Print each company's likely costs, and what their mean comes to."""
    workspace, day = Workspace.load(home), date.fromisoformat(day_text)
    settings, market = workspace.settings.evaluator, workspace.market(market_id)
    nightly = RoleSet.load(workspace.home, settings, market, "en", may_search=True)
    tariff, costs = nightly.tariff, []
    with reading(workspace) as store:
        context = MarketContext(workspace, store, market)
        codes = sorted({each.code for each in FilingsAsOf(store, market.id, day).filings()})
        history = load_market(context, [day]).history
        writers = preparing.roles_for(context, with_reader=True)
        print("| Company | kB to read | Reader | A review | A note | `review` | In a first pass |")
        print("|---|---|---|---|---|---|---|")
        for dossier in dossiers.gather_for_model(context, day, history, codes):
            if not dossier.figures:
                continue
            night, whole = (
                Review(
                    dossier, roles, filings=reading_of(context, dossier, roles)
                ).requests_to_come()
                for roles in (nightly, replace(nightly, searches=0))
            )
            texts = texts_of(context, day, dossier.code)
            listed = preparing.gather(context, day, history, [dossier.code])
            brief = listed[0] if listed else Brief(dossier, {}, texts)
            note = preparing.writing_of(context, brief, writers).requests_to_come()
            asked = preparing.writing_of(context, replace(brief, is_whole=True), writers)
            usd = (
                sum(tariff.likely(each) for each in night if each.role is nightly.reader),
                sum(map(tariff.likely, night)),
                sum(map(tariff.likely, note)),
                sum(map(tariff.likely, asked.requests_to_come())),
                sum(tariff.likely(each, batched=each.role is nightly.scorer) for each in whole),
            )
            size = sum(parts.size_of(x.passages) for x in texts)
            print(f"| {dossier.code} | {size / 1000:.0f} |", *(f"${x:.3f} |" for x in usd))
            costs.append(usd)
    _, review, note_usd, _, batched = map(fmean, zip(*costs, strict=True))
    print(f"\nA night of {NIGHT} and {NOTES} notes: ${NIGHT * review + NOTES * note_usd:.2f}")
    print(f"A first pass of {FIRST_PASS:,}: ${FIRST_PASS * batched:.0f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
