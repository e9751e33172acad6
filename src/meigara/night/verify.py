"""Checking the store against what a run claims, before it may be called completed."""

import logging
from collections.abc import Collection
from datetime import date

import polars as pl

from meigara.errors import InputError, StoreError
from meigara.evaluation import standing
from meigara.evaluation.unexpired import valid_evaluations
from meigara.learning.gate.checklist import Check
from meigara.market.history import listed_on
from meigara.rotation import selections
from meigara.rotation.tables import TIERS
from meigara.rotation.totals import total
from meigara.screening.tables import QUANT_SCORES
from meigara.storage import parquet, reports, runs
from meigara.storage.access import MarketContext, require_own
from meigara.storage.runs import Run

_log = logging.getLogger(__name__)
_TOLERANCE = 1e-6


def verify_day(context: MarketContext, day: date) -> list[Check]:
    """Check a completed day, once the database and every Parquet file pass their checksums."""
    require_own(context.workspace, with_checksum=True)
    parquet.require_sound(context.store.root, parquet.checksums(context.store.database))
    return _check_day(context, day)


def _check_day(context: MarketContext, day: date) -> list[Check]:
    store, market = context.store, context.market.id
    run = runs.find(store, market, day)
    if run is None or run.status in ("skipped", "failed"):
        raise InputError(
            f"{market} has no completed run on {day}. `meigara status` lists the last."
        )
    scores = store.daily.read(QUANT_SCORES, market, day)
    tiers = store.daily.read(TIERS, market, day, part=run.track)
    return [
        _scores_cover_universe(context, day, scores),
        _selection_is_settled(context, run),
        _totals_equal_parts(context, run, tiers),
        _report_equals_views(context, run, scores, tiers),
    ]


def require_sound(context: MarketContext, day: date) -> None:
    """Refuse to complete a day that fails a check."""
    checks = _check_day(context, day)
    for check in checks:
        _log.info("%s: %s.", check.name, check.detail)
    if failed := [check for check in checks if not check.passed]:
        faults = " ".join(f"{check.name}: {check.detail}." for check in failed)
        raise StoreError(f"{faults} Nothing was published; run the day again.")


def _scores_cover_universe(context: MarketContext, day: date, scores: pl.DataFrame) -> Check:
    listed = set(listed_on(context.as_of(day).listings(), [day])["code"])
    scored = scores.drop_nulls("quant_score")["code"]
    wrong = (listed ^ set(scored)) | set(scored.filter(scored.is_duplicated()))
    return _check(
        "Scores cover the universe",
        wrong,
        f"{len(listed)} listed stocks, each scored once",
        "listed and scored stocks differ",
    )


def _selection_is_settled(context: MarketContext, run: Run) -> Check:
    chosen = selections.of_day(context.store, run.market, run.track, run.date, with_first_pass=True)
    evaluated = standing.evaluated_codes(context.store, run.market, run.track, run.date)
    status = pl.col("status")
    has_reason = (status == "submitted") | (
        status.is_in(["failed", "left_out"]) & pl.col("cause").is_not_null()
    )
    return _check(
        "Each selected stock is accounted for",
        set(chosen.filter(~has_reason)["code"]) ^ evaluated,
        f"{chosen.height} selected, {len(evaluated)} evaluated, a reason for every other",
        "the selection and the evaluations disagree",
    )


def _totals_equal_parts(context: MarketContext, run: Run, tiers: pl.DataFrame) -> Check:
    name = "Totals equal their parts"
    if run.weights is None:
        return _check(name, set(tiers["code"]), "the day has no totals", "no weights are recorded")
    evaluations = valid_evaluations(context.store, run.market, run.track, run.date)
    is_right = ((pl.col("total") - total(run.weights)).abs() <= _TOLERANCE) & (
        pl.col("business_score") == pl.col("business_score_stored")
    )
    wrong = tiers.join(evaluations, "code", how="left", suffix="_stored").remove(is_right)
    return _check(
        name,
        set(wrong["code"]),
        f"{tiers.height} totals, by the {run.ranked_by} weights",
        "the total is not the weighted sum of its stored parts",
    )


def _report_equals_views(
    context: MarketContext, run: Run, scores: pl.DataFrame, tiers: pl.DataFrame
) -> Check:
    name = "The report equals the views"
    report = reports.latest(context.store, run.market, run.date)
    if report is None:
        is_expected = run.kind == "replay"
        return Check(name, is_expected, "a replayed day has no report" if is_expected else "none")
    if not reports.intact(context.store, report):
        fault = f"the files of revision {report.revision} are missing or changed"
        return Check(name, False, f"{fault} (`meigara restore --repair` puts them back)")
    chosen = selections.of_day(context.store, run.market, run.track, run.date)
    ranked = tiers.drop_nulls("rank").sort("rank").select("code", "rank", "total", "tier")
    in_views = {
        "listed": scores.height,
        "passed": scores["hard_pass"].sum(),
        "ranked": ranked.height,
        "top": ranked.head(len(report.figures["top"])).to_dicts(),
    }
    wrong = {figure for figure, value in in_views.items() if report.figures[figure] != value}
    # After the report was written, a late reply may be collected or a stock evaluated on request.
    ranges = {
        "selected": (chosen.remove(reason="requested").height, chosen.height),
        "evaluated": (0, chosen.filter(status="evaluated").height),
    }
    wrong |= {
        name for name, (low, high) in ranges.items() if not low <= report.figures[name] <= high
    }
    return _check(
        name,
        wrong,
        f"the counts and the top of the ranking in revision {report.revision}",
        "the report differs from the views",
    )


def _check(name: str, wrong: Collection[str], if_sound: str, if_not: str) -> Check:
    if not wrong:
        return Check(name, True, if_sound)
    more = f" and {len(wrong) - 5} more" if len(wrong) > 5 else ""
    return Check(name, False, f"{if_not} for {', '.join(sorted(wrong)[:5])}{more}")
