"""The ways of finding and scoring passages. To add one, put a subclass of `Channel` in a file here.

It is then on in every mode, with its `priors` for weights. `modes.toml` can turn it off in a mode, or change
how much its proposals count.
"""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from smf.recall.search import Channel

# Of passages that are proposed with equal strength, an earlier channel's goes first. Any other comes last.
_ORDER = (
    *("words", "neighbours", "sources", "entities", "facts", "exact", "speaker", "time", "form", "graph"),
    *("summaries", "vectors", "fact-vectors", "word-vectors", "spread", "mentions", "reflector", "top-down"),
    *("outline", "crowding", "endings", "pagerank", "communities", "cross-encoder"),
)


@cache
def all_channels() -> tuple[Channel, ...]:
    """One of each channel that a module of this package defines, in the order in which they run."""
    found: dict[str, Channel] = {}
    for module in iter_modules(__path__, f"{__name__}."):
        for value in vars(import_module(module.name)).values():
            if isinstance(value, type) and issubclass(value, Channel) and hasattr(value, "name"):
                found[value.name] = value()
    return tuple(found[name] for name in dict.fromkeys([*_ORDER, *found]) if name in found)
