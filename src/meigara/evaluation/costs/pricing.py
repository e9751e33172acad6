"""What a request cost, and what it could cost at most."""

import json
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from meigara.evaluation.messages import Request, UnavailableError, Usage
from meigara.settings.evaluator import OTHER_MODELS, EvaluatorSettings, Price
from meigara.settings.section import SettingsTable

# What the service adds of its own for a tool or an output format.
_HIDDEN_TOKENS = 1_000
# Prose takes 3 to 4 bytes of UTF-8 a token, and no text takes less than 1.
_LIKELY_BYTES_A_TOKEN = 3
_FEWEST_BYTES_A_TOKEN_OF_PROSE = 2


class _PriceTable(SettingsTable):
    search_usd: float
    batch_factor: float
    geo_factors: dict[str, float]
    models: dict[str, Price]


@cache
def _shipped() -> _PriceTable:
    text = (files("meigara.config") / "prices.toml").read_text(encoding="utf-8")
    return _PriceTable.model_validate(tomllib.loads(text))


def geo_factor(inference_geo: str) -> float:
    """What the region that serves a request multiplies its token prices by."""
    return _shipped().geo_factors.get(inference_geo.lower(), 1)


@dataclass(frozen=True)
class Tariff:
    """The price table, with a workspace's own prices over it. All results are in US dollars."""

    settings: EvaluatorSettings

    def price(self, model: str) -> Price:
        """A model's prices. One that has none is refused, since no cap could hold."""
        own = self.settings.prices
        price = own.get(model) or _shipped().models.get(model) or own.get(OTHER_MODELS)
        if price is None:
            raise UnavailableError(
                "no_price",
                f'The model {model} has no price. Add [evaluator.prices."{model}"] to meigara.toml'
                ", with input, output, cache_read, cache_write_5m and cache_write_1h.",
            )
        return price

    def cost(self, model: str, usage: Usage, *, batched: bool = False) -> float:
        """Each kind of token at its region's price, halved in a batch, plus the searches."""
        if usage.reported_usd is not None:
            return usage.reported_usd
        price = self.price(model)
        millionths = (
            usage.input_tokens * price.input
            + usage.cache_read_tokens * price.cache_read
            + (usage.cache_write_tokens - usage.hour_write_tokens) * price.cache_write_5m
            + usage.hour_write_tokens * price.cache_write_1h
            + usage.output_tokens * price.output
        )
        prompt = usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens
        if price.long_prompt_tokens and prompt > price.long_prompt_tokens:
            millionths *= price.long_prompt_factor
        millionths *= geo_factor(usage.inference_geo)
        if batched:
            millionths *= _shipped().batch_factor
        return round(millionths / 1e6 + usage.searches * _shipped().search_usd, 9)

    def greatest(
        self, request: Request, *, batched: bool = False, largest_result: int = 0
    ) -> float:
        """The cost with every search made, all of `max_tokens` used, and no cache hit.

        The model is called again after each search, with `max_tokens` anew. A search brings
        `reserved_tokens`, or the `largest_result` seen if that is more.

        The company's text counts as a token a byte, and all input at the dearer of the plain and
        the cache-write price.
        """
        role = request.role
        prompt = _prefix_bytes(request) // _FEWEST_BYTES_A_TOKEN_OF_PROSE + _task_bytes(request)
        results = max(self.settings.search.reserved_tokens, largest_result)
        most = role.settings.max_tokens
        read = _tokens_read(prompt + _HIDDEN_TOKENS, request.searches, results + most)
        output = (request.searches + 1) * most
        ways = (
            Usage(read, 0, 0, output, request.searches),
            Usage(0, 0, read, output, request.searches),
        )
        return max(self.cost(role.origin.model, usage, batched=batched) for usage in ways)

    def likely(self, request: Request, *, batched: bool = False) -> float:
        """An estimate: every search made, half the allowances used, and the prefix cached."""
        role = request.role
        cached = _prefix_bytes(request) // _LIKELY_BYTES_A_TOKEN
        prompt = _task_bytes(request) // _LIKELY_BYTES_A_TOKEN + _HIDDEN_TOKENS
        results, output = self.settings.search.reserved_tokens // 2, role.settings.max_tokens // 2
        read = _tokens_read(prompt, request.searches, results) + request.searches * output
        usage = Usage(read, cached * (request.searches + 1), 0, output, request.searches)
        return self.cost(role.origin.model, usage, batched=batched)


def _tokens_read(prompt: int, searches: int, added: int) -> int:
    """After each search the model reads again the prompt, and what each search so far `added`."""
    return (searches + 1) * prompt + searches * (searches + 1) // 2 * added


def _prefix_bytes(request: Request) -> int:
    return len(request.role.system.encode()) + len(json.dumps(request.role.schema))


def _task_bytes(request: Request) -> int:
    return len(request.task.encode()) + len(json.dumps(request.paused, ensure_ascii=False).encode())
