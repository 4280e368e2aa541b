"""The arguments of `Memory`'s methods, in the form that the command line, MCP and HTTP build on.

An argument is declared once: its name, type and default in the method's signature, and its meaning under
`:param name:` in the docstring. An interface calls `arguments_of`, and states only what differs for it.
"""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from functools import cache
from os import PathLike
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

from smf.domain.levels import LEVELS

Method = Callable[..., Any]
REQUIRED: Any = inspect.Parameter.empty

_PARAM = re.compile(r"^:param (\w+): (.*(?:\n .*)*)", re.MULTILINE)


class Form(NamedTuple):
    """What a plain type does not say about a value. It is attached to the type with `Annotated`."""

    placeholder: str | None = None
    """The word that stands for the value in a usage line."""
    choices: tuple[str, ...] = ()
    least: int | None = None


Ref = Annotated[str, Form("REF")]
"""An entity or passage: `type/slug`, `type/slug#id`, or an exact title or alias."""
Text = Annotated[str, Form("TEXT")]
"""Prose of any length."""
When = Annotated[str | date, Form("DATE")]
Level = Annotated[str, Form(choices=LEVELS)]
Count = Annotated[int, Form(least=1)]
Offset = Annotated[int, Form(least=0)]
StrPath = str | PathLike[str]


class Argument(NamedTuple):
    name: str
    type: type
    """Of one value as it is typed or sent: `str`, `int`, `bool` or `dict`."""
    default: Any
    meaning: str
    is_many: bool = False
    takes_none: bool = False
    placeholder: str | None = None
    choices: tuple[str, ...] = ()
    least: int | None = None
    most: int | None = None

    @property
    def is_required(self) -> bool:
        return self.default is REQUIRED


def arguments_of(
    method: Method, without: Mapping[str, str] | None = None, **changes: Mapping[str, Any]
) -> list[Argument]:
    """The arguments that an interface offers: all that can be typed or sent, unless it withholds them.

    :param without: The names that it withholds, separated by spaces, each group with its reason.
    :param changes: By argument, the fields of `Argument` that differ, such as `limit={"most": 100}`.
    """
    declared = _declared(method)
    withheld = {name for names in without or () for name in names.split()}
    if unknown := {*withheld, *changes} - declared.keys():
        raise TypeError(f"{method.__qualname__} has no argument {', '.join(sorted(unknown))}.")
    return [each._replace(**changes.get(name, {})) for name, each in declared.items() if name not in withheld]


def meanings_in(method: Method) -> dict[str, str]:
    """What the docstring says of each argument."""
    return {name: " ".join(text.split()) for name, text in _PARAM.findall(inspect.getdoc(method) or "")}


@cache
def _declared(method: Method) -> dict[str, Argument]:
    meanings, found = meanings_in(method), {}
    for name, parameter in list(inspect.signature(method).parameters.items())[1:]:
        annotation = parameter.annotation
        if isinstance(annotation, str):
            # Callbacks name result types, which `Memory` does not load, and only a program can pass one.
            if annotation.startswith("Callable"):
                continue
            annotation = eval(annotation, method.__globals__)
        is_variadic = parameter.kind is parameter.VAR_POSITIONAL
        default = () if is_variadic else parameter.default
        found[name] = _typed(Argument(name, str, default, meanings.get(name, ""), is_variadic), annotation)
    return found


def _typed(argument: Argument, annotation: Any) -> Argument:
    """Add what an annotation says. Dates and paths are sent as strings, so they leave the type as it is."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _typed(argument._replace(**parts[1]._asdict()), parts[0])
    if origin in (Union, UnionType):
        for part in parts:
            argument = _typed(argument, part)
        return argument
    if origin is Iterable:
        return _typed(argument._replace(is_many=True), parts[0])
    if origin is Literal:
        return argument._replace(choices=parts)
    if origin is Mapping:
        return argument._replace(type=dict)
    if annotation is NoneType:
        return argument._replace(takes_none=True)
    if annotation in (int, float, bool):
        return argument._replace(type=annotation)
    if (origin or annotation) in (str, date, PathLike):
        return argument
    raise TypeError(f"`{argument.name}` is a {annotation}, which cannot be typed or sent.")
