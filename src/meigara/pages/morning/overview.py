"""What is said about a day as a whole, in plain text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from meigara.pages import sentences
from meigara.pages.ranking import Ranking, Stock
from meigara.render.page import Notice
from meigara.render.wording import Wording
from meigara.rotation.results.findings import Disclosure
from meigara.storage.runs import Note

if TYPE_CHECKING:  # `top` reads no briefing
    from meigara.pages.morning.briefing import Briefing
    from meigara.pages.queue import Choice

_FAILURES_NAMED = 8
_LIMITS = ("relative", "business", "coverage", "data", "costs")


def title(ranking: Ranking, words: Wording) -> str:
    """The market and the day."""
    return words("report.title", market=words(f"market.{ranking.market}"), day=ranking.day)


def health(briefing: Briefing, words: Wording) -> str:
    """Whether the data and the run are sound, with the coverage."""
    verdict = words("health.sound" if briefing.is_sound else "health.unsound")
    return words.joined(verdict, coverage(briefing, words))


def coverage(briefing: Briefing, words: Wording) -> str:
    """How many stocks traded, pass the filters, and were evaluated."""
    listed, passed = len(briefing.ranking.stocks), len(briefing.ranking.passing)
    traded = words("health.coverage", traded=briefing.traded, listed=listed, passed=passed)
    key = "health.evaluated" if briefing.choices else "health.none_chosen"
    evaluated = words(key, evaluated=briefing.evaluated, selected=len(briefing.choices))
    awaited = words("health.awaited", count=briefing.awaited) if briefing.awaited else ""
    return words("health.counts", counts=words.listed(traded, evaluated, awaited))


def run_line(briefing: Briefing, words: Wording, *, is_sound: bool) -> str:
    """The end of the morning: that the run was sound if so, who judged, and what it cost."""
    is_rules, spending = briefing.ranking.track == "rules", briefing.spending
    return words.joined(
        words("health.sound") if is_sound else "",
        words("health.counts", counts=words("health.awaited", count=briefing.awaited))
        if briefing.awaited and briefing.is_sound
        else "",
        words("track.rules_short") if is_rules else "",
        words("health.spent", **spending._asdict()) if spending.month or not is_rules else "",
    )


def notices(briefing: Briefing, words: Wording) -> list[Notice]:
    """Evaluations that did not happen, by cause, then the steps' notes. Warnings come first."""
    others = (choice for choice in briefing.choices.values() if not choice.is_failure)
    found = [
        *(Notice(text, True) for text in _failures(briefing, words) + not_evaluated(others, words)),
        *step_notes(briefing, words),
    ]
    if changed := scoring_change(briefing.ranking, words):
        found.append(Notice(changed, True))
    if whose := origins(briefing.ranking, words):
        found.append(Notice(whose, False))
    if briefing.unlisted:
        found.append(Notice(words("stock.not_listed", codes=briefing.unlisted), False))
    return sorted(found, key=lambda notice: not notice.is_warning)


def step_notes(briefing: Briefing, words: Wording) -> list[Notice]:
    """What the steps noted, but for the stocks left out, which `notices` counts by cause."""
    notes = (note for note in briefing.notes if note.kind != "left_out")
    return [Notice(note_text(note, words), note.level == "warning") for note in notes]


def _failures(briefing: Briefing, words: Wording) -> list[str]:
    """The stocks whose review failed, by name and cause. Watched ones come first."""
    by_cause: dict[str, list[str]] = {}
    for code, choice in briefing.choices.items():
        if choice.is_failure:
            stock = briefing.ranking.by_code.get(code)
            name = sentences.label(stock, words) if stock else code
            by_cause.setdefault(sentences.cause(choice, words), []).append(name)

    def listed(names: list[str]) -> str:
        shown, left = words.listed(*names[:_FAILURES_NAMED]), len(names) - _FAILURES_NAMED
        return words("cited.more_stocks", stocks=shown, count=left) if left > 0 else shown

    return [words("cited.failures", stocks=listed(x), cause=why) for why, x in by_cause.items()]


def not_evaluated(choices: Iterable[Choice], words: Wording) -> list[str]:
    """How many of the chosen failed or were left out, a sentence for each cause."""
    causes = Counter(sentences.cause(choice, words) for choice in choices if choice.is_setback)
    return [words("health.not_evaluated", count=n, cause=why) for why, n in causes.items()]


