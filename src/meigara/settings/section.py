"""What all groups of settings share."""

import unicodedata
from datetime import date, time
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

Fraction = Annotated[float, Field(ge=0, le=1)]


def folded(value: object) -> object:
    """A word, or each of a list, in lower case and half width."""
    if isinstance(value, list):
        return list(map(folded, value))
    return unicodedata.normalize("NFKC", value).strip().lower() if isinstance(value, str) else value


# One of a set of words that is known only at run time.
Choice = Annotated[str, BeforeValidator(folded)]


class SettingsTable(BaseModel):
    """A table of `meigara.toml`. Its defaults are in `config/defaults/`, never in code.

    Case and width make no difference to a choice, a number, a switch, a date or a time. Free text,
    such as a model's name or a URL, stays as it was written.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        hide_input_in_errors=True,
        defer_build=True,  # the whole of the settings is built once, and commands start sooner
    )

    @model_validator(mode="before")
    @classmethod
    def _fold(cls, table: object) -> object:
        if not isinstance(table, dict):
            return table
        closed = {name for name, field in cls.model_fields.items() if _is_closed(field.annotation)}
        return {name: folded(value) if name in closed else value for name, value in table.items()}


def _is_closed(kind: Any) -> bool:
    """Whether a type holds no free text."""
    if get_origin(kind) is Literal or kind in (bool, int, float, date, time, type(None), ...):
        return True
    parts = get_args(kind)[:1] if get_origin(kind) is Annotated else get_args(kind)
    return bool(parts) and all(map(_is_closed, parts))
