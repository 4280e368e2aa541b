"""`meta.json` and provenance lines, to and from JSON. Reading raises ValueError for a wrong shape."""

import json
from collections.abc import Mapping
from dataclasses import fields
from functools import lru_cache
from typing import Any, TypeVar

from smf.domain.entities import Meta
from smf.domain.errors import BadInput
from smf.domain.facts import Fact, Line, Reading, Ruling, Verdict
from smf.domain.levels import PERSON_SCOPE, is_protective, rank, resembles
from smf.domain.names import well_formed
from smf.domain.passages import STATED, Claim, Record
from smf.domain.sources import StatedLink
from smf.domain.times import normalise

T = TypeVar("T")

_LINES = json.JSONEncoder(ensure_ascii=False)
_ALWAYS_WRITTEN = ("id", "title", "aliases", "subtype", "time", "level", "scope", "confidence")
_GUARDING = ("level", "scope")
_WRITTEN_IF_SET = ("transcript", "key", "formerly", "evidence")
_KNOWN = frozenset(_ALWAYS_WRITTEN + _WRITTEN_IF_SET)
_MARKS_OF_SMF = 5
"""A file with so many of the other fields that are always written was not begun by hand."""


def dump_meta(meta: Meta) -> str:
    data = {name: getattr(meta, name) for name in _ALWAYS_WRITTEN}
    data |= {name: getattr(meta, name) for name in _WRITTEN_IF_SET if getattr(meta, name)}
    return json.dumps({**data, **meta.fields}, ensure_ascii=False, indent=2) + "\n"


def load_meta(text: str, defaults: Meta) -> Meta:
    data = load_object(text)
    if any(text.count(f'"{name}"') > 1 for name in _GUARDING):
        json.loads(text, object_pairs_hook=_refuse_repeats)
    _refuse_slips(data)
    try:
        time = take(data, "time", str, None)
        level = take(data, "level", str, defaults.level)
        rank(level)
        return Meta(
            id=take(data, "id", str, defaults.id),
            title=take(data, "title", str, defaults.title),
            subtype=take(data, "subtype", str, defaults.subtype),
            time=normalise(time) if time else defaults.time,
            level=level,
            scope=take(data, "scope", str, defaults.scope),
            confidence=take_number(data, "confidence", 1.0),
            aliases=take_texts(data, "aliases") or defaults.aliases,
            transcript=take(data, "transcript", bool, False),
            key=take(data, "key", str, None),
            formerly=take_texts(data, "formerly"),
            evidence=take_texts(data, "evidence"),
            fields={name: data[name] for name in data if name not in _KNOWN},
        )
    except BadInput as error:
        raise ValueError(error.message.rstrip(".")) from None


def dump_record(record: Record) -> str:
    return dump_line(
        {
            "id": record.id,
            "at": record.at,
            "by": record.by,
            "action": record.action,
            "import": record.import_id,
            "file": record.file,
            "place": record.place,
            "me": record.me,
            "edges": [_dump_claim(claim) for claim in record.edges],
            "retracts": [{"relation": claim.relation, "target": claim.target} for claim in record.retracts],
            "links": [{"relation": link.relation, "target": link.target} for link in record.links],
            "passages": record.passages,
            "dates": record.dates,
        }
    )


@lru_cache(maxsize=1_024)
def load_record(line: str) -> Record:
    data = load_object(line)
    try:
        dates = {name: normalise(time) for name, time in _take_by_id(data, "dates").items()}
    except BadInput:
        raise ValueError("`dates` must map ids to dates") from None
    return Record(
        id=take(data, "id", str, ""),
        at=take(data, "at", str, ""),
        by=take(data, "by", str, ""),
        action=take(data, "action", str, ""),
        import_id=take(data, "import", str, None),
        file=take(data, "file", str, None),
        place=take(data, "place", str, None),
        me=take(data, "me", str, None),
        passages=_take_by_id(data, "passages"),
        dates=dates,
        links=load_links(data),
        edges=_load_claims(data, "edges"),
        retracts=_load_claims(data, "retracts"),
    )


def load_links(data: Mapping[str, Any]) -> tuple[StatedLink, ...]:
    return tuple(StatedLink(claim.relation, claim.target) for claim in _load_claims(data, "links"))


def dump_line(data: Mapping[str, Any]) -> str:
    """One JSON line, without the fields that are empty."""
    kept = {name: value for name, value in data.items() if value or isinstance(value, float)}
    return _LINES.encode(kept) + "\n"


def load_object(text: str) -> dict[str, Any]:
    try:
        data = json.loads(text)
        if "\\ud" in text or "\\uD" in text:
            data = json.loads(well_formed(json.dumps(data, ensure_ascii=False)))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(data, dict):
        raise ValueError("it is not a JSON object")
    return data


