"""An explanation in plain sentences, for the terminal, the dashboard and agents alike."""

from meigara.evaluation.results import Evaluation
from meigara.pages import sentences
from meigara.pages.company.explanation import Driver, Explanation, ScoredMetric
from meigara.pages.morning import overview
from meigara.render.wording import Wording
from meigara.rotation.results.wording import core_multiple
from meigara.screening import shown

# A part that moved the total by less needs no reason.
_LEAST_POINTS = 0.1


def standing(explained: Explanation, words: Wording) -> list[str]:
    """Its rank and what the total is made of, or why it has none."""
    stock, ranking = explained.stock, explained.ranking
    said = [sentences.standing(stock, ranking, words)]
    if stock.passes and ranking.rules_until:
        said.append(overview.rules_left_behind(ranking, words))
    if stock.total is not None:
        parts = {
            "business": stock.business_score,
            "value": stock.value_score,
            "momentum": stock.momentum_score,
        }
        formula = overview.ranking_legend(ranking, words, with_moves=False) if stock.rank else ""
        said.append(words.joined(words("explain.made_of", **parts), formula))
    if stock.candidate_days:
        said.append(words("stock.candidate", tier=stock.candidate_tier, days=stock.candidate_days))
    if stock.passes:
        quant = {"score": stock.quant_score, "rank": stock.quant_rank}
        place = words("stock.quant_rank", count=len(ranking.passing), **quant) if stock.rank else ""
        said.append(words.joined(words("explain.passes"), place))
    if on_core := core_multiple(explained.disclosure, stock.market_cap, words):
        said.append(on_core)
    if explained.has_unknown_settings:
        said.append(words("explain.unknown_settings"))
    return said


def movement(explained: Explanation, words: Wording) -> list[str]:
    """How its rank and total moved, what moved each part, and who crossed it."""
    stock, ranking = explained.stock, explained.ranking
    said = [
        words.joined(sentences.rank_change(stock, words), sentences.tier_change(stock, words)),
        sentences.move(stock, words) or words("explain.no_comparison"),
    ]
    if stock.move:
        if ranking.weights != ranking.weights_before:
            said.append(words("ranking.weights_changed"))
        said.append(overview.scoring_change(ranking, words))
        if explained.card and explained.evaluation_before:
            said.append(_rescored(explained.card.evaluation, explained.evaluation_before, words))
        said += [
            _driver(part, driver, words)
            for part, driver in explained.drivers.items()
            if abs(getattr(stock.move, part)) >= _LEAST_POINTS
        ]
    if explained.passings:
        crossed = explained.passings._asdict().items()
        said.append(words.joined(*(words(f"stock.{who}", count=n) for who, n in crossed if n)))
    return list(filter(None, said))


def review(explained: Explanation, words: Wording) -> list[str]:
    """Why it was or was not chosen, and when its next review is due."""
    stock, choice = explained.stock, explained.choice
    if choice:
        outcome = sentences.outcome(choice, explained.card, words)
        said = [words("wait.chosen", why=sentences.reason(choice, words), outcome=outcome)]
    else:
        said = list(dict.fromkeys(sentences.waiting(wait, words) for wait in stock.waits))
        if not explained.had_selection:
            said.append(words("wait.no_selection"))
        elif any(wait.place for wait in stock.waits):
            said.insert(0, words("wait.no_slot"))
        elif not said:
            said.append(words("wait.not_due"))
    if (due := stock.next_due_on) and stock.origin != "older":
        key = "explain.overdue" if due <= explained.ranking.day else "stock.next_review"
        said.append(words(key, day=due))
    return said


def metric_row(metric: ScoredMetric, words: Wording) -> list[str]:
    """The metric's name, its value, its peers' median (starred if the market's) and its score."""
    name = _label(metric, words)
    is_scored = metric.part == "scored"
    is_starred = metric.is_market_median and metric.median is not None
    return [
        words("explain.lower_is_better", metric=name) if metric.lower_is_better else name,
        _formatted(metric, metric.value, words)
        if metric.own
        else shown.text(metric.name, metric.value, metric.state, words),
        "*" * is_starred + _formatted(metric, metric.median, words),
        words.numbers.score(metric.score) if is_scored else words(f"in_pillar.{metric.part}"),
    ]


def _label(metric: ScoredMetric, words: Wording) -> str:
    return metric.own.label(words.language) if metric.own else shown.label(metric.name, words)


def _formatted(metric: ScoredMetric, value: float | None, words: Wording) -> str:
    if metric.own:
        return words.figure(value, metric.own.format)
    return shown.formatted(metric.name, value, words)


def _rescored(now: Evaluation, before: Evaluation, words: Wording) -> str:
    changes = [
        f"{words(f'category.{name}')} {before.scores[name]} → {score}"
        for name, score in now.scores.items()
        if score != before.scores.get(name, score)
    ]
    return words("explain.rescored", changes=words.listed(*changes)) if changes else ""


def _driver(part: str, driver: Driver, words: Wording) -> str:
    now, before = driver.now, driver.before
    figures = {
        "new": now.value,
        "old": before.value,
        "new_median": now.median,
        "old_median": before.median,
    }
    return words(
        "explain.driver",
        part=words(f"pillar.{part}"),
        metric=_label(now, words),
        now=driver.pillar_score,
        before=driver.pillar_score_before,
        **{key: _formatted(now, value, words) for key, value in figures.items()},
    )
