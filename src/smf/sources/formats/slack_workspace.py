"""What the lists at the top of a Slack export say about its people and channels."""

import os
import re
from typing import NamedTuple

from smf.domain.errors import BadInput
from smf.domain.names import name_key
from smf.sources.disk import neighbour
from smf.sources.entry import Entry
from smf.sources.fields import Object, label, mapping
from smf.sources.records import read_records

_PRIVATE = "confidential"
_PUBLIC_LIST, _PRIVATE_LISTS = "channels.json", ("groups.json", "mpims.json", "dms.json")
_DIRECT_FOLDER = re.compile(r"[DG][A-Z0-9]{8,}|mpdm-.*")
_DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d")
_MARKUP = re.compile(r"<((?:[@#]|!(?=\w)|[a-zA-Z][\w+.-]{0,20}:)[^<>|]+)(?:\|([^<>]*))?>")
_FILE_TOKEN = re.compile(r"[?&](?:amp;)?t=xox[a-z]-[\w-]+")


class Channel(NamedTuple):
    id: str
    title: str
    level: str | None


class Workspace:
    def __init__(self, day: Entry) -> None:
        self._names = {
            user: name
            for listed in (*_listed(day, "org_users.json"), *_listed(day, "users.json"))
            if (user := label(listed.get("id"))) and (name := _name(listed))
        }
        self._channels: dict[str, Channel] = {}
        self._is_export = False
        for source in (_PUBLIC_LIST, *_PRIVATE_LISTS):
            self._is_export |= neighbour(day, 2, source) is not None
            for listed in _listed(day, source):
                self._add_channel(listed, source != _PUBLIC_LIST)

    def channel_of(self, day: Entry) -> Channel:
        folder = day.parent.basename if day.parent else os.path.basename(os.path.dirname(day.place))
        if known := self._channels.get(name_key(folder)):
            return known
        name = folder if self._is_export or _DAY_FILE.fullmatch(day.stem) else day.stem
        # A folder that the export does not list as public is not assumed to be.
        private = self._is_export or _DIRECT_FOLDER.fullmatch(name)
        return Channel(name, f"#{name}", _PRIVATE if private else None)

    def speaker(self, message: Object) -> str | None:
        user = label(message.get("user"), mapping(message.get("comment")).get("user"))
        if user and user not in self._names and (name := _name(mapping(message.get("user_profile")))):
            self._names[user] = name
        bot = mapping(message.get("bot_profile")).get("name")
        return label(self._names.get(user or ""), message.get("username"), bot, user, message.get("bot_id"))

    def plain(self, text: str) -> str:
        text = _MARKUP.sub(self._spell_out, _FILE_TOKEN.sub("", text))
        return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")

    def _spell_out(self, markup: re.Match[str]) -> str:
        target, shown = markup[1], markup[2]
        sign, name = target[0], target[1:]
        if sign == "@":
            return f"@{self._names.get(name) or shown or name}"
        if sign == "#":
            known = self._channels.get(name_key(name))
            return f"#{shown}" if shown else known.title if known and not known.level else target
        if sign == "!":
            return shown or f"@{name}"
        if not shown or target.endswith(shown):
            return shown if shown and not target.startswith("http") else target
        return f"{shown} ({target})"

    def _add_channel(self, listed: Object, private: bool) -> None:
        identifier, name, members = label(listed.get("id")), label(listed.get("name")), listed.get("members")
        people = (
            [self._names.get(str(user), str(user)) for user in members] if isinstance(members, list) else []
        )
        title = (
            f"#{name}" if name and not name.startswith("mpdm-") else f"Messages between {', '.join(people)}"
        )
        private = private or any(map(listed.get, ("is_private", "is_im", "is_mpim")))
        for folder in filter(None, (identifier, name)):
            self._channels[name_key(folder)] = Channel(
                identifier or folder, title, _PRIVATE if private else None
            )


class Workspaces:
    """Reads each export's lists once."""

    def __init__(self) -> None:
        self._by_folder: dict[str, Workspace] = {}

    def around(self, day: Entry) -> Workspace:
        folder = os.path.dirname(os.path.dirname(day.place or day.name))
        if folder not in self._by_folder:
            self._by_folder[folder] = Workspace(day)
        return self._by_folder[folder]


def _name(user: Object) -> str | None:
    profile = mapping(user.get("profile"))
    return label(
        user.get("real_name"),
        profile.get("real_name"),
        profile.get("display_name"),
        user.get("display_name"),
        user.get("name"),
    )


def _listed(day: Entry, name: str) -> list[Object]:
    file = neighbour(day, 2, name)
    try:
        records = list(read_records(file)) if file else []
        problem = next((record.problem for record in records if record.problem), None)
    except (BadInput, OSError) as error:
        records, problem = [], str(error)
    if problem:
        day.note(f"The export's {name} is damaged, so names may be missing: {problem}")
    return [mapping(record.value) for record in records]
