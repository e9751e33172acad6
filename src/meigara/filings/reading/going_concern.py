"""Telling a real going-concern warning from a denial, a supposition or one that is past."""

import re
from collections.abc import Iterable

from meigara.filings.documents import GoingConcern, Section
from meigara.filings.reading.paragraphs import sentences

_SUBJECT = re.compile(r"継続企業|重要な疑義|going.concern", re.IGNORECASE)
_STANDS = r"(?!ません|ました|ない|ず|(?:場合|可能性|おそれ|かどうか|か否か))"
_UNCERTAIN = re.compile(
    rf"重要な不確実性が(?:認められ(?:ます|る|てお?り|、)"
    rf"|存在し(?:ます|てい[まる]|ており)){_STANDS}(?!せん|した)"
)
_EVENTS = re.compile(
    rf"重要な疑義.{{0,40}}(?:存在|発生|生じ)し?(?:ており|ている|ています|ます|する){_STANDS}"
)
_RESOLVED = re.compile(r"解消(?:し(?:た|ました|ており|てい)|され(?:た|ました|ており)|いたしました)")
_DOUBT = re.compile(
    r"(?:raises?|raised|is|exists?|expresse[sd]|have|has) (?:a )?substantial doubt"
    r"|substantial doubt.{0,120} exists",
    re.IGNORECASE,
)
# What makes the words before `_DOUBT` a condition or a denial. "No revenue" is neither.
_SUPPOSED = re.compile(
    r"^(?:if|should)\b|\b(?:if|when|no (?:\w+ )?(?:conditions|events))\b[^,;]*$"
    r"|\bwhether\b|\bnot (?:believe|identif)[^,;]*$"
    r"|\b(?:could|may|might|would|not|previously|no longer) (?:\w+ )?$",
    re.IGNORECASE,
)
_ALLEVIATED = re.compile(r"(?<!not )(?<!not been )(?<!to )\balleviate[sd]?\b", re.IGNORECASE)


def is_about(text: str) -> bool:
    """Whether a text speaks of the company's ability to go on."""
    return bool(_SUBJECT.search(text))


def warning(texts: Iterable[tuple[Section, str]]) -> GoingConcern | None:
    """The gravest warning that a filing's passages state as a present fact."""
    said = [
        sentence
        for section, text in texts
        if section == "going_concern" or is_about(text)
        for line in text.splitlines()
        for sentence in sentences(line)
    ]
    if any(map(_UNCERTAIN.search, said)):
        return "doubt"
    if any(map(_states_doubt, said)):
        is_alleviated = any("doubt" in each and _ALLEVIATED.search(each) for each in said)
        return "events" if is_alleviated else "doubt"
    has_events = any(_EVENTS.search(each) and not _RESOLVED.search(each) for each in said)
    return "events" if has_events else None


def _states_doubt(sentence: str) -> bool:
    found = _DOUBT.search(sentence)
    return bool(found and is_about(sentence) and not _SUPPOSED.search(sentence[: found.start()]))
