"""What is said about a stock, in plain text. Every medium uses these, so none can disagree."""

from __future__ import annotations

from typing import TYPE_CHECKING

from meigara.evaluation.results import IMPORTED, Claim
from meigara.pages.company.grounds import held_against
from meigara.pages.ranking import FailedFilter, Ranking, Stock, Wait
from meigara.render.numbers import MISSING
from meigara.render.wording import Wording
from meigara.rotation.results.wording import gravest_first, headline
from meigara.screening.checks import doubts

if TYPE_CHECKING:  # `top` needs none of these, and they are slow to import
    from meigara.filings.news import FilingNews
    from meigara.pages.company.cards import Card
    from meigara.pages.morning.briefing import Briefing
    from meigara.pages.queue import Choice
    from meigara.rotation.relations.page import Relations

# What stands before a business score that is not of today's rubric and prompts.
ORIGIN_MARKS: dict[str | None, str] = {"older": "†", "imported": "‡"}
# Their stored English names the model, the file or the program.
_CAUSES_WITH_PARTICULARS = ("bad_key", "no_cli", "no_price", "no_prompt", "no_model", "too_long")


def label(stock: Stock, words: Wording) -> str:
    """Code and name, with a mark if its data is in doubt."""
    named = f"{stock.code} {stock.name_in(words.language)}"
    return words("doubt.marked", stock=named) if stock.doubts else named


def standing(stock: Stock, ranking: Ranking, words: Wording) -> str:
    """Its rank, or else why it has none, whose score it rests on, and doubts about its data."""
    whose = origin(stock, words)
    return words.joined(_place(stock, ranking, words), whose, *doubts.worded(stock.doubts, words))


def origin(stock: Stock, words: Wording) -> str:
    """That its business score is older than today's rubric and prompts, or imported, if it is."""
    return words(f"origin.stock.{stock.origin}") if stock.origin in ORIGIN_MARKS else ""


def _place(stock: Stock, ranking: Ranking, words: Wording) -> str:
    if stock.rank:
        count = len(ranking.ranked)
        return words(
            "stock.ranked", rank=stock.rank, count=count, tier=stock.tier, total=stock.total
        )
    if not stock.passes:
        return words.joined(words("stock.filtered"), absence(stock, words))
    figures = {"score": stock.quant_score, "rank": stock.quant_rank, "count": len(ranking.passing)}
    return words.joined(words("wait.awaiting"), words("stock.quant_rank", **figures))


def cost(stock: Stock, words: Wording) -> str:
    """The close, and the cost of a trading lot where that is more than a share."""
    key = "stock.close" if stock.lot_cost == stock.close else "stock.lot"
    return words(key, close=stock.close, lot=stock.lot_cost)


def absence(stock: Stock, words: Wording) -> str:
    """Why a stock has no rank: the filters that it fails, or its wait for an evaluation."""
    if stock.failed_filters:
        return words.joined(*(failed_filter(each, words) for each in stock.failed_filters))
    return waiting(stock.waits[0], words) if stock.waits else words("wait.awaiting")


def failed_filter(failure: FailedFilter, words: Wording) -> str:
    """The filter, and by how much it is missed."""
    reason, value, limit = failure
    if value is None or f"shortfall.{reason}" not in words:
        return words.label("filter", reason)
    short = 1 - value / limit if limit else None
    return words(f"shortfall.{reason}", value=value, limit=limit, gap=limit - value, short=short)


def waiting(wait: Wait, words: Wording) -> str:
    """Its place in a line, or what keeps it out."""
    if wait.held:
        return words(f"wait.{wait.held}", until=wait.held_until)
    line = words.label("wait.line", wait.line)
    return words("wait.in_line", place=wait.place, length=wait.length, line=line)