def note_text(note: Note, words: Wording) -> str:
    """A note in the reader's language, or in its own English where no translation fits."""
    try:
        if note.kind == "left_out":
            why = words(f"cause.{note.figures['cause']}")
            return words("health.not_evaluated", count=note.figures["count"], cause=why)
        return words(f"note.{note.kind}", **note.figures)
    except (KeyError, TypeError, ValueError):
        return note.message


def why_unranked(briefing: Briefing, words: Wording) -> str:
    """With no ranked stock: that the quant ranking stands in, and why."""
    if briefing.ranking.ranked:
        return ""
    if briefing.setbacks:
        why = words("unranked.because", cause=sentences.cause(briefing.setbacks[0], words))
    elif not briefing.ranking.passing:
        why = words("unranked.none_pass")
    elif not briefing.choices:
        why = words("unranked.not_chosen")
    else:
        why = words("unranked.filtered" if briefing.evaluated else "unranked.waiting")
    return words.joined(words("unranked.notice"), why, rules_left_behind(briefing.ranking, words))


def rules_left_behind(ranking: Ranking, words: Wording) -> str:
    """Where a replay's ranking went, for one who then ran a night on the model's track."""
    return words("unranked.after_rules", day=ranking.rules_until) if ranking.rules_until else ""


def ranking_legend(ranking: Ranking, words: Wording, *, with_moves: bool = True) -> str:
    """What the ranking is by, and what its moves mean."""
    if not (ranking.ranked and ranking.weights):
        return words("ranking.quant")
    ranked_by = words.label("ranking", ranking.ranked_by)
    formula = words("ranking.formula", ranked_by=ranked_by, **ranking.weights.model_dump())
    if not (with_moves and ranking.weights_before):
        return formula
    return words.joined(
        formula,
        words("ranking.moves", day=ranking.compared_with),
        words("ranking.weights_changed") if ranking.weights != ranking.weights_before else "",
        scoring_change(ranking, words),
    )


def scoring_change(ranking: Ranking, words: Wording) -> str:
    """That the moves span a change in how some parts of the total are scored, if they do."""
    parts = words.listed(*(words(f"pillar.{part}").lower() for part in ranking.redefined))
    return words("redefined.parts", parts=parts, day=ranking.compared_with) if parts else ""


def origins(ranking: Ranking, words: Wording) -> str:
    """How many ranked stocks rest on an older or an imported score, and the mark of each."""
    counts: Counter[str | None] = Counter(stock.origin for stock in ranking.ranked)
    return words.joined(
        *(
            words(f"origin.ranking.{name}", count=counts[name], all=len(ranking.ranked), mark=mark)
            for name, mark in sentences.ORIGIN_MARKS.items()
            if counts[name]
        )
    )


def results_count(disclosures: Mapping[str, Disclosure], words: Wording) -> str:
    """How many disclosed, raised and cut."""
    sizes = [disclosure.revision for disclosure in disclosures.values()]
    raised, cut = sum(size > 0 for size in sizes), sum(size < 0 for size in sizes)
    key = "count" if raised or cut else "unrevised" if sizes else "none"
    return words(f"results.{key}", count=len(sizes), raised=raised, cut=cut)


def tier_moves(briefing: Briefing, words: Wording) -> dict[str, list[Stock]]:
    """The stocks whose tier changed, under a heading for each way. Empty groups are left out."""
    others = [stock for stock in briefing.tier_changes if stock.tier != 1]
    steps = [
        (stock, (stock.tier or 0) - (stock.tier_before or 0)) for stock in others if stock.tier
    ]
    groups = {
        "section.new_in_top": briefing.new_in_top_tier,
        "tiers.up": [stock for stock, step in steps if step < 0],
        "tiers.down": [stock for stock, step in steps if step > 0],
        "tiers.out": [stock for stock in others if stock.tier is None],
    }
    return {words(key): stocks for key, stocks in groups.items() if stocks}


def limits(words: Wording) -> list[str]:
    """The limits of the method."""
    return [words(f"limits.{name}") for name in _LIMITS]
