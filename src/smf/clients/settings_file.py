"""One settings file of a client: read as it was saved, changed in memory, and written whole."""

import codecs
import json
import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from smf.clients.json_text import JsonText, Keys
from smf.domain.errors import BadInput, StorageError
from smf.domain.passages import digest
from smf.store import files

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_UNTOUCHED = "Correct it and run this again; nothing was changed."


class SettingsFile:
    """A JSON or TOML file, in which removing an entry undoes adding it.

    A table or file that a removal leaves empty is removed too, unless it was empty when smf first added to
    it. Which were is noted in the user's state folder.
    """

    def __init__(self, path: Path, *, relaxed: bool = False) -> None:
        self.path = path
        # Settings are often links into a repository of dotfiles, and must stay links.
        self._target = os.path.realpath(path)
        with files.storage_errors(f"read {path}"):
            self._held = files.read_bytes(self._target)
            noted = files.read_bytes(self._note) or b""
        self._found_empty = set(noted.decode(errors="replace").splitlines())
        self._mark = next((mark for mark in _MARKS if (self._held or b"").startswith(mark)), b"")
        self._encoding = _MARKS.get(self._mark, "utf-8")
        try:
            text = (self._held or b"")[len(self._mark) :].decode(self._encoding)
            self._document = _TomlText(text) if path.suffix == ".toml" else JsonText(text, relaxed=relaxed)
        except ValueError as error:
            raise BadInput(f"{path} is not valid {path.suffix[1:].upper()}: {error}.", _UNTOUCHED) from None
        self._original = self._document.text
        self._value = self._document.value
        self.get([], dict)

    @property
    def changed(self) -> bool:
        return self._document.text != self._original

    def get(self, keys: Keys, kind: type) -> Any:
        """The value at these keys, or None. Raises `BadInput` if it is not of this kind."""
        value = self._value
        for depth, key in enumerate(keys):
            self._expect(value, keys[:depth], dict if isinstance(key, str) else list)
            try:
                value = value[key]
            except LookupError:
                return None
        self._expect(value, keys, kind)
        return value

    def put(self, keys: Keys, value: Any) -> None:
        if self.get(keys, object) == value:
            return
        while (parent := self.get(keys[:-1], object)) is None:
            keys, value = keys[:-1], {keys[-1]: value} if isinstance(keys[-1], str) else [value]
        if not parent and (keys[:-1] or self._held is not None):
            self._found_empty.add(json.dumps(keys[:-1]))
        self._document.put(keys, value)
        self._value = self._document.value

    def remove(self, keys: Keys) -> None:
        while keys[1:] and len(self.get(keys[:-1], object)) == 1 and not self._was_empty(keys[:-1]):
            keys = keys[:-1]
        self._document.remove(keys)
        self._value = self._document.value

    def save(self) -> None:
        with files.storage_errors(f"write {self.path}"):
            if files.read_bytes(self._target) != self._held:
                raise StorageError(f"{self.path} was changed meanwhile.", "Run this again.")
            if self._document.text.strip() in ("", "{}") and not self._was_empty([]):
                os.unlink(self._target)
            else:
                os.makedirs(os.path.dirname(self._target), exist_ok=True)
                files.replace_file(self._target, self._mark + self._document.text.encode(self._encoding))
        # Without the note, a later removal only tidies a little more than it should.
        with suppress(OSError):
            self._save_note("".join(self._still_filled()))

    def _was_empty(self, keys: Keys) -> bool:
        return json.dumps(keys) in self._found_empty

    def _still_filled(self) -> Iterator[str]:
        for line in sorted(self._found_empty):
            with suppress(BadInput, ValueError):
                if self.get(json.loads(line), object):
                    yield line + "\n"

    @property
    def _note(self) -> str:
        state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
        return f"{state}/smf/found-empty-{digest(self._target)}"

    def _save_note(self, text: str) -> None:
        if text:
            os.makedirs(os.path.dirname(self._note), exist_ok=True)
            files.replace_file(self._note, text.encode())
        else:
            os.unlink(self._note)

    def _expect(self, value: Any, keys: Keys, kind: type) -> None:
        if value is None or not isinstance(value, kind):
            where = ".".join(map(str, keys)) or "the top level"
            raise BadInput(
                f"In {self.path}, {where} should be {'a list' if kind is list else 'an object'}.", _UNTOUCHED
            )


class _TomlText:
    """Edits TOML in place, with the methods of `JsonText`. Raises ValueError for text that is not TOML.

    To tomlkit, the comments after a table are part of it, though they are usually about the next one. So a
    table is appended or cut as lines of text where that gives the right value.
    """

    def __init__(self, text: str) -> None:
        tomllib.loads(text)
        self.text = text

    @property
    def value(self) -> Any:
        return tomllib.loads(self.text)

    def put(self, keys: Keys, value: Any) -> None:
        document, nested = tomlkit.parse(self.text), value
        for key in reversed(keys):
            nested = {key: nested}
        parent = _table(document, keys[:-1])
        if isinstance(parent, InlineTable) and isinstance(value, dict):
            value = tomlkit.inline_table()
            value.update(_table(nested, keys))
        parent[keys[-1]] = value
        gap = "\n" if self.text else ""
        self._take(self.text + gap + tomlkit.dumps(nested), tomlkit.dumps(document))

    def remove(self, keys: Keys) -> None:
        document = tomlkit.parse(self.text)
        del _table(document, keys[:-1])[keys[-1]]
        header = r"\.".join(re.escape(str(key)) for key in keys)
        through_last_value = r"(?:(?:[ \t]*(?:#.*)?\r?\n)*[ \t]*[^\s#\[].*\n?)*"
        lines = rf"(?:\r?\n|\A)\[{header}(?:\.[\w.-]+)?\].*\n?{through_last_value}"
        self._take(re.sub(lines, "", self.text), tomlkit.dumps(document))

    def _take(self, tidy: str, certain: str) -> None:
        """Keep `tidy`, the text edited by lines, if it means the same as tomlkit's `certain`."""
        try:
            text = tidy if tomllib.loads(tidy) == tomllib.loads(certain) else certain
        except ValueError:
            text = certain
        if "\r\n" in self.text:
            text = text.replace("\r\n", "\n").replace("\n", "\r\n")
        tomllib.loads(text)
        self.text = text


def _table(document: Any, keys: Keys) -> Any:
    for key in keys:
        document = document[key]
    return document
