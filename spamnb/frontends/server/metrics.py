"""What the servers count, in memory that their supervisor shares, and those counts in Prometheus's text format."""

import mmap
import threading
import time
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import accumulate

_COUNTERS = {
    "verdicts": ("Messages classified.", "verdict", ("ham", "unsure", "spam")),
    "learned": ("Requests to learn that changed the store.", "what", ("ham", "spam", "forget", "sent")),
    "rejected": ("Messages refused.", "", ("",)),
    "errors": ("Requests that failed.", "", ("",)),
    "worker_restarts": ("Workers that died or overran.", "", ("",)),
}
_SERIES = [(name, label) for name, (_, _, labels) in _COUNTERS.items() for label in labels]
_BUCKET_SECONDS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)
_BUCKETS = len(_SERIES)
_SECONDS = _BUCKETS + len(_BUCKET_SECONDS) + 1
_RESPONSIVE_AT = _SECONDS + 1
_LATELY_SECONDS, _SUCCESSES_TO_RECOVER = 15 * 60, 3


class Lately:
    """How a server's latest messages have fared. Made before a fork, it is shared by all the workers."""

    def __init__(self) -> None:
        self._values = memoryview(mmap.mmap(-1, 16)).cast("d")  # successes since the latest failure, and its time

    def note(self, is_failure: bool) -> None:
        self._values[0] = 0.0 if is_failure else self._values[0] + 1
        if is_failure:
            self._values[1] = time.time()

    @property
    def is_failing(self) -> bool:
        return self._values[0] < _SUCCESSES_TO_RECOVER and time.time() - self._values[1] < _LATELY_SECONDS


class Metrics:
    """One process's counts. Made before a fork, it is seen on both sides."""

    def __init__(self, lately: Lately) -> None:
        self.lately = lately
        self._values = memoryview(mmap.mmap(-1, 8 * (_RESPONSIVE_AT + 1))).cast("d")
        self._lock = threading.Lock()
        self._started: dict[int, float] = {}
        self.beat()

    def count(self, name: str, label: str = "") -> None:
        """Add one to ``spamnb_NAME_total``."""
        with self._lock:
            self._values[_SERIES.index((name, label))] += 1

    @contextmanager
    def timing(self) -> Iterator[None]:
        """Time the work on one message."""
        with self._lock:
            self._started[threading.get_ident()] = started = time.monotonic()
        try:
            yield
        except Exception:
            self.lately.note(is_failure=True)
            raise
        finally:
            seconds = time.monotonic() - started
            with self._lock:
                del self._started[threading.get_ident()]
                self._values[_BUCKETS + bisect_left(_BUCKET_SECONDS, seconds)] += 1
                self._values[_SECONDS] += seconds

    @property
    def is_busy(self) -> bool:
        return bool(self._started)

    def beat(self) -> None:
        """Show that the process is alive, and how long its slowest message has taken."""
        with self._lock:
            self._values[_RESPONSIVE_AT] = min(self._started.values(), default=time.monotonic())

    @property
    def stalled_seconds(self) -> float:
        return time.monotonic() - self._values[_RESPONSIVE_AT]

    def absorb(self, other: "Metrics") -> None:
        """Take over the counts of a process that has ended."""
        for at in range(_RESPONSIVE_AT):
            self._values[at] += other._values[at]


def exposition(processes: Iterable[Metrics], gauges: Mapping[str, tuple[str, float]]) -> str:
    """Return the sums over these processes, and each gauge with its help. No text from mail is among them."""
    totals = list(map(sum, zip(*(each._values for each in processes), strict=True)))
    values, lines = iter(totals), []
    for short_name, (about, key, labels) in _COUNTERS.items():
        name = f"spamnb_{short_name}_total"
        lines += [f"# HELP {name} {about}", f"# TYPE {name} counter"]
        lines += [name + f'{{{key}="{label}"}}' * bool(key) + f" {next(values):.0f}" for label in labels]
    name, running = "spamnb_message_seconds", list(accumulate(totals[_BUCKETS:_SECONDS]))
    lines += [f"# HELP {name} Time to classify a message.", f"# TYPE {name} histogram"]
    lines += [f'{name}_bucket{{le="{le}"}} {n:.0f}' for le, n in zip((*_BUCKET_SECONDS, "+Inf"), running, strict=True)]
    lines += [f"{name}_sum {totals[_SECONDS]}", f"{name}_count {running[-1]:.0f}"]
    for name, (about, value) in gauges.items():
        lines += [f"# HELP {name} {about}", f"# TYPE {name} gauge", f"{name} {value}"]
    return "\n".join([*lines, ""])
