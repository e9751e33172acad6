"""JSON schemas of replies, in the shapes that different services accept."""

from collections.abc import Collection, Mapping
from typing import Any

_BOUNDS = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")


def inlined(schema: Mapping[str, Any]) -> dict[str, Any]:
    """A schema of pydantic's, with nothing left to a reference and no titles or descriptions."""
    return _without(schema, ("$defs", "title", "description"), schema.get("$defs", {}))


def unbounded(schema: Mapping[str, Any]) -> dict[str, Any]:
    """The schema without its ranges and lengths, which the Messages API refuses."""
    return _without(schema, _BOUNDS, {})


def about(schema: Mapping[str, Any], code: str) -> dict[str, Any]:
    """The schema, allowing no company's code but this one."""
    fixed = {"code": {"type": "string", "enum": [code]}}
    return {**schema, "properties": {**schema["properties"], **fixed}}


def _without(
    node: Mapping[str, Any], keywords: Collection[str], parts: Mapping[str, Any]
) -> dict[str, Any]:
    if "$ref" in node:
        node = parts[node["$ref"].rpartition("/")[2]]
    kept = {key: value for key, value in node.items() if key not in keywords}
    # A property may have the name of a keyword, so only schemas are gone into.
    if "properties" in kept:
        kept["properties"] = {
            name: _without(each, keywords, parts) for name, each in kept["properties"].items()
        }
    if "items" in kept:
        kept["items"] = _without(kept["items"], keywords, parts)
    if "anyOf" in kept:
        kept["anyOf"] = [_without(each, keywords, parts) for each in kept["anyOf"]]
    return kept