def move(stock: Stock, words: Wording) -> str:
    """The move in total, with parts that add up to it."""
    if stock.move is None:
        return ""
    rounded = stock.move.rounded()
    parts = words.listed(
        *(
            words("stock.part", part=words(f"part.{part}"), move=points)
            for part, points in rounded._asdict().items()
            if points
        )
    )
    key = "stock.move" if parts else "stock.unmoved"
    return words(key, total=stock.total, move=rounded.total, parts=parts)


def rank_change(stock: Stock, words: Wording) -> str:
    """The rank before and now, if they differ."""
    if not stock.places_gained:
        return ""
    return words("stock.rank_moved", before=stock.rank_before, rank=stock.rank)


def tier_cause(stock: Stock, words: Wording) -> str:
    """Why the tier changed. Damping can demote a stock on a day when its total rose."""
    if not stock.rank:
        return absence(stock, words)
    if not stock.tier_before:
        return words("stock.total", total=stock.total)
    if stock.is_newly_evaluated:
        return words.joined(rank_change(stock, words), move(stock, words))
    return words("stock.settled", rank=stock.rank, total=stock.total)


def tier_change(stock: Stock, words: Wording) -> str:
    """Entering the ranking, leaving it, or moving between tiers."""
    if stock.tier == stock.tier_before:
        return ""
    if stock.tier is None:
        return words("stock.left")
    if stock.tier_before is None:
        return words("stock.entered", tier=stock.tier, rank=stock.rank)
    return words("stock.tier_moved", before=stock.tier_before, tier=stock.tier)


def news(stock: Stock, briefing: Briefing, words: Wording) -> list[str]:
    """All that changed for a stock, its scores' arithmetic too, for an agent. Empty if nothing."""
    code, card = stock.code, briefing.cards.get(stock.code)
    choice = briefing.choices.get(code)
    has_moved = code in briefing.notable_moves or stock.tier != stock.tier_before
    filed = filing_sentences(code, briefing, words)
    said = [
        *(sentence for sentence, each in filed.items() if each.kind == "going_concern"),
        tier_change(stock, words),
        absence(stock, words) if stock.passed_before and not stock.passes else "",
        words("stock.passes_again") if stock.passes and stock.passed_before is False else "",
        *(gravest_first(briefing.disclosures[code], words) if code in briefing.disclosures else []),
        words("stock.price_move", change=change)
        if (change := briefing.price_moves.get(code))
        else "",
        *(sentence for sentence, each in filed.items() if each.kind != "going_concern"),
        ripple(briefing, code, words),
        words("cited.failed", cause=cause(choice, words)) if choice and choice.is_failure else "",
        evaluated(card, words) if card and stock.is_newly_evaluated else "",
        move(stock, words) if has_moved else "",
        rank_change(stock, words) if has_moved else "",
    ]
    return list(filter(None, said))


def filing_sentences(code: str, briefing: Briefing, words: Wording) -> dict[str, FilingNews]:
    """A watched stock's news from filings, by its sentence. An earlier day's says which."""
    from meigara.pages.attention.wording import filed

    day = briefing.ranking.day
    return {filed(each, day, words).text: each for each in briefing.filings.get(code, [])}


def reason(choice: Choice, words: Wording) -> str:
    """Why a stock was chosen."""
    named = words.label("reason", choice.reason)
    if choice.detail is None:
        return named
    return words("reason.with_detail", reason=named, detail=words.label("detail", choice.detail))


def outcome(choice: Choice, card: Card | None, words: Wording) -> str:
    """What came of choosing it."""
    if choice.status == "evaluated" and card and card.stock.is_newly_evaluated:
        evaluation = card.evaluation
        return words("outcome.graded", grade=evaluation.grade, score=evaluation.business_score)
    status = words.label("outcome", choice.status)
    if choice.cause is None:
        return status
    return words("outcome.with_cause", outcome=status, cause=cause(choice, words))


