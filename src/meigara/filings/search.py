"""Finding the companies whose filings mention some words.

1. The index gives the filings that hold every term of the query, and how often each occurs.
2. Each company's filings are lined up: those since its latest annual report, then older ones.
3. Companies are read in the order of those counts, until enough have a passage that matches.
"""

from dataclasses import dataclass
from datetime import date

import polars as pl

from meigara.filings import tables
from meigara.filings.as_of import FilingsAsOf
from meigara.filings.documents import SECTIONS, Filing, Passage, Section
from meigara.filings.terms import Query, parse_query

COMPANIES = 30


@dataclass(frozen=True)
class Hit:
    """The passages of one filing that match."""

    filing: Filing
    passages: list[Passage]


@dataclass(frozen=True)
class Found:
    """Hits, a company's together, the most mentions first. With `has_more`, others may match."""

    query: Query
    hits: list[Hit]
    has_more: bool


def search(
    filings: FilingsAsOf, words: str, section: Section | None = None, limit: int = COMPANIES
) -> Found:
    """Search the filings that stand on the reader's day, for at most `limit` companies.

    A company is shown by its latest annual report and what it filed since. Only if those say
    nothing of the words is it shown by an older filing, and then after the others.
    """
    query = parse_query(words)
    waiting, batch, read = _candidates(filings, query), limit, 0
    found: dict[str, list[Hit]] = {}
    while waiting.height and len(found) < limit:
        turns = waiting.select("code", "is_old").unique(maintain_order=True).head(batch)
        taken = waiting.join(turns, ["code", "is_old"], "semi", maintain_order="left")
        matches = _matches(filings, taken["filing_id"].to_list(), query, section)
        matched = taken.filter(pl.col("filing_id").is_in(list(matches)))
        for (code, is_old), rows in matched.group_by("code", "is_old", maintain_order=True):
            if code not in found and len(found) <= limit:
                hits = [hit for id_ in rows["filing_id"] if (hit := _hit(filings, id_, matches))]
                found |= {code: hits[:1] if is_old else hits} if hits else {}
        rest = waiting.join(turns, ["code", "is_old"], "anti", maintain_order="left")
        waiting, read = rest.filter(~pl.col("code").is_in(list(found))), read + batch
        # As many as the rate so far says are needed, and half as many again.
        batch = limit + 3 * (limit - len(found)) * read // (2 * len(found) + 2)
    shown = [hit for hits in list(found.values())[:limit] for hit in hits]
    return Found(query, shown, has_more=len(found) > limit or waiting.height > 0)


def _candidates(filings: FilingsAsOf, query: Query) -> pl.DataFrame:
    """`code, is_old, filing_id` in the order of reading."""
    store, kind, period = filings.store, pl.col("kind"), pl.col("period_end")
    listed = store.database.frame(
        "filings",
        "WHERE market = :market AND date <= :day AND coalesce(withdrawn_on > :day, 1)",
        columns=("number", "bundle", "filing_id", "code", "date", "kind", "period_end"),
        market=filings.market,
        day=filings.day,
    )
    if listed.is_empty():
        return listed
    latest_year = pl.when(kind == "annual").then(period).max().over("code").fill_null(date.min)
    listed = listed.with_columns(is_old=period.fill_null(pl.col("date")) < latest_year, count=1)
    index = tables.scan(store, tables.TERMS, filings.market, listed["bundle"].unique())
    if query.terms and index is not None:
        # Separate words are likelier to meet in one passage the more often each occurs.
        count = pl.col("count")
        weight = count.min() if len(query.patterns) == 1 else count.cast(pl.Float64).product()
        counts = (
            index.filter(pl.any_horizontal(pl.col("term") == term for term in query.terms))
            .group_by(pl.col("number").cast(pl.Int64))
            .agg(weight, terms=pl.col("term").n_unique())
            .filter(pl.col("terms") == len(query.terms))
        )
        listed = listed.drop("count").join(counts.collect(), "number")
    most = pl.col("count").max().over("code", "is_old")
    order = ("is_old", most, "code", "date", "filing_id")
    return listed.sort(order, descending=[False, True, False, True, False]).select(
        "code", "is_old", "filing_id"
    )


def _matches(
    filings: FilingsAsOf, ids: list[str], query: Query, section: Section | None
) -> dict[str, list[Passage]]:
    rows = filings.scan(ids).filter(
        pl.col("section").is_in([section] if section else SECTIONS),
        *(pl.col("text").str.contains(pattern) for pattern in query.patterns),
    )
    found: dict[str, list[Passage]] = {}
    ordered = rows.select("filing_id", "section", "passage", "text").collect().sort("passage")
    for row in ordered.iter_rows():
        found.setdefault(row[0], []).append(Passage(*row))
    return found


def _hit(filings: FilingsAsOf, filing_id: str, matches: dict[str, list[Passage]]) -> Hit | None:
    """The matches of a filing, less those in a section that an amendment has replaced."""
    if filing_id not in matches or not (filing := filings.filing(filing_id)):
        return None
    reports = [report for report in filings.reports(filing.code) if filing in report.filings]
    standing = [
        passage
        for passage in matches[filing_id]
        if all(report.source_of(passage.section) == filing for report in reports)
    ]
    return Hit(filing, standing) if standing else None
