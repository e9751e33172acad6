"""A company's place among its peers, on figures that rest on no price."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from meigara.evaluation.dossier import Dossier, known

RATIOS = ("operating_margin", "core_roe", "equity_ratio", "sales_growth", "operating_profit_growth")
COLUMNS = ("code", "name", "sector", "sales_ttm", *RATIOS)
_NAMED = 5
FEWEST_FOR_A_MEDIAN = 5


def with_peers(dossier: Dossier, market: pl.DataFrame, rivals: Sequence[str]) -> Dossier:
    """Add named peers, the sector's medians, and the company's place in its sector.

    The peers are its known `rivals`, then the companies of its sector that are nearest in sales.
    `market` has the `COLUMNS` of every listed company, since the filters rest on prices.
    """
    sales = pl.col("sales_ttm")
    sector = market.filter(pl.col("sector") == dossier.sector, bool(dossier.sector))
    others = market.filter(pl.col("code") != dossier.code, sales > 0)
    own = dossier.figures.get("trailing", {})
    distance = (sales / own["sales_ttm"]).log().abs() if own.get("sales_ttm", 0) > 0 else -sales
    alike = others.join(sector, "code", how="semi").sort(distance, "code").head(_NAMED)
    rows = {x["code"]: x for x in others.filter(pl.col("code").is_in(list(rivals))).to_dicts()}
    named = {code: (rows[code], "competitor") for code in rivals if code in rows}
    for row in alike.to_dicts():
        named.setdefault(row["code"], (row, "same sector, similar sales"))
    named = dict(list(named.items())[:_NAMED])
    peers = {code: known({x: row[x] for x in COLUMNS[3:]}) for code, (row, _) in named.items()}
    counted = [name for name in RATIOS if sector[name].count() >= FEWEST_FOR_A_MEDIAN]
    if counted:
        peers["median"] = known(sector.select(pl.col(counted).median()).row(0, named=True))
    places = {
        name: f"{(sector[name] > value).sum() + 1} of {sector[name].count()}"
        for name in counted
        for value in sector.filter(code=dossier.code)[name].drop_nulls()
    }
    names = {code: f"{row['name'] or code} ({why})" for code, (row, why) in named.items()}
    return replace(dossier, peers=peers, peer_names=names, place_in_sector=places)
