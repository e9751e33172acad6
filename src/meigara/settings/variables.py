"""Refusing a line of `.env`, or a variable of the environment, that would be silently ignored.

No message holds a value, nor any part of a line that does not parse: either may be a secret.
"""

import io
import json
import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dotenv.parser import parse_stream

from meigara.errors import InputError
from meigara.settings.names import KeyPath, Names, letters, likeness

_PREFIX, _HOME = "MEIGARA_", "MEIGARA_HOME"
_NAME = re.compile(r"[\w.-]+")
# A lost line break or an open quote has made one setting part of another's value.
_SWALLOWED = re.compile(rf"{_PREFIX}\w+\s*=", re.IGNORECASE)
# The least likeness at which a word is taken for a misspelling of another.
_ALIKE = 0.75


class Variable(NamedTuple):
    """A variable that gives a setting. `place` names it, and its line if it has one."""

    path: KeyPath
    place: str
    is_bad_json: bool


def checked_variables(home: Path, dotenv: str, names: Names) -> list[Variable]:
    """The variables that give settings, the one that wins first. `dotenv` is the file's text."""
    written = [*_lines(dotenv, names), *((name, value, None) for name, value in os.environ.items())]
    found = []
    for name, value, line in reversed(written):
        place = f"{name} (line {line} of .env)" if line else f"{name} (in the environment)"
        if name == _HOME:
            if line and (home / Path(value).expanduser()).resolve() != home:
                raise InputError(f"{place} has no effect there. Remove it, and use --home.")
        elif name.upper().startswith(_PREFIX) and (path := _path(name)) in names.around(path):
            found.append(Variable(path, place, names.around(path)[path] and not _is_json(value)))
        elif _is_meant_for_us(name, names, in_file=bool(line)):
            raise InputError(f"{place} is no setting. The nearest is {_nearest(name, names)}.")
    return found


def not_json(variables: list[Variable]) -> str:
    """The refusal of a list or table that cannot be read."""
    place = next((each.place for each in variables if each.is_bad_json), "A MEIGARA_ variable")
    return (
        f"{place} names a list or a table. Write it as JSON, as in "
        """MEIGARA_NOTIFY__URLS='["mailto://..."]', or add two underscores and a key."""
    )


def _lines(dotenv: str, names: Names) -> Iterator[tuple[str, str, int]]:
    for name, value, (text, line), is_broken in parse_stream(io.StringIO(dotenv)):
        if name is None and not is_broken:
            continue
        # The parser counts from the empty lines before it.
        line += text[: len(text) - len(text.lstrip())].count("\n")
        if name and value is not None and _is_name(name) and not _SWALLOWED.search(value):
            yield name, value, line
            continue
        ours = re.search(rf"{_PREFIX}\w+", unicodedata.normalize("NFKC", text), re.IGNORECASE)
        hint = f" The nearest setting is {_nearest(ours[0], names)}." if ours else ""
        raise InputError(
            f"Cannot read line {line} of .env. Write one NAME=value on each line, in half-width "
            f"characters and with its quotes closed, or put # before it.{hint}"
        )


def _is_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and unicodedata.is_normalized("NFKC", name)


def _path(name: str) -> KeyPath:
    return tuple(name[len(_PREFIX) :].lower().split("__"))


def _words(name: str) -> KeyPath:
    return tuple(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).lower()))


def _is_meant_for_us(name: str, names: Names, *, in_file: bool) -> bool:
    """It has our prefix, or a misspelt one before a table of ours, or in `.env` just lacks it."""
    first, *rest = _words(name) or ("",)
    if first.startswith(letters(_PREFIX)):
        return True
    if rest and rest[0] in names.model.model_fields and likeness(first, _PREFIX) >= _ALIKE:
        return True
    if not (in_file and rest and first in names.model.model_fields):
        return False
    return letters("".join(names.nearest(_words(name)))) == letters(name)


def _nearest(name: str, names: Names) -> str:
    words = _words(name)
    words = words if words[0] in names.model.model_fields else words[1:]
    if likeness("".join(words), "home") >= _ALIKE:
        return _HOME
    return _PREFIX + "__".join(names.nearest(words)).upper()


def _is_json(value: str) -> bool:
    with suppress(ValueError):
        json.loads(value)
        return True
    return False