def take(data: Mapping[str, Any], name: str, kind: type[Any], default: T) -> Any | T:
    value = data.get(name)
    if value is not None and not isinstance(value, kind):
        raise ValueError(f"`{name}` has the wrong type")
    return default if value in (None, "") else value


def take_number(data: Mapping[str, Any], name: str, default: float) -> float:
    value = data.get(name, default)
    if not isinstance(value, int | float) or not 0 <= value <= 1:
        raise ValueError(f"`{name}` must be a number from 0 to 1")
    return float(value)


def take_texts(data: Mapping[str, Any], name: str) -> tuple[str, ...]:
    values = data.get(name) or []
    values = [values] if isinstance(values, str) else values
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise ValueError(f"`{name}` must be a list of texts")
    return tuple(values)


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> None:
    """Someone who keeps both sides of a conflict leaves two levels, of which JSON would take the last."""
    for name in _GUARDING:
        if len({repr(value) for key, value in pairs if key == name}) > 1:
            raise ValueError(f"it gives two values for `{name}`")


def _refuse_slips(data: Mapping[str, Any]) -> None:
    """smf writes a level and a scope into every file, so where one is missing it may have been any."""
    if sum(name in data for name in _ALWAYS_WRITTEN if name not in _GUARDING) >= _MARKS_OF_SMF:
        if not data.get("level"):
            raise ValueError("it has no `level`")
        if data.get("scope", "") == "":
            raise ValueError("it has no `scope`, which is null for the shared one")
    for name in sorted(data.keys() - _KNOWN):
        value = data[name] if isinstance(data[name], str) else ""
        is_level = resembles(name, "level") and is_protective(value)
        if is_level or ((value == "me" or value.startswith(PERSON_SCOPE)) and resembles(name, "scope")):
            raise ValueError(f"`{name}` seems to be meant as `{'level' if is_level else 'scope'}`")


def _take_by_id(data: Mapping[str, Any], name: str) -> dict[str, str]:
    values: dict[str, str] = take(data, name, dict, {})
    if not all(isinstance(value, str) for value in values.values()):
        raise ValueError(f"`{name}` must map ids to texts")
    return values


def _dump_claim(claim: Claim) -> dict[str, Any]:
    data = {name: getattr(claim, name) for name in ("relation", "target", "origin", "confidence")}
    return {**data, "via": claim.via} if claim.via else data


def _load_claims(data: Mapping[str, Any], name: str) -> tuple[Claim, ...]:
    claims = []
    for entry in take(data, name, list, []):
        if not isinstance(entry, dict) or not entry.get("relation") or not entry.get("target"):
            raise ValueError(f"each of `{name}` needs a relation and a target")
        relation, target = take(entry, "relation", str, ""), take(entry, "target", str, "")
        origin, via = take(entry, "origin", str, STATED), take(entry, "via", str, None)
        claims.append(Claim(relation, target, origin, take_number(entry, "confidence", 1.0), via))
    return tuple(claims)


# The first of these keys that a line has says what it is, and the line must have the others listed too.
_SHAPES: dict[str, tuple[type[Line], tuple[str, ...]]] = {
    "verdict": (Verdict, ("id", "new", "old", "verdict", "by")),
    "outcome": (Ruling, ("id", "fact", "outcome", "by")),
    "read": (Reading, ("id", "read", "by")),
    "kind": (Fact, ("id", "kind", "text", "passages")),
}
_NAMES = {shape: [field.name for field in fields(shape)] for shape, _ in _SHAPES.values()}
_TIMES = ("due", "valid_from", "valid_to", "happened")
_LISTS = ("subjects", "by", "topics")


def dump_ledger_line(line: Line) -> str:
    data = {name: getattr(line, name) for name in _NAMES[type(line)]}
    if isinstance(line, Fact):
        data["links"] = [{"relation": link.relation, "target": link.target} for link in line.links]
    return dump_line(data)


@lru_cache(maxsize=2_048)
def load_ledger_line(text: str) -> Line:
    """A source that is added to is read again after each write, with the same lines as before."""
    data = load_object(text)
    shape, required = next((_SHAPES[key] for key in _SHAPES if key in data), _SHAPES["kind"])
    if missing := [name for name in required if not data.get(name)]:
        raise ValueError(f"it has no `{missing[0]}`")
    return shape(**{name: _value(data, name, shape) for name in _NAMES[shape] if data.get(name) is not None})


def _value(data: Mapping[str, Any], name: str, shape: type[Line]) -> Any:
    if name == "confidence":
        return take_number(data, name, 1.0)
    if name == "passages":
        return take(data, name, dict, {})
    if name == "links":
        return load_links(data)
    if shape is Fact and name in _LISTS:
        return take_texts(data, name)
    text = take(data, name, str, "")
    try:
        return normalise(text) if name in _TIMES else text
    except BadInput:
        raise ValueError(f"`{name}` is not a date") from None
