"""What the scripted model answers in each role, well or badly. It judges nothing.

A good answer depends on the request alone, so a repeated night gives the same scores.
"""

import json
import re
import zlib
from datetime import date, timedelta

POINTS = {"moat": 25, "growth": 20, "profitability": 20, "financial_strength": 15, "management": 20}
SHARE = "It holds 31% of its home market."


def tagged(task, tag):
    """The JSON between a task's tags, or None."""
    found = re.search(f"<{tag}>\n(.*)\n</{tag}>", task)
    return json.loads(found[1]) if found else None


def role_of(system):
    """The role that a system prompt describes. Any other is an `agent`."""
    marks = {
        "researcher": "You gather facts",
        "reader": "You read a company's filing",
        "writer": "You write a one-page note",
        "extractor": "You map one listed company",
        "analyst": "You research one company",
        "scorer": "You score the quality",
    }
    return next((role for role, mark in marks.items() if mark in system), "agent")


def pages_about(company):
    """What a search finds: `url`, `title`, `page_age` and `text` for each page."""
    published = date.fromisoformat(company["date"]) - timedelta(days=20)
    url = f"https://news.example/{company['code']}"
    return [{"url": url, "title": "A profile", "page_age": f"{published:%B %d, %Y}", "text": SHARE}]


def scores_of(code):
    """The six scores that a company always gets."""
    drawn = {name: zlib.crc32(f"{name} {code}".encode()) for name in (*POINTS, "risk")}
    scores = {name: 4 + drawn[name] % (points - 4) for name, points in POINTS.items()}
    return scores | {"risk_deduction": drawn["risk"] % 6}


def good_answer(role, system, task, pages=(), rivals=()):
    """The object that `role` should return, given the `pages` that its own search found."""
    company = tagged(task, "company")
    noted = (tagged(task, "outside_data") or {}).get("sources", ())
    given = tagged(task, "search_results") or ()
    answer = {"code": company["code"]}
    if role == "reader":
        return answer | {"notes": _filing_notes(tagged(task, "outside_data")["sections"])}
    if role == "writer":
        return answer | _note(company, task, "sentences in Japanese" in system)
    if role == "researcher":
        notes = [
            {"text": page["text"][:300], "url": page["url"], "published_on": ""}
            for page in pages or given
        ]
        return answer | {"notes": notes}
    read = [(page["url"], page["text"]) for page in pages or given]
    read += [(page["url"], page["notes"][0]) for page in noted]
    if role != "extractor":
        answer |= _scoring(company, read, "sentences in Japanese" in system)
        for filing in (tagged(task, "outside_data") or {}).get("filings", ())[:1]:
            note = filing["notes"][0]
            quoted = {"claim": note["text"], "cites": note["cites"], "quote": note["quote"]}
            answer["evidence"].append(quoted)
    if role != "scorer":
        source = read[0][0] if read else "model"
        answer["themes"] = [{"name": "factory automation", "confidence": 0.8, "source": source}]
        answer["competitors"] = [
            {"name": name, "code": "", "confidence": 0.9, "source": source} for name in rivals
        ]
    return answer


def _filing_notes(sections):
    """The opening words of eight passages, evenly spread."""
    passages = [passage for each in sections.values() for passage in each]
    lines = [(each["id"], max(each["text"].splitlines(), key=len)) for each in passages]
    quotes = [(cites, re.split(r"(?<=。)|(?<=\.) ", line)[0][:200]) for cites, line in lines]
    said = "This note is scripted, and is about as long as a model's one sentence on a passage is."
    spread = quotes[:: -(-len(quotes) // 8)]
    return [{"claim": said, "cites": cites, "quote": quote} for cites, quote in spread]


def _note(company, task, in_japanese):
    """It cites a figure and the price, and quotes the first passage that it was shown."""
    said = "これは台本どおりの文です。" if in_japanese else "This sentence is scripted."
    outside = tagged(task, "outside_data") or {}
    evidence = _scoring(company, (), False)["evidence"] if company.get("figures") else []
    if close := company["price"].get("close"):
        evidence.append({"claim": f"It closed at {close:,}.", "cites": "price.close", "quote": ""})
    for filing in outside.get("filings", ())[:1]:
        evidence += _filing_notes(filing["sections"])[:1]
    for filing in outside.get("reader_notes", ())[:1]:
        note = filing["notes"][0]
        evidence.append({"claim": note["text"], "cites": note["cites"], "quote": note["quote"]})
    parts = ("what_changed", "one_offs", "case_against", "price_assumes", "summary")
    answer = said if tagged(task, "question") else ""
    return {"evidence": evidence, "answer": answer} | dict.fromkeys(parts, said)


def _scoring(company, read, in_japanese):
    scores = scores_of(company["code"])
    said = "これは台本どおりの文です。" if in_japanese else "This sentence is scripted."
    section, figures = next(iter(company["figures"].items()))
    name, value = next(iter(figures.items()))
    written = value if isinstance(value, str) else format(value, "," if abs(value) > 1e3 else ".2%")
    evidence = [{"claim": f"The figure is {written}.", "cites": f"{section}.{name}", "quote": ""}]
    evidence += [{"claim": text, "cites": url, "quote": text} for url, text in read[:1]]
    return scores | {
        "justifications": {name: f"{said} ({place})" for place, name in enumerate(scores, 1)},
        "summary": f"{company['name']}: {said}",
        "catalysts": [said],
        "risks": [said],
        "evidence": evidence,
        "tripwires": [{"text": said, "formula": "operating_margin < -50%"}],
        "profit_up_probability": zlib.crc32(company["code"].encode()) % 101 / 100,
        "confidence": "medium",
    }


def _invented_quote(answer):
    made_up = {"claim": "It has no rival.", "quote": "No company competes with us."}
    return answer | {"notes": [note | made_up for note in answer["notes"]]}


def _invented_figure(answer):
    cites = answer["evidence"][0]["cites"]
    claim = {"claim": "The figure is 987,654,321,987,654,321, or 9876.5%.", "cites": cites}
    return answer | {"evidence": [claim, answer["evidence"][0]]}


# Faults in a whole, billed reply: each takes a good answer and spoils it.
SPOILERS = {
    "wrong_company": lambda answer: answer | {"code": "0000"},
    "missing_field": lambda answer: dict(list(answer.items())[:-1]),
    "prose": lambda answer: "On balance this looks like a fine business.",
    "bad_score": lambda answer: answer | {"moat": 26},
    "string_number": lambda answer: answer | {"growth": "12"},
    "bad_deduction": lambda answer: answer | {"risk_deduction": -5},
    "invented_figure": _invented_figure,
    "invented_quote": _invented_quote,
}
