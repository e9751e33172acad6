import asyncio

import httpx
import pytest
from meigara.flows.resubmission import Resubmitting
from starlette.requests import Request
from starlette.responses import Response


@pytest.mark.parametrize(("path", "status", "asked"), [("create_flow_run", 201, 2), ("x", 503, 1)])
def test_only_a_new_run_is_submitted_again_to_a_busy_server(path, status, asked):
    bodies = []

    async def busy_once(scope, receive, send):
        bodies.append(await Request(scope, receive).body())
        await Response(status_code=503 if len(bodies) == 1 else 201)(scope, receive, send)

    async def post():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(Resubmitting(busy_once))) as ui:
            return await ui.post(f"http://127.0.0.1/api/{path}", content=b"form")

    assert (asyncio.run(post()).status_code, bodies) == (status, [b"form"] * asked)
