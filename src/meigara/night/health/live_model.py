"""`doctor --live`: the smallest request to each model, within five cents and in the ledger."""

from collections.abc import Iterator
from contextlib import closing, suppress
from uuid import uuid4

from meigara import clock
from meigara.errors import MeigaraError
from meigara.evaluation import backends
from meigara.evaluation.backends import Backend
from meigara.evaluation.costs import ledger, spending_copy
from meigara.evaluation.costs.ledger import Account
from meigara.evaluation.costs.pricing import Tariff
from meigara.evaluation.messages import FATAL, Origin, Remark, Reply, Request, Role
from meigara.evaluation.roles import forms
from meigara.night.health.diagnosis import Diagnosis
from meigara.settings.evaluator import EvaluatorSettings, RoleName
from meigara.storage.access import require_store, writing
from meigara.storage.store import Store
from meigara.workspace import Workspace

MAX_USD = 0.05
_CODE = "0000"
_SYSTEM = 'This is a test of the connection. Reply with a JSON object alone: {"code": the code}.'
_MOST_TOKENS = 512
_LONGEST_QUOTED = 200


def ask_models(workspace: Workspace) -> Iterator[Diagnosis]:
    """What came back from each model, and whether it parsed. Nothing is tried twice."""
    settings = workspace.settings.evaluator
    if settings.track == "rules":
        return
    name = f"doctor {uuid4().hex[:6]}"
    account = Account(name, clock.now().date(), MAX_USD, settings.budget.monthly_usd)
    try:
        require_store(workspace)
        with (
            closing(backends.connect(workspace, settings.backend)) as backend,
            writing(workspace, "doctor --live") as store,
        ):
            spending_copy.reconcile(store)
            for request in _requests(settings):
                found, reply = _ask(workspace, store, backend, account, request)
                yield found
                if reply and reply.fault and reply.fault.kind in FATAL:
                    break
    except MeigaraError as error:
        yield Diagnosis("fault", "live", f"No model was asked. {error}")


def _requests(settings: EvaluatorSettings) -> list[Request]:
    """One for each model, under the name of the first role that uses it."""
    by_model: dict[str, Request] = {}
    roles: tuple[RoleName, ...] = (*settings.roles, "writer")
    for name in roles:
        if name == "researcher" and not (settings.has_search and settings.search.max_searches):
            continue
        own = getattr(settings, name).model_copy(
            update={"effort": "low", "max_tokens": _MOST_TOKENS}
        )
        role = Role(Origin(name, own.model, "doctor"), own, _SYSTEM, forms.schema_of(forms.Form))
        by_model.setdefault(own.model, Request(role, f"The code is {_CODE}.", code=_CODE))
    return list(by_model.values())


def _ask(
    workspace: Workspace, store: Store, backend: Backend, account: Account, request: Request
) -> tuple[Diagnosis, Reply | None]:
    tariff, origin = Tariff(workspace.settings.evaluator), request.role.origin
    usd = backend.reserve_factor * ledger.geo_factor(store, backend.name) * tariff.greatest(request)
    call = ledger.reserve(store, account, "jp", _CODE, backend.name, origin, usd)
    if call is None:
        left = ledger.balance(store, account).left
        why = f"it might cost ${usd:.3f}, and this check and the month's cap leave ${left:.3f}"
        return Diagnosis("warning", "live", f"{origin.model} was not asked: {why}."), None
    spending_copy.add(store, [call])
    reply = ledger.cleaned(backend.send(request, usd), workspace.redact)
    cost = tariff.cost(origin.model, reply.usage) if reply.usage else usd
    remark = _remark(reply)
    ledger.settle(store, call, reply, remark, cost)
    with suppress(OSError):
        spending_copy.add(store, [call])
    if reply.fault:
        return Diagnosis("fault", "live", f"{origin.model}: {remark.message}"), reply
    used = "It told no usage, so the most is counted:"
    if reply.usage:
        read = reply.usage.input_tokens + reply.usage.cache_read_tokens
        read += reply.usage.cache_write_tokens
        used = f"{read:,} tokens in, {reply.usage.output_tokens:,} out,"
    said = f"{origin.model} answered {forms.one_line(reply.text)[:_LONGEST_QUOTED]!r}"
    paid = f"{used} ${cost:.4f}."
    if remark.message is None:
        return Diagnosis("ok", "live", f"{said}, which parsed. {paid}"), reply
    # A model that thinks first may need more room than this request has. A night gives it that.
    is_cut_off = reply.stop_reason == "max_tokens"
    text = f"{said}, which did not parse. {remark.message} {paid}"
    return Diagnosis("warning" if is_cut_off else "fault", "live", text), reply


def _remark(reply: Reply) -> Remark:
    if reply.fault:
        return Remark(reply.fault.kind, reply.fault.message)
    try:
        forms.read(forms.Form, reply.text, _CODE)
    except forms.InvalidReplyError as error:
        return Remark("invalid", f"{error} It stopped for {reply.stop_reason}.")
    return Remark("ok")
