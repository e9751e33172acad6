"""Who competes with whom, and which themes each company has."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from meigara.market.names import Directory, normalise_name

Kind = Literal["competitor", "theme"]
Verdict = Literal["confirmed", "rejected"]
USER = "user"


@dataclass(frozen=True)
class Relation:
    """A company's competitor or theme.

    `target` is the competitor's code, or a key that the spellings of a theme share. It is None for
    a competitor that is no single listed company. `source` is a URL, `model` or `user`.
    """

    code: str
    kind: Kind
    name: str
    target: str | None
    confidence: float
    source: str
    verdict: Verdict | None = None

    @property
    def link(self) -> tuple[str, ...]:
        """What a verdict is about. Competing is mutual, so both directions are one link."""
        ends = (self.code, self.target or f"?{self.name}")
        return (self.kind, *(sorted(ends) if self.kind == "competitor" else ends))


def theme_key(name: str) -> str:
    """A key that does not depend on width, case, spaces or punctuation."""
    return normalise_name(name) or name


def resolve_competitor(directory: Directory, name: str, guessed_code: str | None) -> str | None:
    """The listed company with this name. A guessed code can cast doubt on it, but never decide."""
    named, guessed = directory.by_name(name), directory.by_code(guessed_code or "")
    return named.code if named and guessed in (None, named) else None


class Graph:
    """Extracted relations with the user's verdicts laid over them.

    A confirmed relation has confidence 1 and stands whether or not a model ever names it. A
    rejected one stays on show and counts for nothing. Only resolved relations with at least
    `min_confidence` count.
    """

    def __init__(
        self, extracted: Iterable[Relation], verdicts: Iterable[Relation], min_confidence: float
    ) -> None:
        links = {each.link: each for each in sorted(extracted, key=lambda each: each.confidence)}
        for said in verdicts:
            known = links.get(said.link, said)
            confidence = 1.0 if said.verdict == "confirmed" else known.confidence
            links[said.link] = replace(known, verdict=said.verdict, confidence=confidence)
        self.relations = sorted(links.values(), key=lambda each: (-each.confidence, each.link))
        self._min_confidence = min_confidence
        self._rivals: dict[str, dict[str, float]] = defaultdict(dict)
        self._members: dict[str, dict[str, float]] = defaultdict(dict)
        for each in self.relations:
            if each.target and self.counts(each):
                if each.kind == "theme":
                    self._members[each.target][each.code] = each.confidence
                else:
                    self._rivals[each.code][each.target] = each.confidence
                    self._rivals[each.target][each.code] = each.confidence

    def counts(self, relation: Relation) -> bool:
        """Whether a relation may feed discovery, ripples and the related-company score."""
        is_confident = relation.confidence >= self._min_confidence
        return bool(relation.target) and is_confident and relation.verdict != "rejected"

    def of(self, code: str) -> list[Relation]:
        """Every relation that touches a company, whether or not it counts."""
        return [
            each
            for each in self.relations
            if code == each.code or (each.kind == "competitor" and code == each.target)
        ]

    def rivals(self, code: str) -> Mapping[str, float]:
        """A company's competitors with their confidence, the surest first."""
        return self._rivals.get(code, {})

    def rivals_of_all(self, codes: Iterable[str]) -> list[str]:
        """The competitors of several companies, in those companies' order, each once."""
        return list(dict.fromkeys(rival for code in codes for rival in self.rivals(code)))

    def neighbours(self, code: str) -> dict[str, float]:
        """Related companies, each with its strongest tie.

        A competitor's tie is its confidence. A shared theme's is half the product of the two
        confidences, since a theme says less than a rivalry.
        """
        ties = dict(self.rivals(code))
        for members in self._members.values():
            for other in members.keys() - {code} if code in members else ():
                ties[other] = max(ties.get(other, 0), members[code] * members[other] / 2)
        return dict(sorted(ties.items()))

    def related_score(self, code: str, totals: Mapping[str, float]) -> float | None:
        """The mean `total` of related companies, weighted by tie; None if none has one.

        It is context for the reader, and enters no score.
        """
        ties = {other: tie for other, tie in self.neighbours(code).items() if other in totals}
        weight = sum(ties.values())
        return sum(totals[other] * tie for other, tie in ties.items()) / weight if weight else None
