"""Where what has been learned from use enters a search."""

from collections.abc import Callable

from smf.recall.ranking import Ranked, Rounds, Scored
from smf.recall.search import Channel, Search

Settle = Callable[[list[Ranked]], list[Ranked]]


class Habits:
    """These are the habits of a memory that has never been used: they change nothing."""

    def choose(self, search: Search, channels: list[Channel]) -> list[Channel]:
        """The channels that are to run."""
        return channels

    def observe(self, rounds: Rounds, first: Scored, second: Scored) -> None:
        """Sees the shortlist as each ranker scored it."""

    def adjust(self, search: Search, ranked: list[Ranked], settle: Settle) -> list[Ranked]:
        """`settle` has the last word, so that no habit puts a superseded passage above its successor."""
        return settle(ranked)
