"""From a request to an answer.

The settings and the store are opened afresh each time, so a new night shows at the next click,
and nothing stays open in between.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import get_args

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from meigara.errors import InputError, LockedError, MeigaraError
from meigara.local_only import NO_FRAMING, LocalOnly
from meigara.render.data import as_csv, as_json
from meigara.render.markdown import as_markdown
from meigara.render.page import Notice, Page
from meigara.render.wording import Wording
from meigara.settings.report import Language
from meigara.storage.access import reading
from meigara.storage.store import Store
from meigara.web import first_steps, frame, origin, static
from meigara.web.address import Address
from meigara.web.memory import Memory, state_of
from meigara.web.view import View, with_blocks
from meigara.web.visit import Visit
from meigara.workspace import Workspace

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self'; "
    f"connect-src 'self'; form-action 'self'; base-uri 'none'; {NO_FRAMING}"
)
# With no referrer at all, a browser would give a form's origin as "null".
_HEADERS = {
    "Cache-Control": "private, no-cache",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_LONGEST_FORM = 64_000
_MEDIA_TYPES = {"csv": "text/csv", "json": "application/json", "md": "text/markdown"}


def dashboard(home: Path) -> ASGIApp:
    """The dashboard of a workspace, behind its guard."""
    site = _Site(home)
    routes = [
        Route("/", site.get),
        Route("/", site.post, methods=["POST"]),
        Route("/static/{name}", static.serve),
    ]
    return LocalOnly(Starlette(routes=routes), POLICY)


@dataclass(frozen=True)
class _Site:
    home: Path
    memory: Memory = field(default_factory=Memory)

    def get(self, request: Request) -> Response:
        if not origin.may_read(request.headers):
            return PlainTextResponse("Meigara answers only its own pages.", 403)
        if "prefetch" in request.headers.get("sec-purpose", ""):
            # A browser's guess at the next address must not count as a backtest tried.
            return PlainTextResponse("Not loaded ahead of time.", 503)
        address = Address.of(request.query_params.multi_items())
        return self.answer(address, origin.is_own(request.headers))

    async def post(self, request: Request) -> Response:
        if not origin.may_write(request.headers):
            return PlainTextResponse("Only the dashboard's own forms can change anything.", 403)
        if int(request.headers.get("content-length", _LONGEST_FORM)) >= _LONGEST_FORM:
            return PlainTextResponse(f"A form holds at most {_LONGEST_FORM:,} bytes.", 413)
        address = Address.of(QueryParams(await request.body()).multi_items())
        return await run_in_threadpool(self.write, address)

    def write(self, address: Address) -> Response:
        if not hasattr(address.route.view, "post"):
            return PlainTextResponse("This page changes nothing.", 405)
        try:
            link = address.route.view.post(self.workspace(address), address)
        except MeigaraError as error:
            return self.answer(address, is_own=True, refusal=error)
        return RedirectResponse(address.href(link) or "/", 303)

    def workspace(self, address: Address) -> Workspace:
        language = address.get("language")
        overrides = {"report": {"language": language}} if language in get_args(Language) else {}
        return Workspace.load(self.home, overrides)

    def answer(
        self, address: Address, is_own: bool, refusal: MeigaraError | None = None
    ) -> Response:
        """The page that the address asks for, under the `refusal` of a write if there was one."""
        words = Wording(address.chosen("language", get_args(Language)), "USD")
        try:
            workspace = self.workspace(address)
            words = Wording(workspace.settings.report.language, "USD")
            if not (Store.exists(workspace.data_dir) or workspace.was_written_to):
                return _response(first_steps.with_no_store(self.home, words), address, None)
            state = state_of(workspace)
            with reading(workspace, may_upgrade=False) as store:
                # Summing years of scores at each click would be most of a stock's page.
                store.files.passed = self.memory.answer(state, "sound files", set)
                visit = Visit(address, workspace, store, is_own, self.memory, state)
                view, status = _view(visit)
                if refusal and _worded(refusal, visit.words) != view.error:
                    notice = Notice(_worded(refusal, visit.words))
                    view = replace(view, page=with_blocks(view.page, [notice]))
                return _response(view, address, visit, _status(refusal) if refusal else status)
        except MeigaraError as error:
            return _response(_failure(error, words), address, None, _status(error))


def _view(visit: Visit) -> tuple[View, int]:
    try:
        shown = first_steps.if_needed(visit) or visit.address.route.view.show(visit)
    except MeigaraError as error:
        return _failure(error, visit.words), _status(error)
    return View(shown) if isinstance(shown, Page) else shown, 200


def _failure(error: MeigaraError, words: Wording) -> View:
    said = _worded(error, words)
    return View(Page(words("dashboard.failed"), words, [Notice(said)]), error=said)


def _worded(error: MeigaraError, words: Wording) -> str:
    if isinstance(error, LockedError):
        return words("dashboard.locked")
    return str(error.worded(words) if hasattr(error, "worded") else error)


def _status(error: MeigaraError) -> int:
    return 409 if isinstance(error, LockedError) else 400 if isinstance(error, InputError) else 500


def _response(view: View, address: Address, visit: Visit | None, status: int = 200) -> Response:
    form = address.chosen("format", ["html", *_MEDIA_TYPES])
    if form == "html":
        return HTMLResponse(frame.framed(view, address, visit), status, _HEADERS)
    if view.error:
        return PlainTextResponse(view.error, max(status, 400), _HEADERS)
    body = (
        as_csv(view.page)
        if form == "csv"
        else (as_json if form == "json" else as_markdown)(view.page)
    )
    day = visit.day.day if visit and visit.days and address.route.is_dated else None
    name = "-".join(
        map(str, filter(None, ("meigara", address.route.name, visit and visit.market, day)))
    )
    disposition = {"Content-Disposition": f'attachment; filename="{name}.{form}"'}
    return Response(body, status, _HEADERS | disposition, _MEDIA_TYPES[form])
