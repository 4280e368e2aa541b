"""A source as remarks and sentences, with who speaks and in what register."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from smf.domain.findings import Material
from smf.domain.passages import Passage
from smf.extract.cues import cue, letter_runs, shape, triggers
from smf.extract.lines import Line, read_lines
from smf.extract.people import NAME, People, is_assistant
from smf.extract.words import lowered

LONGEST_SENTENCE = 600
_BOUNDARY = re.compile(r"(?<=[.!?…])[\"”')]* +|(?<=[。！？])")
_QUOTED = re.compile(r"""["][^"]*["]|`[^`]*`|(?<!\w)'\w(?:[^']|'\w){1,300}'(?!\w)""")
_QUOTED_NAME_WORDS = 3
_SPEAKER = re.compile(rf"({NAME}): +")
_NEARBY = 3
_SAMPLE = 100
_CASUAL_SHARE = 0.4
_SPOKEN_SHARE = 0.12
_SHORT_CHAT = 30
_LONG_MEETING = 50


@dataclass(slots=True)
class Sentence:
    text: str
    """Without the words that only open it."""
    lower: str
    """The same in lower case and at the same offsets, with quotations blanked."""
    opening: str
    line: Line
    is_question: bool
    first: bool
    """True for the sentence that opens its line."""
    runs: frozenset[str]
    number: int = 0
    """Its place in its remark."""

    @property
    def whole(self) -> str:
        return self.opening + self.lower

    def may_be(self, name: str) -> bool:
        return triggers(name, self.runs)


@dataclass(slots=True)
class Remark:
    """A turn of a conversation, or a line of a document."""

    passage: Passage
    speaker: str | None
    time: str | None
    sentences: list[Sentence]
    by_assistant: bool = False
    lower: str = ""

    def __post_init__(self) -> None:
        self.keep(self.sentences)

    def keep(self, sentences: list[Sentence]) -> None:
        self.sentences = sentences
        self.lower = " ".join(sentence.whole for sentence in sentences)
        for number, sentence in enumerate(sentences):
            sentence.number = number

    def before(self, sentence: Sentence) -> list[Sentence]:
        """The few sentences ahead of one, the nearest first."""
        return self.sentences[max(0, sentence.number - _NEARBY) : sentence.number][::-1]

    def after(self, sentence: Sentence) -> list[Sentence]:
        return self.sentences[sentence.number + 1 : sentence.number + 1 + _NEARBY]


@dataclass(slots=True)
class Scene:
    material: Material
    remarks: list[Remark]
    people: People
    speakers: tuple[str, ...]
    with_assistant: bool
    casual: bool
    """Friends catching up, whose "let's" and "I'll" are mostly good wishes."""
    spoken: bool
    rambling: bool
    """A long stretch of unscripted speech."""
    minutes: bool

    @property
    def is_ours(self) -> bool:
        """Outside minutes and messages, "X chose Y" is usually a story about strangers."""
        return self.minutes or self.material.is_transcript


def read_scene(material: Material) -> Scene:
    passages = [passage for passage in material.passages if not passage.superseded]
    speakers = tuple(dict.fromkeys(passage.speaker for passage in passages if passage.speaker))
    people = People(speakers)
    remarks = [remark for passage in passages for remark in _remarks(passage, material, people)]
    sample = [remark.lower for remark in remarks[:: max(1, len(remarks) // _SAMPLE)]]
    talk = material.is_transcript and not material.deliberate and len(sample) >= 4
    recorded = material.subtype == "meeting" or any(passage.offset is not None for passage in passages[:3])
    unscripted = (
        talk and (recorded or len(remarks) >= _SHORT_CHAT) and _share("voice.filler", sample) >= _SPOKEN_SHARE
    )
    return Scene(
        material,
        remarks,
        people,
        speakers,
        with_assistant=any(map(is_assistant, speakers)),
        casual=talk and material.subtype != "email" and _share("voice.social", sample) >= _CASUAL_SHARE,
        spoken=talk and (recorded or unscripted),
        rambling=unscripted and len(remarks) >= _LONG_MEETING and not any(map(is_assistant, speakers)),
        minutes=not material.is_transcript and _looks_like_minutes(material, remarks),
    )


def split_sentences(line: Line) -> Iterator[Sentence]:
    lower = lowered(line.text)
    if '"' in lower or "`" in lower or " '" in lower:
        lower = _QUOTED.sub(_blanked, lower)
    start = 0
    for boundary in _BOUNDARY.finditer(lower):
        if not shape("layout.abbreviation").search(lower, max(start, boundary.start() - 8), boundary.start()):
            yield _sentence(line, lower, start, boundary.start())
            start = boundary.end()
    if start < len(lower):
        yield _sentence(line, lower, start, len(lower))


def _blanked(quoted: re.Match[str]) -> str:
    """A few words in quotes are a name. More are somebody else's speech, or code."""
    return quoted[0] if quoted[0].count(" ") < _QUOTED_NAME_WORDS else "_" * len(quoted[0])


def _sentence(line: Line, lower: str, start: int, end: int) -> Sentence:
    end = min(end, start + LONGEST_SENTENCE)
    core = start
    while opener := shape("layout.opener").match(lower, core, end):
        if opener.end() < end and lower[opener.end()] != " ":
            break
        core = min(end, opener.end() + 1)
    rest = lower[core:end]
    asks = "?" in lower[max(start, end - 4) : end] or bool(cue("voice.question").match(rest))
    return Sentence(line.text[core:end], rest, lower[start:core], line, asks, start == 0, letter_runs(rest))


def _remarks(passage: Passage, material: Material, people: People) -> Iterator[Remark]:
    time = passage.time or material.time
    spoken: list[Sentence] = []
    if shape("layout.notice").match(passage.text[:200].lower()):
        return
    for line in read_lines(passage.text, passage.section, material.is_transcript):
        if line.role == "attendance":
            people.add_list(line.text)
        elif material.is_transcript:
            if len(line.text) > 40 or not shape("layout.greeting").match(lowered(line.text)):
                spoken += split_sentences(line)
        else:
            yield Remark(passage, _take_speaker(line, people), time, list(split_sentences(line)))
    if spoken:
        yield Remark(passage, passage.speaker, time, spoken, is_assistant(passage.speaker))


def _take_speaker(line: Line, people: People) -> str | None:
    """Minutes report speech as `name: remark`."""
    match = None if line.role or line.box else _SPEAKER.match(line.text)
    if not match or shape("layout.neutral").fullmatch(lowered(match[1])):
        return None
    speaks = cue("voice.first_person").search(lowered(line.text))
    speaker = people.known(match[1]) or (people.named(match[1].title()) and match[1] if speaks else None)
    if speaker:
        people.add(speaker)
        line.text = line.text[match.end() :]
    return speaker


def _share(name: str, sample: list[str]) -> float:
    return sum(bool(cue(name).search(lower)) for lower in sample) / len(sample)


def _looks_like_minutes(material: Material, remarks: list[Remark]) -> bool:
    opening = material.passages[0].text[:600] if material.passages else ""
    return (
        material.subtype == "meeting"
        or bool(
            cue("layout.minutes").search(lowered(f"{material.title} {material.file_name}").replace("_", " "))
        )
        or bool(material.time and cue("layout.dated_minutes").search(lowered(material.title)))
        or bool(shape("layout.roll_call").search(lowered(opening)))
        or any(remark.sentences[0].line.role in ("action", "decision") for remark in remarks)
    )
