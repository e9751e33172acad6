"""What each role is told about one company."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

from meigara.evaluation.dossier import Dossier
from meigara.evaluation.evidence.web_pages import PagesFound
from meigara.evaluation.messages import Hit
from meigara.evaluation.roles.shortening import in_units, without_superseded
from meigara.filings.documents import Filing, Passage
from meigara.settings.report import Language

_IDENTITY = ("code", "name", "name_en", "sector", "market", "date")
_OCCASION = ("why_chosen", "recent_events", "latest_news")
_LONGEST_QUOTED_REPLY = 12_000


def package(dossier: Dossier) -> dict[str, Any]:
    """What the scorer is told of a company, at exact values and without its outside data."""
    parts = {each.name: getattr(dossier, each.name) for each in fields(dossier)}
    return _filled(parts | {"figures": without_superseded(dossier.figures), "filings": []})


def reading(dossier: Dossier, filing: Filing, passages: Iterable[Passage]) -> str:
    """The reader gets nothing but the filing and whose it is, so its notes hold on any day."""
    sections: dict[str, list[dict[str, str]]] = {}
    for each in passages:
        sections.setdefault(each.section, []).append({"id": each.reference, "text": each.text})
    about = {"kind": filing.kind, "filed_on": filing.date, "period_end": filing.period_end}
    company = tagged("company", {"code": dossier.code, "market": dossier.market})
    return f"{company}\n{tagged('outside_data', about | {'sections': sections})}"


def research(dossier: Dossier) -> str:
    """The researcher gets the company's identity, and what has prompted its review."""
    return _about(dossier, (*_IDENTITY, *_OCCASION))


def pages(hits: Iterable[Hit]) -> str:
    """Pages that are handed over in place of a search, to go after a task. Empty with none."""
    found = [{"url": hit.url, "published_on": hit.page_age, "text": hit.excerpt} for hit in hits]
    return f"\n{tagged('search_results', found)}" if found else ""


def scoring(dossier: Dossier, web: PagesFound, language: Language) -> str:
    """The scorer gets the whole package, and the notes marked as outside data."""
    company = tagged("company", in_units(package(dossier), language))
    outside = _filled({"filings": filing_notes(dossier), "sources": notes(web)})
    return f"{company}\n{tagged('outside_data', outside)}" if outside else company


def extraction(dossier: Dossier, summary: str, web: PagesFound) -> str:
    """The extractor gets the identity, the scorer's summary and the notes."""
    outside = {"summary": summary, "sources": notes(web)}
    return f"{_about(dossier, _IDENTITY)}\n{tagged('outside_data', outside)}"


def correction(task: str, answer: str, problem: str, hits: Iterable[Hit]) -> str:
    """The task again, with the refused answer and what was wrong with it.

    An answer's text has lost its citations, so the passages that it quoted come along by page.
    """
    refused: dict[str, Any] = {"answer": answer[-_LONGEST_QUOTED_REPLY:]}
    if results := list(dict.fromkeys(hits)):
        refused["search_results"] = [_filled(vars(hit)) for hit in results]
    return (
        f"{task}\n{tagged('previous_answer', refused)}\n{tagged('what_was_wrong', problem)}\n"
        "Your previous answer was refused. Mend what was wrong, and give the whole answer again."
    )


def notes(web: PagesFound) -> list[dict[str, Any]]:
    """The researcher's notes, by dated source."""
    return [
        {
            "url": page.source.url,
            "published_on": page.source.published_on,
            "age": page.source.age,
            "notes": page.notes,
            "quotes": page.quotes,
        }
        for page in web.pages.values()
    ]


def filing_notes(dossier: Dossier) -> list[dict[str, Any]]:
    """The reader's notes, by dated filing."""
    return [
        {
            "kind": each.filing.kind,
            "filed_on": each.filing.date,
            "period_end": each.filing.period_end,
            "notes": [_filled(vars(note)) for note in each.notes],
        }
        for each in dossier.filings
        if each.notes
    ]


def _about(dossier: Dossier, names: Iterable[str]) -> str:
    return tagged("company", _filled({name: getattr(dossier, name) for name in names}))


def _filled(parts: Mapping[str, Any]) -> dict[str, Any]:
    return {name: part for name, part in parts.items() if part}


def tagged(tag: str, content: object) -> str:
    """JSON in a tag. With its angle brackets escaped, no text inside can close it."""
    text = json.dumps(content, ensure_ascii=False, default=str, separators=(",", ":"))
    escaped = text.replace("<", "\\u003c").replace(">", "\\u003e")
    return f"<{tag}>\n{escaped}\n</{tag}>"
