"""The reader's language.

A feature keeps its sentences in a `words.toml` in its own folder, each in both languages:
`title = { en = "Ranking", ja = "ランキング" }`. All the files share one space of dotted keys.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from meigara.market.exchange import MARKETS
from meigara.render.numbers import MISSING, Numbers, with_sign
from meigara.settings.report import Language


@dataclass(frozen=True)
class Wording:
    """Sentences and number formats for one language and currency, all as plain text.

    A template names its figures and their formats: `{cap:money}` for a method of `Numbers`,
    `{count:stock|stocks}` for a count with its noun, or any format of Python's own.
    """

    language: Language
    currency: str

    @cached_property
    def numbers(self) -> Numbers:
        return Numbers(self.language, self.currency)

    def __call__(self, key: str, /, **figures: object) -> str:
        """The sentence under a dotted key, with its figures filled in."""
        template = self._group_of(key)[key]
        return template.format_map({name: _Figure(x, self.numbers) for name, x in figures.items()})

    def __contains__(self, key: str) -> bool:
        return key in self._group_of(key)

    def figure(self, value: object, spec: str) -> str:
        """One value, in a format that a template could name."""
        named = getattr(self.numbers, spec, None)
        return str(named(value)) if named else format(_Figure(value, self.numbers), spec)

    def label(self, group: str, name: str | None) -> str:
        """The translation of a stored name, or the name itself where there is none."""
        return self._group_of(group).get(f"{group}.{name}", name or MISSING)

    def joined(self, *sentences: str | None) -> str:
        """Sentences in a row, less the empty ones. Japanese puts no space between them."""
        return ("" if self.language == "ja" else " ").join(filter(None, sentences))

    def listed(self, *items: str | None) -> str:
        """Items with commas between them, less the empty ones."""
        return ("、" if self.language == "ja" else ", ").join(filter(None, items))

    def _group_of(self, key: str) -> dict[str, str]:
        return catalogue(self.language, key.partition(".")[0])


# For logs, commands and the columns of views. None of those sentences holds the market's money.
ENGLISH = Wording("en", "USD")


@cache
def catalogue(language: Language, group: str = "") -> dict[str, str]:
    """Every template of a language by dotted key, or at least those whose keys begin with `group`.

    A command parses only the tables that it has words from.
    """
    entries = _entries(Path(__file__).parents[1], group)
    written = {key: entry[language] for key, entry in entries.items()}
    return written | {f"market.{name}": market.labels[language] for name, market in MARKETS.items()}


def _entries(package: Path, group: str = "") -> dict[str, dict[str, str]]:
    entries: dict[str, dict[str, str]] = {}
    for file, name, table in _tables(package):
        for key, entry in _flattened(_parsed(table)) if group in ("", name) else ():
            if key in entries:
                raise ValueError(f"{file} defines {key}, which is already defined")
            entries[key] = entry
    return entries


@cache
def _tables(package: Path) -> list[tuple[Path, str, str]]:
    """The file, group and text of each `[table]`, under one of which every sentence stands."""
    files = sorted([*package.glob("*/words.toml"), *package.glob("*/*/words.toml")])
    return [
        (file, re.split(r"\W", table, maxsplit=1)[0], f"[{table}")
        for file in files
        for table in f"\n{file.read_text(encoding='utf-8')}".split("\n[")[1:]
    ]


_parsed = cache(tomllib.loads)


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, dict[str, str]]]:
    for name, entry in table.items():
        if "en" in entry:
            yield prefix + name, entry
        else:
            yield from _flattened(entry, f"{prefix}{name}.")


@dataclass(slots=True)
class _Figure:
    value: object
    numbers: Numbers

    def __format__(self, spec: str) -> str:
        if self.value is None:
            return MISSING
        if "|" in spec:
            one, many = spec.split("|")
            return f"{self.value:,} {one if self.value == 1 else many}"
        if isinstance(self.value, list):
            return ", ".join(map(str, self.value))
        named = getattr(self.numbers, spec, None)
        if named:
            return str(named(self.value))
        if spec and isinstance(self.value, float | int):
            return with_sign(format(self.value, spec))
        return format(self.value, spec)
