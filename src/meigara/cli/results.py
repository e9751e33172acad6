"""`top`, `explain`, `results` and `report`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import typer

from meigara.cli.common import MarketName, console

if TYPE_CHECKING:
    from meigara.workspace import Workspace

commands = typer.Typer()


def print_top(workspace: Workspace, market: MarketName, limit: int) -> None:
    """The head of a market's latest ranking."""
    from meigara.pipeline.desk import reading
    from meigara.reporting import overview, sentences
    from meigara.reporting.escaping import plain
    from meigara.reporting.ranking import read_ranking
    from meigara.reporting.stored_day import StoredDay
    from meigara.reporting.wording import Wording

    with reading(workspace) as store:
        today = StoredDay.of(store, workspace.market(market), workspace.settings)
        ranking = read_ranking(today)
    words = Wording(workspace.settings.report.language, today.market.currency)
    console().print(overview.title(ranking, words))
    for stock in ranking.leaders[:limit]:
        standing = sentences.standing(stock, ranking, words)
        console().print(plain(f"{sentences.label(stock, words)}: {standing}"))
