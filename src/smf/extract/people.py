"""The people of one source, and the names by which its text calls them."""

import re
from collections.abc import Iterable

from smf.extract.cues import listed
from smf.extract.words import is_common, lowered

_CAPITAL = r"[A-ZÀ-ÖØ-ÞĀ-ſА-Я]"
_PART = r"[^\W\d_](?:[\w-]|'(?=[A-Z])|\.(?=\w)){0,60}"
_BEFORE_NAME = r"(?:(?:Dr|Mrs?|Ms|Prof|Cllr)\.? |[A-Z]\. )?@?"
NAME = rf"{_BEFORE_NAME}{_PART}(?: (?:(?:van|de|von|da|al) )?(?={_CAPITAL}){_PART}){{0,2}}"
NAMES = rf"{NAME}(?:(?:, | and | & | ?[/+] ?){NAME}){{0,3}}"
_SEPARATOR = re.compile(r",? and |[,;] ?| & | ?[/+] ?")
_REMARK = re.compile(r"\([^)]{0,200}+\)|<[^>]{0,200}+>")
_TITLE = re.compile(r"^(?:dr|mrs?|ms|prof|cllr)\.? ")


class People:
    def __init__(self, names: Iterable[str] = ()) -> None:
        self._by_spelling: dict[str, str | None] = {}
        for name in names:
            self.add(name)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, self._by_spelling.values())))

    def add(self, name: str) -> None:
        """Know a person by full name, and by any first name, surname or initials that are theirs alone."""
        full = lowered(name)
        if self._by_spelling.get(full):
            return
        self._by_spelling[full] = name
        parts = _TITLE.sub("", full.partition("@")[0]).replace(".", " ").split()
        if len(parts) > 1:
            for short in {parts[0], parts[-1], "".join(part[0] for part in parts).upper()}:
                other = self._by_spelling.get(short, name)
                if other == name or not other or lowered(other) != short:
                    self._by_spelling[short] = name if other == name else None

    def add_list(self, text: str) -> None:
        for name in _SEPARATOR.split(_REMARK.sub("", text.rpartition(":")[2])):
            name = name.partition(" - ")[0].strip(" .@")
            if re.fullmatch(NAME, name) and not is_common(lowered(name)):
                self.add(name)

    def known(self, spelling: str) -> str | None:
        bare = spelling.lstrip("@")
        lower = _TITLE.sub("", lowered(bare))
        if bare.islower() and spelling == bare and is_common(lower):
            return None
        return (
            self._by_spelling.get(bare)
            or self._by_spelling.get(lowered(bare))
            or self._by_spelling.get(lower)
        )

    def named(self, spelling: str) -> str | None:
        """The person meant, even a stranger, if the words look like a name."""
        if known := self.known(spelling):
            return known
        if spelling.startswith("@"):
            return spelling[1:]
        words = lowered(spelling).split()
        if not words or not spelling[0].isupper():
            return None
        is_name = words[0].endswith(".") or words[0] in listed("words.teams") or not is_common(words[0])
        return spelling if is_name and words[-1] not in listed("words.function") else None

    def all_named(self, text: str) -> tuple[str, ...]:
        """Everyone in a list such as `Ada and @bo`; no one if any part is not a name."""
        parts = [part.strip() for part in _SEPARATOR.split(text)]
        found = [self.named(part) if re.fullmatch(NAME, part) else None for part in parts]
        return tuple(dict.fromkeys(filter(None, found))) if all(found) else ()


def is_assistant(speaker: str | None) -> bool:
    return speaker is not None and (
        speaker.lower() in listed("words.assistants") or speaker.endswith("[bot]")
    )
