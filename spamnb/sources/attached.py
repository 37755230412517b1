"""Mail that was reported by forwarding it as an attachment."""

import re
from collections.abc import Iterable, Iterator

from spamnb.labels import SPAM
from spamnb.message import limits, mime
from spamnb.message.canonical import Message
from spamnb.sources.items import Found, Item, Skipped

_MAY_ENCLOSE = re.compile(rb"(?i)message/(?:rfc822|global)|\.eml|multipart/digest")
_SAMPLED = 50


def enclosed(raw: bytes) -> list[bytes]:
    """Return the messages that are attached to this one. One that they enclose in turn stays inside them."""
    contents = (part.content(limits.MESSAGE_BYTES) for part in mime.attached_messages(Message(raw).root))
    return list(filter(bytes.strip, contents))


def unwrapped(found: Iterable[Found]) -> Iterator[Found]:
    """Yield the attached messages in place of each one that carries them, under its label."""
    for each in found:
        if isinstance(each, Skipped):
            yield each
        elif messages := enclosed(each.data):
            yield from (each._replace(source=f"{each.source}#{at}", data=raw) for at, raw in enumerate(messages, 1))
        else:
            yield Skipped(each.source, "has no message attached", is_error=False)


class ReportWatch:
    """Notices a folder of spam in which most messages are reports, by the first few of each."""

    def __init__(self) -> None:
        self._samples: dict[str, list[bool]] = {}

    def watch(self, found: Iterable[Found]) -> Iterator[Found]:
        for each in found:
            if isinstance(each, Item) and each.label == SPAM:
                sample = self._samples.setdefault(each.folder, [])
                if len(sample) < _SAMPLED:
                    sample.append(_is_report(each.data))
            yield each

    @property
    def folders(self) -> list[str]:
        return [folder for folder, sample in self._samples.items() if 2 * sum(sample) > len(sample)]


def _is_report(raw: bytes) -> bool:
    """A bounce encloses a message too, but nobody is reporting it."""
    if not _MAY_ENCLOSE.search(raw):
        return False
    root = Message(raw).root
    return root.media_type != "multipart/report" and any(mime.attached_messages(root))
