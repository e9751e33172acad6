"""The prompts' texts and versions. A workspace's own file comes before the shipped one."""

import hashlib
from importlib.resources import files
from pathlib import Path

from meigara.evaluation.messages import UnavailableError
from meigara.evaluation.own_rubric import load_rubric
from meigara.settings import USER_TEXT_ENCODING
from meigara.settings.evaluator import EvaluatorSettings


def scoring_version(home: Path, settings: EvaluatorSettings, market: str) -> str:
    """The `prompt_version` of a model's evaluations: prompt, rubric and the market's note."""
    name = settings.roles[0]
    _, prompt = read_prompt(home, name, getattr(settings, name).prompt_version)
    _, note = read_prompt(home, f"calibration/{market}", settings.calibration_version)
    return f"{prompt}+{load_rubric(home).label}+{note}"


def read_prompt(home: Path, folder: str, version: str) -> tuple[str, str]:
    """A prompt's text and label. A workspace's own has a hash in its label, as it may be edited."""
    label = f"{folder.rpartition('/')[2]}-{version}"
    own = home / "prompts" / folder / f"{version}.md"
    shipped = files("meigara.prompts").joinpath(f"{folder}/{version}.md")
    try:
        text = (own if own.exists() else shipped).read_text(encoding=USER_TEXT_ENCODING).strip()
    except (OSError, UnicodeDecodeError):
        text = ""
    if not text:
        raise UnavailableError(
            "no_prompt",
            f"The prompt {own} is missing, empty or not UTF-8. Mend it, or name another version.",
        )
    if own.exists() and not (shipped.is_file() and text == shipped.read_text("utf-8").strip()):
        label += f"@{hashlib.sha256(text.encode()).hexdigest()[:8]}"
    return text, label
