"""The few numbers that describe a whole store. They are kept as JSON in the settings table."""

import json
import math
from collections.abc import Iterable
from enum import IntEnum
from typing import Any, NamedTuple

from spamnb.errors import StoreError
from spamnb.model.calibration import Calibration
from spamnb.model.counts import Totals
from spamnb.store import formats


class DamagedSettingsError(StoreError):
    """A setting cannot be read, or holds what no store could."""

    def __init__(self, name: str) -> None:
        super().__init__(f"the store's setting {name!r} is damaged; run 'spamnb check --repair'")
        self.name = name


class Legacy(IntEnum):
    """How far a store's scoring has to allow for mail that the first release read."""

    NONE = 0
    FIRST_RELEASE = 1
    """It is most of a class."""
    UNEVEN = 2
    """It is most of one class, and clearly less of the other."""


class State(NamedTuple):
    totals: Totals = Totals()
    calibration: Calibration = Calibration()
    changes_since_replay: int = 0
    changes_since_calibration: int = 0
    ham_cutoff: float | None = None
    """A probability that the user set, in place of the fitted one. Likewise ``spam_cutoff``."""
    spam_cutoff: float | None = None
    doubted_ham: int = 0
    doubted_spam: int = 0
    """Learned messages that ``totals`` leaves out."""
    legacy: Legacy = Legacy.FIRST_RELEASE
    """Its stores lack this setting. A replay clears it once that is safe."""
    stamps: tuple[str, ...] = ()
    """The header fields that hold another filter's verdict. Their tokens are counted, but not scored."""
    knows_spelling: bool = False
    """Whether both classes have their share of the tokens for a text's spelling, which no release made."""
    is_calibrated: bool = False
    calibrated_imbalance: float = 0.0
    """In a user's layer: whether ``calibration`` is their own, and the log of spam over ham when it was fitted."""

    @property
    def learned(self) -> tuple[int, int]:
        """The numbers of ham and of spam, doubted or not."""
        return self.totals.ham + self.doubted_ham, self.totals.spam + self.doubted_spam

    @property
    def doubted(self) -> int:
        return self.doubted_ham + self.doubted_spam

    def plus_doubted(self, is_spam: bool, count: int) -> "State":
        if is_spam:
            return self._replace(doubted_spam=self.doubted_spam + count)
        return self._replace(doubted_ham=self.doubted_ham + count)

    def to_settings(self) -> dict[str, Any]:
        return {**self._asdict(), "totals": self.totals._asdict(), "calibration": self.calibration._asdict()}

    @classmethod
    def from_settings(cls, rows: Iterable[tuple[str, str]], salvage: bool = False) -> "State":
        """Read names and their JSON. A bad value raises DamagedSettingsError, or with ``salvage`` is left out."""
        state = cls()
        for name, text in formats.current_settings(dict(rows)).items():
            try:
                if name in cls._fields:
                    state = _checked(state._replace(**{name: _parsed(name, text)}))
            except (ValueError, TypeError, OverflowError, RecursionError) as error:
                if not salvage:
                    raise DamagedSettingsError(name) from error
        return state


def _parsed(name: str, text: str) -> Any:
    value, default = json.loads(text), State._field_defaults[name]
    if isinstance(default, Legacy):
        return Legacy(value)
    if name == "stamps":
        return tuple(map(str, value))
    return type(default)(**value) if isinstance(default, tuple) else value


def _checked(state: State) -> State:
    totals, own = state.totals, [cutoff for cutoff in (state.ham_cutoff, state.spam_cutoff) if cutoff is not None]
    counts = (
        *totals,
        state.changes_since_replay,
        state.changes_since_calibration,
        state.doubted_ham,
        state.doubted_spam,
    )
    is_sound = (
        all(type(count) is int and 0 <= count < 1 << 63 for count in counts)
        and totals.ham <= totals.ham_tokens
        and totals.spam <= totals.spam_tokens
        and all(map(math.isfinite, (*state.calibration, state.calibrated_imbalance)))
        and state.calibration.slope > 0
        and all(0 < cutoff < 1 for cutoff in own)
        and own == sorted(own)
    )
    if not is_sound:
        raise ValueError
    return state
