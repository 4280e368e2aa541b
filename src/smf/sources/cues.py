"""Timed cues, as WebVTT, SubRip and the older transcripts of Teams write them."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from smf.domain.sections import markers_in
from smf.domain.sources import Turn
from smf.sources.meetings import OFFSET, join_runs, seconds_of
from smf.sources.speakers import could_be_name, looks_like_name, speakers_among

TIMING = re.compile(rf"^[ \t]*({OFFSET})[ \t]*--?>[ \t]*{OFFSET}", re.M)

_NOT_A_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")
_ID = re.compile(r"\d+|[\w-]{20,}(?:/\d+)?-\d+")
_VOICE = re.compile(r"<v(?:\.[^\s<>]+)?\s++([^<>]++)>")
_TAG = re.compile(r"</?(?:[cibuv]|font|ruby|rt|lang|br|span)(?:[\s./][^<>]*)?>|<[\d:.]+>|\{\\[^{}]*\}", re.I)
_LABEL = re.compile(
    r"(?:>>|-)?\s*+(?:([^:：\n]{1,80}?)\s?(?::\s+|：)|\(([^()\n]{1,80})\)\n|\[(Speaker[^\]\n]{1,9}|SPEAKER_\d+)\]:?\s)"
)
_NAMED_ID = re.compile(r'(\d+) "(.+)"(?: \(\d+\))?')
_CLAUSE = re.compile(r"[A-Z][a-z']*(?:\s[a-z']+){2,}")
_PART = re.compile(r"(.+/\d+)-\d+")


@dataclass
class _Cue:
    start: str
    id: str | None
    lines: list[str] = field(default_factory=list)


def read_cues(text: str, names_on_first_line: bool = False) -> Iterator[Turn]:
    cues = list(_cues(text))
    if above := markers_in(TIMING.split(text, 1)[0]):
        yield Turn(above)
    if "<c>" in text:
        _drop_rolled_over(cues)
    turns = [turn for cue in cues for turn in _voices(cue, names_on_first_line)]
    if not any(turn.speaker for turn in turns):
        turns = _labelled(list(_cut_at_labels(turns)))
    yield from join_runs(
        replace(turn, text=" ".join(turn.text.split()))
        for turn in _whole_utterances(turns)
        if turn.text.strip()
    )


def _cues(text: str) -> Iterator[_Cue]:
    """Go by the timing lines, since blank lines get lost or doubled when a file is copied about."""
    lines = [line.strip() for line in text.split("\n")]
    timings = [TIMING.match(line) for line in lines] + [None, None]
    spacing = 2 if not any(lines[1::2]) else 1
    cue, name, skipping = None, None, False
    for place in range(0, len(lines), spacing):
        line, after_blank = lines[place], place == 0 or not lines[place - spacing]
        if timing := timings[place]:
            if cue:
                yield cue
            cue, name, skipping = _Cue(timing[1], name), None, False
        elif not line:
            skipping = False
        elif skipping or (after_blank and _NOT_A_CUE.match(line)):
            skipping = True
            name = line if timings[place + spacing] and _ID.fullmatch(line) else name
            if cue and (markers := markers_in(line)):
                cue.lines.append(markers)
        elif timings[place + spacing] and (after_blank or _ID.fullmatch(line)) and not markers_in(line):
            name = line
        elif cue:
            cue.lines.append(line)
    if cue:
        yield cue


def _drop_rolled_over(cues: list[_Cue]) -> None:
    """Live captions show each line again above the next one."""
    shown = None
    for cue in cues:
        lines = [_TAG.sub("", line) for line in cue.lines]
        cue.lines = cue.lines[1:] if lines and lines[0] == shown else cue.lines
        shown = lines[-1] if lines else shown


def _voices(cue: _Cue, names_on_first_line: bool) -> Iterator[Turn]:
    if names_on_first_line and len(cue.lines) > 1:
        yield Turn("\n".join(cue.lines[1:]), cue.lines[0], offset=seconds_of(cue.start))
        return
    # Webex names the speaker in the cue's id.
    named = _NAMED_ID.fullmatch(cue.id or "")
    name, first_speaker = named.groups() if named else (cue.id, "")
    pieces = [first_speaker, *_VOICE.split("\n".join(cue.lines))]
    for speaker, words in zip(pieces[::2], pieces[1::2], strict=True):
        if text := html.unescape(_TAG.sub(lambda tag: " " * ("br" in tag[0][:3]), words)).strip():
            yield Turn(
                text, " ".join(html.unescape(speaker).split()) or None, id=name, offset=seconds_of(cue.start)
            )
            name = None


def _cut_at_labels(turns: list[Turn]) -> Iterator[Turn]:
    """Several people can speak within one cue; Meet puts a lone dash between them."""
    openers = {_label(_LABEL.match(turn.text)) for turn in turns}
    for turn in turns:
        start = 0
        for gap in re.finditer(r"(?:\n-)?\n", turn.text):
            match = _LABEL.match(turn.text, gap.end())
            name = _label(match)
            if match and looks_like_name(name) and (name in openers or name.isupper() or match[2]):
                yield replace(turn, text=turn.text[start : gap.start()], id=None if start else turn.id)
                start = gap.end()
        yield replace(turn, text=turn.text[start:], id=None) if start else turn


def _label(match: re.Match[str] | None) -> str:
    return match[match.lastindex or 0].strip() if match else ""


def _labelled(turns: list[Turn]) -> list[Turn]:
    """Zoom labels nearly every cue, with whatever people call themselves; subtitles label a few, if any."""
    matches = [_LABEL.match(turn.text) for turn in turns]
    labels = list(map(_label, matches))
    counts = Counter(labels)
    if sum(map(bool, labels)) > 0.6 * len(turns) and any(map(could_be_name, labels)):
        speakers = {
            name for name, count in counts.items() if name and (count > 1 or not _CLAUSE.fullmatch(name))
        }
    else:
        speakers = {name for name in speakers_among(labels) if looks_like_name(name)}
        if all(counts[name] == 1 for name in speakers) and len(speakers) * 2 < len(turns):
            speakers = {name for name in speakers if name.isupper()}
    named, carried = [], None
    for turn, match, label in zip(turns, matches, labels, strict=True):
        if match and label in speakers:
            named.append(replace(turn, speaker=label, text=turn.text[match.end() :]))
            # A name in brackets on its own line is shown only when the speaker changes.
            carried = label if match[2] else None
        else:
            named.append(replace(turn, speaker=carried))
    return named


def _whole_utterances(turns: list[Turn]) -> list[Turn]:
    """Teams numbers the parts of one utterance, and another speaker can fall between them."""
    whole: dict[object, list[Turn]] = {}
    for place, turn in enumerate(turns):
        part = _PART.fullmatch(turn.id or "")
        key = (part[1], turn.speaker) if part else place
        whole.setdefault(key, []).append(turn)
    return [replace(parts[0], text=" ".join(part.text for part in parts)) for parts in whole.values()]
