"""What bogofilter's flags do, with its output and exit statuses."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from typing import IO, cast

from spamnb import __version__, filtering
from spamnb.errors import InputError, SpamnbError, describe, printable
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.scoring import Classification
from spamnb.frontends.bogofilter.flags import Flags
from spamnb.frontends.tagging import complain
from spamnb.labels import HAM, SPAM, UNSURE
from spamnb.message import splice
from spamnb.sources import mbox, reading, streams, trees
from spamnb.sources.items import Item

_STATUS = {SPAM: 0, HAM: 1, UNSURE: 2}
_ERROR = 3
_HEADER = "X-Bogosity"
_PATIENCE_SECONDS = 2  # of -u for another writer, since a delivery is waiting
Pieces = list[bytes | memoryview]


def run(flags: Flags, message: bytes | None) -> tuple[Pieces, int]:
    """``message`` is the input of -p. Returns what replaces it, and the exit status."""
    mail = _Mail(flags, message)
    if flags.any("snSN"):
        _register(flags, mail)
        output: Pieces = [message or b""]
        status = 0
    else:
        output, status = _classify(flags, mail)
    return output, _ERROR if mail.has_failed else status


def _label_of(flags: Flags) -> str | None:
    """The label that is learned, or else the one that is forgotten. None when mail is only classified."""
    return next((label for letter, label in zip("snSN", (SPAM, HAM) * 2, strict=True) if flags.any(letter)), None)


class _Mail:
    """The messages that the flags name. One that cannot be read comes with no data."""

    def __init__(self, flags: Flags, message: bytes | None) -> None:
        self._flags, self._message = flags, message
        self._splits = flags.any("MsnSN")  # 'bogofilter -s < spam.mbox' needs no -M
        self._label = _label_of(flags)
        self.has_failed = False

    def __iter__(self) -> Iterator[Item]:
        if self._message is not None:
            pieces = list(mbox.split(io.BytesIO(self._message))) if self._splits else []
            is_whole = mbox.is_mbox(self._message) and sum(map(len, pieces)) == len(self._message)
            yield from (Item("-", piece) for piece in (pieces if is_whole else [self._message]))
        elif self._flags.any("bB"):
            lines = (os.fsdecode(line.rstrip(b"\r\n")) for line in sys.stdin.buffer)
            for path in self._flags.paths or filter(None, lines):
                yield from self._folder(path) if os.path.isdir(path) else self._file(path)
        else:
            yield from self._file(self._flags.input_file)

    def _file(self, path: str | None) -> Iterator[Item]:
        try:
            with open(path, "rb") if path else nullcontext(sys.stdin.buffer) as file:
                stream = streams.Peeked(file)
                if not stream.start and self._label:  # as when a nightly job finds nothing in Junk
                    return
                if not stream.start.strip():
                    raise InputError(f"{path or 'standard input'} is empty")
                is_mailbox = self._splits and mbox.is_mbox(stream.start)
                for data in mbox.split(cast(IO[bytes], stream)) if is_mailbox else [stream.read()]:
                    yield Item(path or "-", data)
        except (OSError, ValueError) as error:
            if not self._flags.any("bB"):
                raise
            yield self._failure(path or "-", describe(error))

    def _folder(self, path: str) -> Iterator[Item]:
        """A Maildir gives only its own mail, as in bogofilter.

        In any other folder, a subfolder that is named for the other label is not learned.
        """
        own, left_out = trees.maildir_folders(path), set()
        is_guarded = self._flags.any("sn") and not own
        for found in reading.read_labelled([(path, self._label)]) if is_guarded else reading.read(own or [path]):
            if isinstance(found, Item):
                yield found
            elif found.is_error:
                yield self._failure(found.source, printable(f"{found.source}: {found.reason}"))
            elif found.outcome and found not in left_out:
                left_out.add(found)
                complain(printable(f"left out mail in {found.source}: {found.reason}"))

    def _failure(self, source: str, reason: str) -> Item:
        complain(reason)
        self.has_failed = True
        return Item(source, b"")


def _register(flags: Flags, mail: _Mail) -> None:
    items, label = (item for item in mail if item.data), _label_of(flags)
    with StoreHandle(flags.db) as handle:
        if flags.any("sn"):
            report = filtering.learning.train(
                handle,
                (item._replace(label=label) for item in items),
                f"{label} from spamnb-bogofilter",
                corrects=flags.any("SNb"),  # -b is how a mail client names the messages that its user has just marked
                corrects_if_alone=True,
            )
            for source in map(printable, report.conflicts):
                complain(f"{source}: you corrected it to the other label, which stands; -Sn or -Ns reverses that")
            count = report.given
        else:
            count = filtering.learning.forget(handle, items, label)
    if flags.any("v"):
        print(f"# {count} message{'s' * (count != 1)}", file=sys.stderr)


def _classify(flags: Flags, mail: _Mail) -> tuple[Pieces, int]:
    output: Pieces = []
    status, reasons = _STATUS[UNSURE], set()
    if flags.any("u"):  # bogofilter starts a store when it is asked to learn
        with StoreHandle(flags.db, patience=_PATIENCE_SECONDS) as starter:
            if starter.location.is_absent:
                starter.migrate()
    with StoreHandle(flags.db, read_only=True) as handle:
        for item in mail:
            # A client waits for the answer to each path, even one that could not be read.
            result = handle.judge(item.data).result if item.data else Classification(UNSURE, 0.5, 0.0)
            mail.has_failed |= result.is_error
            if result.reason and result.reason not in reasons:
                reasons.add(result.reason)
                complain(result.reason)
            if flags.any("p"):
                output += splice.with_fields(item.data, {_HEADER: _bogosity(result)}) if item.data else []
            elif flags.any("Ttv"):
                _print(f"{item.source} " * flags.any("bB") + _answer(flags, result))
            if flags.any("u") and result.verdict != UNSURE and not result.rule:
                _learn_verdict(flags.db, item._replace(label=result.verdict))
            status = _STATUS[result.verdict]
    return output, 0 if flags.any("e") else status


def _learn_verdict(db: str | None, item: Item) -> None:
    try:
        with StoreHandle(db, patience=_PATIENCE_SECONDS) as handle:
            filtering.learning.learn_own_verdict(handle, item, "its own verdict, by spamnb-bogofilter -u")
    except SpamnbError as error:  # the verdict stands all the same
        complain(f"-u learned nothing: {describe(error)}")


def _bogosity(result: Classification) -> str:
    return f"{result.verdict.title()}, tests=bogofilter, spamicity={result.probability:.6f}, version={__version__}"


def _answer(flags: Flags, result: Classification) -> str:
    if flags.given["T"] > 1:
        return f"{result.probability:.16f}"
    if flags.any("Tt"):
        return f"{result.verdict[0].upper()} {result.probability:{'.6g' if flags.any('T') else '.6f'}}"
    return f"{_HEADER}: {_bogosity(result)}"


def _print(line: str) -> None:
    """A client must get its path back byte for byte."""
    sys.stdout.buffer.write(os.fsencode(printable(line) if sys.stdout.isatty() else line) + b"\n")
    sys.stdout.flush()
