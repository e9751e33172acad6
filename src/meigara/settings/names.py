"""The names that settings have, and the one nearest to a name that is mistaken."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Annotated, Any, get_args, get_origin

from pydantic import BaseModel

KeyPath = tuple[str, ...]


def letters(text: str) -> str:
    """A name without what people get wrong in it: case, width and separators."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).lower())


def likeness(one: str, other: str) -> float:
    """From 0 to 1, by their `letters`."""
    return SequenceMatcher(None, letters(one), letters(other)).ratio()


@dataclass(frozen=True)
class Names:
    """Every setting and table of `model`. `defaults` give the known keys of open tables."""

    model: type[BaseModel]
    defaults: Mapping[str, Any]

    def around(self, typed: KeyPath) -> dict[KeyPath, bool]:
        """Each path, and whether it is a list or table. An open table takes the key in `typed`."""
        return dict(_below(self.model, (), self.defaults, typed))

    def nearest(self, typed: KeyPath) -> KeyPath:
        """The path most like `typed`, which may lack its first tables."""

        def score(path: KeyPath) -> tuple[float, float]:
            tails = [likeness("".join(typed), "".join(path[at:])) for at in range(len(path))]
            return max(tails), tails[0]

        return max(self.around(typed), key=score)


def _below(
    kind: Any, path: KeyPath, defaults: Mapping[str, Any], typed: KeyPath
) -> Iterator[tuple[KeyPath, bool]]:
    for key, inner in _entries(kind, path, defaults, typed).items():
        is_table = _is_model(inner) or get_origin(inner) is dict
        yield (*path, key), is_table or get_origin(inner) in (tuple, list)
        if is_table:
            yield from _below(inner, (*path, key), defaults.get(key, {}), typed)


def _entries(
    kind: Any, path: KeyPath, defaults: Mapping[str, Any], typed: KeyPath
) -> dict[str, Any]:
    if _is_model(kind):
        return {key: field.annotation for key, field in kind.model_fields.items()}
    inner = get_args(kind)[1]
    inner = get_args(inner)[0] if get_origin(inner) is Annotated else inner
    is_meant = letters("".join(typed)).startswith(letters("".join(path)))
    return dict.fromkeys([*defaults, *(typed[len(path) :][:1] if is_meant else ())], inner)


def _is_model(kind: Any) -> bool:
    return get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, BaseModel)
