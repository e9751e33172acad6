"""The optional parts of an installation."""

from importlib.util import find_spec
from typing import Literal

from meigara.errors import InputError

_MODULES = {"dashboard": "plotly", "dask": "prefect_dask", "mcp": "mcp", "us": "yfinance"}


def require_extra(extra: Literal["dashboard", "dask", "mcp", "us"]) -> None:
    """Raise unless the extra is installed."""
    if find_spec(_MODULES[extra]) is None:
        raise InputError(how_to_install(extra))


def how_to_install(extra: str) -> str:
    """What a user is told who lacks the extra."""
    command = f'pip install ".[{extra}]"'
    return f"This needs the `{extra}` extra. In your clone of Meigara, run: {command}"