def cause(choice: Choice, words: Wording) -> str:
    """Why a chosen stock was not evaluated. A cause without words keeps its stored message."""
    key, said = f"cause.{choice.cause}", (choice.message or choice.cause or MISSING).rstrip(".")
    is_more_exact = words.language == "en" and choice.cause in _CAUSES_WITH_PARTICULARS
    return said if is_more_exact or key not in words else words(key, said=said)


def verdict(card: Card, words: Wording) -> str:
    """The grade and score, the change from last time, and who judged."""
    evaluation = card.evaluation
    change = (
        words("card.since", change=card.change, day=card.previous.date)
        if card.previous
        else words("card.first")
    )
    by = {
        "day": evaluation.date,
        "judge": words("card.rules") if evaluation.track == "rules" else evaluation.model,
        "confidence": words.label("confidence", evaluation.confidence),
    }
    version = evaluation.prompt_version
    if evaluation.backend == IMPORTED:
        maker = words.listed(evaluation.model, version)
        whose = words(f"origin.card.imported{'_from' if maker else ''}", maker=maker, **by)
    else:
        older = words("origin.card.older", version=version) if card.is_older else ""
        whose = words.joined(words("card.by", **by), older)
    is_unlike = card.previous and card.previous.prompt_version != version
    return words.joined(
        words("card.grade", grade=evaluation.grade, score=evaluation.business_score, change=change),
        whose,
        words("first_pass.mark") if evaluation.is_first_pass else "",
        words("origin.card.unlike") if is_unlike else "",
    )


def findings(card: Card, words: Wording) -> list[str]:
    """The category scores, catalysts, risks and evidence, a line each."""
    scores = (
        f"{words(f'category.{each.name}')} {each.as_fraction}"
        + (f" ({words.numbers.step(each.change)})" if each.change else "")
        for each in card.categories
    )
    return [
        words.listed(*scores),
        *(f"{words('card.catalyst')}: {text}" for text in card.evaluation.catalysts),
        *(f"{words('card.risk')}: {text}" for text in card.evaluation.risks),
        *(_evidence(claim, card, words) for claim in card.grounds.evidence),
    ]


def related(known: Relations, words: Wording) -> list[str]:
    """The competitors and themes that count, and the related companies' mean total."""
    rivals = [
        words(
            "relations.rival" if each.total is None else "relations.ranked_rival",
            name=f"{each.code} {each.name}",
            total=each.total,
        )
        for each in known.in_use("competitor")
    ]
    themes = [each.name for each in known.in_use("theme")]
    said = [
        words(f"relations.{kind}", names=words.listed(*names))
        for kind, names in (("rivals", rivals), ("themes", themes))
        if names
    ]
    if known.related_score is not None:
        said.append(words("relations.score", score=known.related_score))
    return said


def _evidence(claim: Claim, card: Card, words: Wording) -> str:
    doubt = "" if claim.status == "verified" else words.label("doubt", claim.reason)
    status, source = words.listed(words(f"claim.{claim.status}"), doubt), card.source_of(claim)
    said = f"{words('card.evidence')} ({status}): {claim.text}"
    said = " ".join(filter(None, (said, held_against(claim, words))))
    return f"{said} {source.url}" if source else said


def ripple(briefing: Briefing, code: str, words: Wording) -> str:
    """The news of a competitor that has put a stock in line for a review."""
    rival = briefing.ranking.by_code.get(briefing.ripples.get(code, ""))
    if rival is None:
        return ""
    if rival.code in briefing.disclosures:
        what = headline(briefing.disclosures[rival.code], words)[0]
    else:
        change = briefing.price_moves.get(rival.code)
        what = words("stock.price_move", change=change) if change else ""
    return words.joined(words("stock.ripple", rival=label(rival, words)), what)


def evaluated(card: Card, words: Wording) -> str:
    """The grade and score of a new evaluation, and the change from the last."""
    key = "stock.evaluated_again" if card.previous else "stock.evaluated"
    evaluation = card.evaluation
    return words(key, grade=evaluation.grade, score=evaluation.business_score, change=card.change)
