"""JSON schemas of replies, in the shapes that different services accept."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

Schema = Mapping[str, Any]
_BOUNDS = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")
# Given a greater length, llama.cpp drops the whole schema and lets the model write freely.
_MOST_REPEATS = 1999
# A scoring reply is accepted at several times the size that its prompt asks for. A small model
# runs on to whatever limit it is held to, and is then cut off, so it is held to these.
_ITEMS_ASKED = {"catalysts": 4, "risks": 4, "evidence": 10, "tripwires": 3}
_CHARACTERS_ASKED = {"justifications": 400, "summary": 700, "catalysts": 300, "risks": 300}
_CHARACTERS_ASKED |= {"evidence": 400, "tripwires": 200}


def inlined(schema: Schema) -> dict[str, Any]:
    """A schema of pydantic's, with nothing left to a reference and no titles or descriptions."""

    def plain(node: Schema) -> dict[str, Any]:
        whole = schema["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node
        return _without(whole, ("$defs", "title", "description"))

    return _throughout(schema, plain)


def unbounded(schema: Schema) -> dict[str, Any]:
    """The schema without its ranges and lengths, which the Messages API refuses."""
    return _throughout(schema, lambda node: _without(node, _BOUNDS))


def for_grammar(schema: Schema, code: str | None) -> dict[str, Any]:
    """The schema for a server that holds a model to all of it, with the company's code fixed."""

    held = _throughout(_shortened(schema, _MOST_REPEATS), _with_choices)
    if "justifications" in (fields := held["properties"]):
        fields |= {name: _shortened(fields[name], x) for name, x in _CHARACTERS_ASKED.items()}
        fields |= {name: fields[name] | {"maxItems": x} for name, x in _ITEMS_ASKED.items()}
    if code and "code" in held["properties"]:
        held["properties"]["code"] = {"type": "string", "enum": [code]}
    return held


def _shortened(schema: Schema, most: int) -> dict[str, Any]:
    def change(node: Schema) -> dict[str, Any]:
        lengths = node.keys() & {"maxLength", "maxItems"}
        return {**node, **{name: min(node[name], most) for name in lengths}}

    return _throughout(schema, change)


def _with_choices(node: Schema) -> dict[str, Any]:
    """llama.cpp holds only whole numbers to a range, so a likelihood is one of the hundredths."""
    is_likelihood = (node.get("type"), node.get("minimum"), node.get("maximum")) == ("number", 0, 1)
    return {**node, "enum": [each / 100 for each in range(101)]} if is_likelihood else {**node}


def _without(node: Schema, keywords: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in node.items() if key not in keywords}


def _throughout(schema: Schema, change: Callable[[Schema], dict[str, Any]]) -> dict[str, Any]:
    """Change a schema and each inside it. A property that has a keyword's name is left alone."""
    node = change(schema)
    if "properties" in node:
        named = node["properties"].items()
        node["properties"] = {name: _throughout(each, change) for name, each in named}
    if "items" in node:
        node["items"] = _throughout(node["items"], change)
    if "anyOf" in node:
        node["anyOf"] = [_throughout(each, change) for each in node["anyOf"]]
    return node
