"""Which remarks answer another."""

from collections.abc import Iterator

from smf.domain.times import instant
from smf.extract.scene import Remark, Scene

_WINDOW = 5
_THREAD_WINDOW = 40
_STALE_SECONDS = 4 * 24 * 3600


def replies_to(scene: Scene, place: int) -> Iterator[Remark]:
    """The next things that other people say, in the same thread and before the matter goes cold."""
    asked = scene.remarks[place]
    if scene.material.deliberate or not asked.speaker:
        return
    later = scene.remarks[place + 1 : place + 1 + _THREAD_WINDOW]
    threads = {asked.passage.turn, asked.passage.thread} - {None}
    threaded = [remark for remark in later if remark.passage.thread in threads]
    loose = [
        remark for remark in later[:_WINDOW] if not remark.passage.thread or scene.material.subtype == "email"
    ]
    for remark in (threaded or loose)[:_WINDOW]:
        if (
            not threaded
            and asked.time
            and remark.time
            and instant(remark.time) - instant(asked.time) > _STALE_SECONDS
        ):
            return
        if remark.passage.section != asked.passage.section:
            return
        if (
            remark.speaker
            and remark.speaker != asked.speaker
            and remark.sentences
            and not remark.by_assistant
        ):
            yield remark
