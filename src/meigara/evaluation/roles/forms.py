"""The forms that replies must fill in, and their strict reading."""

import json
import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    create_model,
)
from pydantic.json_schema import SkipJsonSchema

from meigara.evaluation import schemas
from meigara.evaluation.results import Confidence
from meigara.evaluation.roles import prose
from meigara.evaluation.rubric import Rubric, shipped_rubric
from meigara.market.codes import normalise_code
from meigara.settings.markets import MARKET_IDS

# Control characters, and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MOST_PROBLEMS_NAMED = 8
_OBJECT = re.compile(r'\{\s*"')
# A model that has searched may write its citation marks into its sentences, quotes unescaped.
_CITATION_MARK = re.compile(r"</?cite\b[^<>]{0,200}>")


class InvalidReplyError(Exception):
    """A reply that cannot be used. Its text says what was wrong, for the retry."""

    def __init__(self, problem: str, status: str = "invalid") -> None:
        super().__init__(problem)
        self.status = status


def one_line(text: str) -> str:
    """Text with no control characters, and its white space reduced to single spaces."""
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def _filled(text: str) -> str:
    if not (line := one_line(text)):
        raise ValueError("must not be empty")
    return line


def in_words(fewest: int) -> AfterValidator:
    """Holds a text to at least so many different words, and to one line."""

    def check(text: str) -> str:
        line = _filled(text)
        if prose.count_words(line) < fewest:
            raise ValueError(f"must be {'in words' if fewest == 1 else 'a sentence in words'}")
        if prose.is_looping(line):
            raise ValueError("must not repeat itself")
        return line

    return AfterValidator(check)


def _lettered(name: str) -> str:
    if not any(map(str.isalpha, name)):
        raise ValueError("must be a name")
    return name


def _each_its_own(reasons: BaseModel) -> BaseModel:
    if len(set(reasons.model_dump().values())) == 1:
        raise ValueError("each score needs a reason of its own")
    return reasons


def _lowered(value: object) -> object:
    # The service may return an enum's strings in another letter case.
    return value.lower() if isinstance(value, str) else value


def _score(category: str) -> Any:
    return _up_to(shipped_rubric().points[category])


def _up_to(points: int) -> Any:
    return Field(ge=0, le=points, json_schema_extra={"enum": list(range(points + 1))})


Phrase = Annotated[str, Field(min_length=1, max_length=1000), in_words(1)]
Sentence = Annotated[str, Field(min_length=1, max_length=1000), in_words(2)]
Paragraph = Annotated[str, Field(min_length=1, max_length=2000), in_words(4)]
Name = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_filled)]
Reference = Annotated[str, Field(max_length=2000), AfterValidator(one_line)]
Unknowable = Annotated[Reference, BeforeValidator(lambda value: "" if value is None else value)]
Likelihood = Annotated[float, Field(ge=0, le=1)]


def _asking_for_all(schema: dict[str, Any]) -> None:
    """A default only lets in the reply to an older prompt. A model is asked for every field."""
    schema["required"] = list(schema["properties"])
    for each in schema["properties"].values():
        each.pop("default", None)


class _Part(BaseModel):
    model_config = ConfigDict(
        strict=True,
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        json_schema_extra=_asking_for_all,
    )


class Form(_Part):
    """Every reply names the company that it is about."""

    code: Name


class _Note(_Part):
    text: Phrase
    url: Reference
    published_on: Unknowable


class ResearchForm(Form):
    """The researcher's reply."""

    notes: list[_Note] = Field(max_length=30)


class _Justifications(_Part):
    moat: Sentence
    growth: Sentence
    profitability: Sentence
    financial_strength: Sentence
    management: Sentence
    risk_deduction: Sentence


class Evidence(_Part):
    """A claim, the field, passage or page that it rests on, and the words that it quotes."""

    claim: Phrase
    cites: Reference
    quote: Unknowable = ""


class ReaderForm(Form):
    """The reader's reply."""

    notes: list[Evidence] = Field(max_length=30)


