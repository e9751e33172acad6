"""The settings that `.env` and the environment give. A line that would be ignored is refused.

No message holds a value, nor any part of a line that does not parse: either may be a secret.
"""

import io
import json
import os
import re
import unicodedata
from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

from dotenv.main import resolve_variables
from dotenv.parser import parse_stream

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
    value: Any

    def as_table(self) -> Any:
        """Its value, nested like `meigara.toml`."""
        return reduce(lambda inner, key: {key: inner}, reversed(self.path), self.value)


def read_variables(home: Path, dotenv: str, names: Names) -> tuple[list[Variable], list[str]]:
    """The variables that give settings, and what is wrong with others. `dotenv` is the file's text.

    The one that wins comes last: the environment's after the file's, and a key after its table.
    """
    in_file, lines, refusals = _read_file(dotenv, names)
    written = [(name, value or "", lines[name]) for name, value in in_file.items()]
    written += [(name, value, 0) for name, value in os.environ.items()]
    found = []
    for name, value, line in sorted(written, key=lambda x: (not x[2], x[0].count("__"))):
        place = f"{name} (line {line} of .env)" if line else f"{name} (in the environment)"
        path = tuple(name[len(_PREFIX) :].lower().split("__"))
        if name == _HOME:
            if line and (home / Path(value).expanduser()).resolve() != home:
                refusals.append(f"{place} has no effect there. Remove it, and use --home.")
        elif name.upper().startswith(_PREFIX) and path in (is_json := names.around(path)):
            try:
                found.append(Variable(path, place, json.loads(value) if is_json[path] else value))
            except ValueError:
                refusals.append(
                    f"{place} names a list or a table. Write it as JSON, as in "
                    """MEIGARA_NOTIFY__URLS='["mailto://..."]', or add two underscores and a key."""
                )
        elif _is_meant_for_us(name, names, in_file=bool(line)):
            refusals.append(f"{place} is no setting. The nearest is {_nearest(name, names)}.")
    return found, refusals


def _read_file(
    dotenv: str, names: Names
) -> tuple[Mapping[str, str | None], dict[str, int], list[str]]:
    """Each variable's value with `${OTHER}` filled in, its line, and the unreadable lines."""
    values, lines, refusals = [], {}, []
    for name, value, (text, line), is_broken in parse_stream(io.StringIO(dotenv)):
        # The parser counts from the empty lines before it.
        line += text[: len(text) - len(text.lstrip())].count("\n")
        if name and value is not None and _is_name(name) and not _SWALLOWED.search(value):
            values.append((name, value))
            lines[name] = line
        elif name is not None or is_broken:
            ours = re.search(rf"{_PREFIX}\w+", unicodedata.normalize("NFKC", text), re.IGNORECASE)
            hint = f" The nearest setting is {_nearest(ours[0], names)}." if ours else ""
            refusals.append(
                f"Cannot read line {line} of .env. Write one NAME=value on each line, in "
                f"half-width characters and with its quotes closed, or put # before it.{hint}"
            )
    return resolve_variables(values, override=True), lines, refusals


def _is_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and unicodedata.is_normalized("NFKC", name)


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
