"""Claude as the bench's agent. Every request is reserved and recorded in the user's own ledger."""

import json
import secrets
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from threading import Thread
from typing import Literal

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from meigara import clock
from meigara.assistant.bench.ladder import Agent
from meigara.assistant.bench.tasks import Task
from meigara.assistant.broker import Broker
from meigara.assistant.stored import noting
from meigara.assistant.tools import Json
from meigara.errors import MeigaraError
from meigara.evaluation.backends._tool_use import MOST_TURNS, ToolUseApi, ToolUseCli
from meigara.evaluation.costs import ledger, spending_copy
from meigara.evaluation.costs.pricing import Tariff
from meigara.evaluation.messages import OUTAGES, Blocks, Origin, Remark, Reply, Request, Role
from meigara.storage.store import Store
from meigara.workspace import Workspace

# `claude -p` is told to stop at two thirds of this, and may be in a turn when it notices.
_RESERVED_FOR_A_TASK_USD = 0.75
# The ledger is written beside any night, whose transaction may have to be waited out.
_PATIENCE_SECONDS = 600


class _OutageError(MeigaraError):
    """A fault of the service that may pass."""


class Purse:
    """One bench's account. The month's cap holds for it as well."""

    def __init__(self, workspace: Workspace, backend: str, model: str, cap_usd: float) -> None:
        Store.require(workspace.data_dir)
        self.workspace, self.settings, now = workspace, workspace.settings.evaluator, clock.now()
        self.tariff = Tariff(self.settings)
        self.tariff.price(model)
        self._backend, self._origin = backend, Origin("agent", model, "bench")
        name = f"bench controls {now:%Y-%m-%d %H:%M:%S}"
        self._account = ledger.Account(name, now.date(), cap_usd, self.settings.budget.monthly_usd)
        with noting(workspace.data_dir, _PATIENCE_SECONDS) as store:
            spending_copy.reconcile(store)

    def role(self, system: str, schema: Json) -> Role:
        """The agent thinks as hard, and may say as much, as the scorer."""
        settings = self.settings.scorer.model_copy(update={"model": self._origin.model})
        return Role(self._origin, settings, system, schema)

    def reserve(self, usd: float) -> ledger.Call:
        """Give a request its row, or raise if a cap has no room for it."""
        with noting(self.workspace.data_dir, _PATIENCE_SECONDS) as store:
            call = ledger.reserve(store, self._account, "jp", "", self._backend, self._origin, usd)
            balance = ledger.balance(store, self._account)
        if call is None:
            raise MeigaraError(
                f"The next request needs room for ${usd:.2f}. ${balance.spent:.2f} is spent of "
                f"--max-usd {balance.cap:g}, and the month's cap leaves "
                f"${balance.left_this_month:.2f}."
            )
        self._copy(call)
        return call

    def settle(self, call: ledger.Call, reply: Reply) -> float:
        """Record what a request cost: its reservation, if it did not say."""
        cost = (
            self.tariff.cost(call.origin.model, reply.usage) if reply.usage else call.reserved_usd
        )
        remark = Remark(reply.fault.kind, self.cause(reply)) if reply.fault else Remark("ok")
        with noting(self.workspace.data_dir, _PATIENCE_SECONDS) as store:
            ledger.settle(
                store, call, Reply(reply.usage, request_id=reply.request_id), remark, cost
            )
        self._copy(call)
        return cost

    def cause(self, reply: Reply) -> str:
        return self.workspace.redact(reply.fault.message if reply.fault else "")

    def _copy(self, call: ledger.Call) -> None:
        with Store(self.workspace.data_dir) as store:
            spending_copy.add(store, [call])


@contextmanager
def claude(
    workspace: Workspace, backend: Literal["anthropic", "claude-cli"], model: str, cap_usd: float
) -> Iterator[Agent]:
    """The agent. A missing key, program or price is refused here, before anything is built."""
    purse = Purse(workspace, backend, model, cap_usd)
    if backend == "anthropic":
        with closing(ToolUseApi(workspace)) as api:
            yield partial(_by_api, api, purse)
    else:
        yield partial(_by_cli, ToolUseCli(workspace), purse)


def _by_api(api: ToolUseApi, purse: Purse, task: Task, system: str, broker: Broker) -> float:
    tools = [
        {"name": each.name, "description": each.description, "input_schema": each.schema}
        for each in broker.tools()
    ]
    role, spent = purse.role(system, {"tools": tools}), 0.0
    messages: list[Json] = [{"role": "user", "content": task.words}]
    for _ in range(MOST_TURNS):
        reply, blocks, cost = _turn(api, purse, role, messages)
        spent += cost
        if reply.stop_reason != "tool_use":
            break
        results = [_result(broker, block) for block in blocks if block["type"] == "tool_use"]
        messages += [{"role": "assistant", "content": blocks}, {"role": "user", "content": results}]
    return spent


def _turn(
    api: ToolUseApi, purse: Purse, role: Role, messages: list[Json]
) -> tuple[Reply, Blocks, float]:
    """One turn, tried again through an outage. A fault stops the bench: it is not the agent's."""
    greatest = purse.tariff.greatest(Request(role, json.dumps(messages, ensure_ascii=False)))
    costs: list[float] = []

    def attempt() -> tuple[Reply, Blocks]:
        call = purse.reserve(greatest)
        reply, blocks = api.turn(role, messages)
        costs.append(purse.settle(call, reply))
        if reply.fault:
            error = _OutageError if reply.fault.kind in OUTAGES else MeigaraError
            raise error(purse.cause(reply))
        return reply, blocks

    reply, blocks = Retrying(
        retry=retry_if_exception_type(_OutageError),
        stop=stop_after_attempt(purse.settings.outage_retries + 1),
        wait=wait_exponential(purse.settings.retry_wait_seconds),
        sleep=clock.sleep,
        reraise=True,
    )(attempt)
    return reply, blocks, sum(costs)


def _result(broker: Broker, use: Json) -> Json:
    reply = broker.call(use["name"], use["input"])
    answer = {"content": reply.text, "is_error": reply.is_error}
    return {"type": "tool_result", "tool_use_id": use["id"], **answer}


def _by_cli(cli: ToolUseCli, purse: Purse, task: Task, system: str, broker: Broker) -> float:
    with _served(broker) as url:
        call = purse.reserve(_RESERVED_FOR_A_TASK_USD)
        reply = cli.send(Request(purse.role(system, {"url": url}), task.words), call.reserved_usd)
    cost = purse.settle(call, reply)
    if reply.fault:
        raise MeigaraError(purse.cause(reply))
    return cost


@contextmanager
def _served(broker: Broker) -> Iterator[str]:
    """The broker on a loopback port, so that no command has to exist that serves fewer controls."""
    import uvicorn

    from meigara.assistant.server import build_server

    path = f"/{secrets.token_hex()}"
    app = build_server(broker).streamable_http_app(
        streamable_http_path=path, json_response=True, stateless_http=True
    )
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = Thread(target=server.run, args=([listener],))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}{path}"
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()
