"""Short filings for the invented companies, which agree with their statements."""

import random
import tomllib
from collections.abc import Collection, Iterator
from datetime import date, timedelta
from importlib.resources import files
from typing import Any

import polars as pl

from meigara.filings.documents import Document, Filing, Section, Segment
from meigara.market.exchange import Market
from meigara.sources.synthetic import SyntheticMarket

_SEGMENTS = {"Domestic": "国内事業", "Overseas": "海外事業", "Services": "保守サービス事業"}
_RISKS = 3
_AFTER_RESULTS = timedelta(days=35)
_BUYBACK_ODDS = 0.1


def invented_filings(
    market: Market, invented: SyntheticMarket, buying_back: Collection[str] = ()
) -> list[Document]:
    """Each company's last two annual reports, of which the later has one new risk.

    One company in ten has also reported a buyback. Those `buying_back` did so on the last day.
    """
    texts = tomllib.loads(files(__package__).joinpath("filings.toml").read_text("utf-8"))[market.id]
    last, days = invented.days[-1], (pl.col("period_end") - pl.col("period_start")).dt.total_days()
    years = (
        invented.statements.filter(days > 350, pl.col("disclosed_on") <= last - _AFTER_RESULTS)
        .drop_nulls(["sales", "net_income"])
        .unique(["code", "period_end"], keep="first", maintain_order=True)
        .sort("period_end")
        .select("code", "period_end", "disclosed_on", "sales", "operating_profit", "net_income")
        .rows_by_key("code", named=True)
    )
    documents: list[Document] = []
    for company in invented.listings.unique("code", maintain_order=True).iter_rows(named=True):
        code, draw = company["code"], random.Random(company["code"])
        documents += _annual(market, company, years.get(code, [])[-3:], texts, draw)
        if code in buying_back or draw.random() < _BUYBACK_ODDS:
            day = last if code in buying_back else draw.choice(invented.days)
            filing = Filing(
                market.id, f"{code}-buyback", code, day, "buyback", texts["buyback_title"]
            )
            documents.append(Document(filing, filing.filing_id, [("other", texts["buyback"])]))
    return documents


def _annual(
    market: Market,
    company: dict[str, Any],
    years: list[dict[str, Any]],
    texts: dict[str, Any],
    draw: random.Random,
) -> Iterator[Document]:
    risks, code = draw.sample(texts["risks"], _RISKS + 1), company["code"]
    home, abroad = draw.uniform(0.5, 0.65), draw.uniform(0.15, 0.3)
    before: list[float | None] = [None] * len(_SEGMENTS)
    for age, year in zip(range(len(years) - 1, -1, -1), years, strict=True):
        shares = (home + 0.01 * age, abroad - 0.01 * age, 1 - home - abroad)
        sales, profit = year["sales"], year["operating_profit"]
        segments = tuple(
            Segment(name, share * sales, share, earlier, profit and share * profit, _SEGMENTS[name])
            for name, share, earlier in zip(_SEGMENTS, shares, before, strict=True)
        )
        before = [segment.sales for segment in segments]
        if age > 1:
            continue
        said: list[tuple[Section, str]] = [
            ("business", texts["business"].format(**company, home=shares[0])),
            *(("risks", risk) for risk in risks[: len(risks) - age]),
            ("mdna", texts["mdna"].format(sales=sales / 1e6, profit=year["net_income"] / 1e6)),
        ]
        end: date = year["period_end"]
        day = market.calendar.shift(year["disclosed_on"] + _AFTER_RESULTS, 0)
        filing = Filing(
            market.id,
            f"{code}-{end}",
            code,
            day,
            "annual",
            texts["title"],
            period_end=end,
            segments=segments,
        )
        yield Document(filing, filing.filing_id, said)
