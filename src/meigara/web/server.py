"""Serving the day's report and its stocks to this machine alone."""

import socket
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from meigara.errors import MeigaraError
from meigara.local_only import NO_FRAMING, LocalOnly
from meigara.pages.company.explanation import read_explanation
from meigara.pages.company.history import read_past
from meigara.pages.company.page import company_page
from meigara.pages.morning.briefing import read_briefing
from meigara.pages.morning.page import morning_page
from meigara.pages.stored_day import StoredDay
from meigara.render.charts import draw_svg
from meigara.render.html import as_fragment, stylesheet
from meigara.render.page import Link
from meigara.render.wording import Wording
from meigara.storage.access import MarketContext, reading
from meigara.workspace import Workspace

POLICY = f"default-src 'none'; style-src 'unsafe-inline'; {NO_FRAMING}"


def serve(home: Path, listener: socket.socket) -> None:
    """Serve a workspace until interrupted."""
    app = Starlette(routes=[Route("/", lambda request: _respond(home, request))])
    config = uvicorn.Config(
        LocalOnly(app, POLICY), log_level="warning", timeout_graceful_shutdown=2
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _respond(home: Path, request: Request) -> Response:
    asked = request.query_params
    try:
        workspace = Workspace.load(home)
        market = workspace.market("us" if asked.get("market") == "us" else "jp")
        words = Wording(workspace.settings.report.language, market.currency)
        with reading(workspace) as store:
            day = StoredDay.of(store, market, workspace.settings)
            if code := asked.get("code"):
                explained = read_explanation(day, code)
                past = read_past(MarketContext(workspace, store, market), day, explained.stock)
                page = company_page(explained, words, past)
            else:
                page = morning_page(read_briefing(day), words, is_brief=True)
    except MeigaraError as error:
        return PlainTextResponse(str(error), 404)
    return HTMLResponse(
        f'<!doctype html><html lang="{words.language}"><title>Meigara</title>'
        f'<meta name="viewport" content="width=device-width"><style>{stylesheet()}</style>'
        f"<main>{as_fragment(page, _address, draw_svg)}</main>"
    )


def _address(link: Link) -> str | None:
    return f"?{urlencode({'page': 'stock', **link.query})}" if link.page == "stock" else None
