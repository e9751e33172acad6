"""Whether a filer that takes over a ticker is the same company under a new CIK."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

import polars as pl

from meigara.market.tables import STATEMENTS
from meigara.sources.sec.convert import Submissions
from meigara.sources.sec.facts import Filing

# The notices with which a successor takes over its predecessor's registration.
_NOTICES = ("8-K12B", "8-K12G3", "8-K15D5")
_HANDOVER = timedelta(days=90)
_LEGAL_WORDS = re.compile(
    r"/.*|\b(the|new|inc|incorporated|corp|corporation|co|company|holdings?|holdco|group|ltd|"
    r"limited|plc|llc|lp|nv)\b"
)


def takes_over(filer: Submissions, name: str, last_seen: date) -> bool:
    """Whether a filer succeeds the company of this `name`, by its notice or by bearing the name.

    A notice counts within 90 days of when that company was `last_seen` under the ticker. The name
    counts for a filer with no report yet, since the ticker may move before the notice is filed.
    """
    if any(abs(day - last_seen) <= _HANDOVER for day, _ in filer.filed(*_NOTICES)):
        return True
    return filer.only_lacks_reports and _stem(filer.name) == _stem(name)


def repeats_figures(filings: Sequence[Filing], earlier: Sequence[Filing]) -> bool:
    """Whether `filings` give as their own past the total assets that another filer reported."""

    def assets(reports: Sequence[Filing]) -> set[tuple[date, float]]:
        dated = (each for report in reports for each in report.balances.items())
        return {(day, tags["Assets"]) for day, tags in dated if tags.get("Assets")}

    return not assets(filings).isdisjoint(assets(earlier))


def possible_predecessors(filer: Submissions) -> list[int]:
    """Who sent in a successor's notice and reports. Often that is the predecessor.

    An accession number begins with its sender's CIK. A successor with three annual reports of its
    own needs no predecessor's.
    """
    if not filer.filed(*_NOTICES) or len(filer.filed("10-K")) >= 3:
        return []
    senders = (int(accession[:10]) for _, accession in filer.filed(*_NOTICES, "10-K", "10-Q"))
    return [cik for cik in dict.fromkeys(senders) if cik != filer.cik]


def is_namesake(filer: Submissions, other: Submissions, code: str) -> bool:
    """Whether the two share a ticker, or a name but for its legal form."""
    return code in other.tickers or _stem(filer.name) == _stem(other.name)


def continued(earlier: Sequence[Filing], own: Sequence[Filing]) -> list[Filing]:
    """A predecessor's reports up to the successor's first. Later ones are a subsidiary's."""
    start = min((filing.filed for filing in own if filing.flows), default=date.max)
    return [*(filing for filing in earlier if filing.filed < start), *own]


def from_listing_day(rows: pl.DataFrame, listed_on: date) -> pl.DataFrame:
    """Date what a company disclosed before it had the ticker on the day that it got it.

    The ticker's earlier days belong to its former holder. Each period becomes one row, as last
    given.
    """
    is_earlier = pl.col("disclosed_on") < listed_on
    earlier = (
        rows.filter(is_earlier)
        .group_by("period_end", "period_start")
        .agg(pl.all().last(ignore_nulls=True))
        .with_columns(disclosed_on=listed_on)
        .sort("period_end", "period_start")
    )
    later = rows.filter(~is_earlier)
    return pl.concat([STATEMENTS.conform(earlier), later])


def _stem(name: str) -> str:
    return re.sub(r"\W", "", _LEGAL_WORDS.sub("", name.lower().replace(".", "")))
