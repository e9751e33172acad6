"""The workspace's own `rubric.toml`: reading it, and remembering each version that has scored."""

import logging
import tomllib
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from meigara.errors import InputError
from meigara.evaluation.rubric import Rubric, shipped_rubric
from meigara.settings import RUBRIC_FILE
from meigara.settings.section import folded
from meigara.storage.store import Store

_log = logging.getLogger(__name__)
_LARGEST_BYTES = 1_000_000
_MOST_FAULTS_NAMED = 5
_PLAINLY = {"missing": "is missing", "extra_forbidden": "is not a key of a rubric"}


def load_rubric(home: Path) -> Rubric:
    """The workspace's own rubric, checked, or else the shipped one."""
    path = home / RUBRIC_FILE
    if not path.exists():
        if (misnamed := home / f"{RUBRIC_FILE}.txt").exists():
            raise InputError(f"{misnamed} is not read under that name. Rename it to {RUBRIC_FILE}.")
        return shipped_rubric()
    from meigara.sources.files.opening import UserFile

    file = UserFile(path, "jp")
    return _read(path, file.text(file.content(_LARGEST_BYTES)))


def remember(store: Store, rubric: Rubric) -> None:
    """Keep a rubric that is about to score, since its file may be edited."""
    if rubric.is_own:
        content = rubric.model_dump(by_alias=True, exclude={"rules"})
        row = {"label": rubric.label, "points": rubric.points, "content": content}
        store.database.insert("rubrics", [row], "INSERT OR IGNORE")


def points_under(store: Store, prompt_version: str) -> dict[str, int]:
    """What each category was out of, for an evaluation of that version."""
    for part in prompt_version.split("+"):
        if part.startswith("rubric-") and "@" in part:
            query = "SELECT points FROM rubrics WHERE label = :label"
            return store.database.value(query, label=part) or {}
    return shipped_rubric().points


@lru_cache(8)
def _read(path: Path, text: str) -> Rubric:
    try:
        written = _folded_keys(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Mend that line.") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be a rubric.") from None
    shipped = shipped_rubric()
    if written.pop("rules", None) not in (None, _shipped_rules()):
        _log.warning("The [rules] tables of %s are not used: the shipped ones are.", path)
    try:
        given = {"version": "own", "grades": shipped.grades} | written
        return Rubric.model_validate(given | {"rules": shipped.rules})
    except ValidationError as error:
        faults = " ".join(map(_described, error.errors()[:_MOST_FAULTS_NAMED]))
        raise InputError(
            f"{path}: {faults} Mend it, or remove it to use the shipped rubric."
        ) from None


def _shipped_rules() -> dict[str, Any]:
    return shipped_rubric().rules.model_dump(mode="json", exclude_unset=True)


def _folded_keys(value: Any) -> Any:
    """Keys in lower case and half width, but for the names of grades. Text in one form."""
    if isinstance(value, list):
        return list(map(_folded_keys, value))
    if not isinstance(value, dict):
        return unicodedata.normalize("NFC", value) if isinstance(value, str) else value
    return {
        folded(key): inner if folded(key) == "grades" else _folded_keys(inner)
        for key, inner in value.items()
    }


def _described(fault: Mapping[str, Any]) -> str:
    steps = (f"[{step + 1}]" if isinstance(step, int) else f".{step:.40}" for step in fault["loc"])
    place = "".join(steps).removeprefix(".")
    if fault["type"] in _PLAINLY:
        return f"{place} {_PLAINLY[fault['type']]}."
    if fault["type"] == "string_pattern_mismatch":
        return f"{place}: write a short name, with no spaces."
    return f"{place}: {fault['msg'].removeprefix('Value error, ')}."
