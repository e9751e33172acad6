"""The dry run: who a night would evaluate, and at what cost. It only reads the store."""

from datetime import date

from meigara.errors import DataError
from meigara.evaluation.estimates import estimate
from meigara.evaluation.notes import nightly
from meigara.evaluation.requests import batches
from meigara.evaluation.standing import older_codes
from meigara.evaluation.unexpired import Unexpired
from meigara.night import planning
from meigara.night.preview_page import Candidate, Preview
from meigara.rotation import selections
from meigara.rotation.rows import Chosen
from meigara.rotation.steps import gather_events, plan_selection
from meigara.screening.checks.data_check import DataFaults
from meigara.screening.staging import score
from meigara.screening.steps import compute_features, load_market
from meigara.screening.tables import QUANT_SCORES
from meigara.settings.markets import MarketId
from meigara.storage.access import MarketContext, reading
from meigara.workspace import Workspace


def preview_night(workspace: Workspace, market: MarketId, day: date | None, force: bool) -> Preview:
    """Take a night's steps up to the selection, in memory, on the data that is stored now."""
    if day:
        planning.refuse_future(workspace, market, day)
    with reading(workspace) as store:
        context = MarketContext(workspace, store, workspace.market(market))
        if day:
            planning.refuse_unpriced(context, day)
        plan = planning.plan(context, day, force)
        if plan.action != "night":
            return Preview(market, plan.day, plan.action)
        day, is_day_asked = plan.day, day is not None
        data = load_market(context, [day])
        if fault := DataFaults.of(data, [day]).coverage[0].fault(context.market):
            raise DataError(fault)
        score(context, compute_features(context, data, [day]), [day])
        earlier = Unexpired(store, market, context.track).before_tonight(day)
        rotation = gather_events(context, data, [day])
        chosen = plan_selection(context, day, rotation, earlier, older_codes(context, earlier))
        place = store, market, context.track, day
        if (stored := selections.of_day(*place)).height:
            left = selections.still_to_evaluate(selections.statuses(*place))
            rows = stored.select(Chosen._fields).rows()
            chosen = [Chosen(*row) for row in rows if row[0] in left]
        names = dict(store.daily.read(QUANT_SCORES, market, day, columns=("code", "name")).rows())
        codes = [each.code for each in chosen]
        given = (context, day, data.history)
        notes = nightly.estimate(
            *given, rotation.pending_table(day), codes, is_day_asked=is_day_asked
        )
        cost = estimate(*given, codes, is_day_asked=is_day_asked, notes_usd=sum(notes.values()))
        return Preview(
            market,
            day,
            "night",
            candidates=[
                Candidate(code, names.get(code) or "", reason, detail, cost.per_stock.get(code))
                for code, reason, detail in chosen
            ],
            is_free=context.track == "rules",
            left_usd=cost.left_usd,
            affordable=cost.affordable,
            searches=cost.searches,
            obstacle=cost.obstacle,
            notes=notes,
            may_differ=bool(
                plan.missed
                or context.market.settings.source != "files"
                or batches.still_out(store, market)
            ),
        )
