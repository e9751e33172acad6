"""The dry run: who a night would evaluate, and at what cost. It only reads the store."""

from datetime import date

import polars as pl

from meigara.errors import DataError
from meigara.evaluation.requests import batches
from meigara.evaluation.steps import estimate, still_to_evaluate
from meigara.night import planning
from meigara.night.preview_page import Candidate, Preview
from meigara.rotation.steps import gather_events, plan_selection
from meigara.screening.checks.data_check import Findings
from meigara.screening.steps import compute_features, load_market, score
from meigara.settings.markets import MarketId
from meigara.storage.access import Desk, reading
from meigara.storage.tables import QUANT_SCORES
from meigara.workspace import Workspace


def preview_night(workspace: Workspace, market: MarketId, day: date | None, force: bool) -> Preview:
    """Take a night's steps up to the selection, in memory, on the data that is stored now."""
    if day:
        planning.refuse_future(workspace, market, day)
    with reading(workspace) as store:
        desk = Desk(workspace, store, workspace.market(market))
        if day:
            planning.refuse_unpriced(desk, day)
        plan = planning.plan(desk, day, force)
        if plan.action != "night":
            return Preview(market, plan.day, plan.action)
        day, is_day_asked = plan.day, day is not None
        data = load_market(desk, [day])
        if fault := Findings.of(data, [day]).coverage[0].fault(desk.market):
            raise DataError(fault)
        score(desk, compute_features(desk, data, [day]), [day])
        chosen = plan_selection(desk, day, gather_events(desk, data, [day]))
        if "status" in chosen.columns:
            chosen = chosen.filter(pl.col("code").is_in(still_to_evaluate(chosen)))
        names = dict(store.daily.read(QUANT_SCORES, market, day, columns=("code", "name")).rows())
        codes = chosen["code"].to_list()
        cost = estimate(desk, day, data.history, codes, is_day_asked=is_day_asked)
        return Preview(
            market,
            day,
            "night",
            candidates=[
                Candidate(code, names.get(code) or "", reason, detail, cost.per_stock.get(code))
                for code, reason, detail in chosen.select("code", "reason", "detail").rows()
            ],
            is_free=desk.track == "rules",
            left_usd=cost.left_usd,
            affordable=cost.affordable,
            searches=cost.searches,
            obstacle=cost.obstacle,
            may_differ=bool(
                plan.missed
                or desk.market.settings.source != "files"
                or batches.still_out(store, market)
            ),
        )