class NoteForm(Form):
    """The writer's reply. The evidence comes before the paragraphs that rest on it."""

    evidence: list[Evidence] = Field(min_length=1, max_length=30)
    what_changed: Paragraph
    one_offs: Sentence
    case_against: Paragraph
    price_assumes: Paragraph
    answer: Unknowable
    summary: Paragraph


class _Tripwire(_Part):
    text: Reference
    formula: Reference


class ScoreForm(Form):
    """The scorer's reply. The reasons come before the scores that follow from them."""

    justifications: Annotated[_Justifications, AfterValidator(_each_its_own)]
    moat: int = _score("moat")
    growth: int = _score("growth")
    profitability: int = _score("profitability")
    financial_strength: int = _score("financial_strength")
    management: int = _score("management")
    risk_deduction: int = _score("risk_deduction")
    summary: Paragraph
    catalysts: list[Phrase] = Field(max_length=10)
    risks: list[Phrase] = Field(max_length=10)
    evidence: list[Evidence] = Field(min_length=1, max_length=20)
    tripwires: list[_Tripwire] = Field(default=[], max_length=10)
    profit_up_probability: Likelihood | SkipJsonSchema[None] = None
    confidence: Annotated[Confidence, BeforeValidator(_lowered)]


class _Theme(_Part):
    name: Annotated[Name, AfterValidator(_lettered)]
    confidence: Likelihood
    source: Reference


class _Competitor(_Theme):
    code: Unknowable


class RelationsForm(Form):
    """The extractor's reply."""

    themes: list[_Theme] = Field(max_length=20)
    competitors: list[_Competitor] = Field(max_length=20)


class AnalystForm(RelationsForm, ScoreForm):
    """The one agent's reply."""


FormT = TypeVar("FormT", bound=Form)


def under(form: type[FormT], rubric: Rubric) -> type[FormT]:
    """The form, its scores held to a rubric's points."""
    if not (rubric.is_own and issubclass(form, ScoreForm)):
        return form
    sized: type[FormT] = _with_points(form, tuple(rubric.points.items()))
    return sized


@cache
def _with_points(form: type[Form], points: tuple[tuple[str, int], ...]) -> Any:
    scores: dict[str, Any] = {name: (int, _up_to(most)) for name, most in points}
    return create_model(form.__name__, __base__=form, **scores)


def schema_of(form: type[Form]) -> dict[str, Any]:
    """The form as a JSON schema, with its ranges and lengths."""
    return schemas.inlined(form.model_json_schema())


def read(form: type[FormT], text: str, code: str) -> FormT:
    """The JSON object in a reply. No score is coerced, defaulted or clamped."""
    try:
        filled = form.model_validate_json(_only_object(text))
    except ValidationError as error:
        raise InvalidReplyError(_describe(error.errors())) from None
    if code not in {filled.code, *(normalise_code(filled.code, each) for each in MARKET_IDS)}:
        raise InvalidReplyError(
            f"code: the reply is about {filled.code}, but must be about {code}."
        )
    return filled


def _only_object(text: str) -> str:
    """A reply that searched cannot be held to a format, and may have words around its object."""
    text = _CITATION_MARK.sub("", text)
    if not (start := _OBJECT.search(text)):
        raise InvalidReplyError("The reply holds no JSON object.")
    try:
        found, end = json.JSONDecoder(strict=False).raw_decode(text, start.start())
    except (ValueError, RecursionError) as error:
        raise InvalidReplyError(f"The reply is not valid JSON: {error}.") from None
    if _OBJECT.search(text, end):
        raise InvalidReplyError("The reply holds more than one JSON object.")
    return json.dumps(found)


def _describe(faults: Iterable[Mapping[str, Any]]) -> str:
    problems = []
    for fault in list(faults)[:_MOST_PROBLEMS_NAMED]:
        place = ".".join(map(str, fault["loc"]))[:60] or "The reply"
        is_short_value = fault["loc"] and isinstance(fault["input"], str | int | float)
        given = f" (it was {fault['input']!r:.40})" if is_short_value else ""
        problems.append(f"{place}: {fault['msg'].removeprefix('Value error, ')}{given}.")
    return one_line(" ".join(problems))
