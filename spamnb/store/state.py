"""The few numbers that describe a whole store. They are kept as JSON in the settings table."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from spamnb.errors import StoreError
from spamnb.model.calibration import Calibration


class Totals(NamedTuple):
    ham: int = 0
    spam: int = 0
    ham_tokens: int = 0
    spam_tokens: int = 0
    vocabulary: int = 0

    @property
    def messages(self) -> int:
        return self.ham + self.spam

    @property
    def has_both_classes(self) -> bool:
        return self.ham > 0 and self.spam > 0

    def plus(self, is_spam: bool, messages: int, tokens: int) -> "Totals":
        if is_spam:
            return self._replace(spam=self.spam + messages, spam_tokens=self.spam_tokens + tokens)
        return self._replace(ham=self.ham + messages, ham_tokens=self.ham_tokens + tokens)


class State(NamedTuple):
    totals: Totals = Totals()
    calibration: Calibration = Calibration()
    changes_since_replay: int = 0
    changes_since_calibration: int = 0
    ham_cutoff: float | None = None
    """A probability that the user set, in place of the fitted one. Likewise ``spam_cutoff``."""
    spam_cutoff: float | None = None

    def to_settings(self) -> dict[str, Any]:
        return {**self._asdict(), "totals": self.totals._asdict(), "calibration": self.calibration._asdict()}

    @classmethod
    def from_settings(cls, rows: Iterable[tuple[str, str]]) -> "State":
        try:
            values = {name: json.loads(value) for name, value in rows if name in cls._fields}
            values["totals"] = Totals(**values.get("totals", {}))
            values["calibration"] = Calibration(**values.get("calibration", {}))
        except (ValueError, TypeError) as error:
            raise StoreError("the store's settings are damaged; run 'spamnb check --repair'") from error
        return cls(**values)
