"""The shape of a reply: the schema that a model is held to, and the check of what came back.

The schema is built here because pydantic-ai's strict schemas turn `maxLength` into a description, and a
local server needs the bound itself to stop a small model from looping.
"""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from smf.models.llm.faults import Fault, Kind

_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_EVERY_VENDOR_KNOWS = ("type", "enum")
_BOUNDS = ("maxItems", "maxLength")


class Shape(BaseModel):
    """The base of a reply. Use only strings, numbers, enums, lists and shapes: all servers take those."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, str_strip_whitespace=True)


S = TypeVar("S", bound=Shape)


def at_most(items: int) -> dict[str, Any]:
    """A hint that stops a small model from looping. A longer list is not an error."""
    return {"maxItems": items}


def _up_to(characters: int) -> Any:
    """The same hint for a string."""
    return Field(json_schema_extra={"maxLength": characters})


Name = Annotated[str, _up_to(60)]
Words = Annotated[str, _up_to(300)]


def schema_of(shape: type[Shape], choices: Mapping[str, Sequence[int]], *, bounds: bool) -> dict[str, Any]:
    """A shape's JSON schema, with closed objects, every field required and no references.

    With `bounds`, it also limits lengths, and limits the integer fields named in `choices` to those
    numbers.
    """
    whole = shape.model_json_schema()
    keywords = _EVERY_VENDOR_KNOWS + _BOUNDS if bounds else _EVERY_VENDOR_KNOWS

    def plain(node: dict[str, Any], name: str = "") -> dict[str, Any]:
        if "$ref" in node:
            return plain(whole["$defs"][node["$ref"].rpartition("/")[2]])
        kept = {key: node[key] for key in keywords if key in node}
        if "items" in node:
            kept["items"] = plain(node["items"], name)
        if bounds and node.get("type") == "integer" and choices.get(name):
            kept["enum"] = list(choices[name])
        if "properties" in node:
            fields = {name: plain(field, name) for name, field in node["properties"].items()}
            kept |= {"properties": fields, "required": list(fields), "additionalProperties": False}
        return kept

    return plain(whole)


def parsed(text: str, shape: type[S]) -> S:
    """Check a reply against its shape. Raises `Fault`.

    A model that was not held to the schema may think aloud first, or put a fence around its JSON.
    """
    text = _THINKING.sub("", text)
    try:
        value, _ = json.JSONDecoder(strict=False).raw_decode(text, max(text.find("{"), 0))
        return shape.model_validate(_without_nulls(value))
    except ValidationError:
        raise Fault(Kind.MALFORMED, "its reply did not fit the schema") from None
    except (ValueError, RecursionError):
        raise Fault(Kind.MALFORMED, "its reply was not JSON") from None


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_without_nulls(item) for item in value if item is not None]
    return value.encode("utf-8", "replace").decode() if isinstance(value, str) else value
