"""What an administrator has asked for, and where it goes in Dovecot's folder."""

from pathlib import Path
from typing import NamedTuple


class Plan(NamedTuple):
    """The script holds this as JSON."""

    config_dir: str
    user: str | None
    """The Unix account that handles mail, if not the one that Dovecot names."""
    spamnb: list[str]
    hook: list[str]
    queue: str
    junk: str
    trash: list[str]
    per_user: bool
    log: bool

    @property
    def settings_file(self) -> Path:
        return Path(self.config_dir, "conf.d", "95-spamnb.conf")

    @property
    def folder(self) -> Path:
        return Path(self.config_dir, "spamnb")
