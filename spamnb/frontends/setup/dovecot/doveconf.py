"""Dovecot's configuration, as ``doveconf`` prints it."""

import re
import subprocess
from collections.abc import Iterator
from itertools import count

from spamnb.errors import InputError

DELIVERY = ("lda", "lmtp")
PROTOCOLS = ("imap", *DELIVERY)


def output_of(*command: str) -> str:
    """Run one of Dovecot's programs. Raises InputError, with its own words, if it fails."""
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        raise InputError(done.stderr or f"{command[0]} failed")
    return done.stdout


class Configuration:
    """The settings at one moment. A method that takes a protocol looks inside its block, or else at the top level."""

    def __init__(self, config_dir: str) -> None:
        self.file = f"{config_dir}/dovecot.conf"
        self.version = output_of("dovecot", "--version")[:3]
        if self.version not in ("2.3", "2.4"):
            raise InputError(f"this script knows Dovecot 2.3 and 2.4, and not {self.version}")
        self.settings = {
            protocol: _parsed(output_of("doveconf", "-c", self.file, *options, "-a"))
            for protocol, options in {"": [], **{each: ["-f", f"protocol={each}"] for each in PROTOCOLS}}.items()
        }
        """By protocol, and then by path, such as ``service imap/vsz_limit``. 2.3's ``plugin/`` is left off."""

    def get(self, name: str, protocol: str = "") -> str:
        return self.settings[protocol].get(name, "")

    def listed(self, name: str, protocol: str = "") -> set[str]:
        """Return the plugins or the extensions that a setting turns on."""
        settings = self.settings[protocol]
        if name in settings:
            # A comma separates plugins, but not extensions.
            words = settings[name].replace(",", " " if name.endswith("plugins") else ",").split()
            return {word.removeprefix("+") for word in words}
        # In 2.4 a protocol's block adds to the top level's list, although doveconf shows that block alone.
        own = {key.partition("/")[2] for key, value in settings.items() if key.startswith(f"{name}/") and value != "no"}
        return own | self.listed(name) if protocol else own

    def numbered(self, name: str, protocol: str = "") -> list[str]:
        """2.3 reads NAME, NAME2, NAME3 and so on, up to the first that is not set. Return those, and that one."""
        names = [name]
        while self.get(names[-1], protocol):
            names.append(f"{name}{len(names) + 1}")
        return names

    def sites_scripts(self) -> set[tuple[str, str]]:
        """Return the settings of the site's own scripts that 2.3 runs at delivery, each with its protocol."""
        return {
            (name, protocol)
            for protocol in DELIVERY
            for start in ("sieve_before", "sieve_after")
            for name in self.numbered(start, protocol)[:-1]
            if not self.get(name, protocol).endswith(("/spamnb/classify.sieve", "/spamnb/file.sieve"))
        }

    def has_rule(self, number: int) -> bool:
        """Return whether 2.3 has an imapsieve rule of this number."""
        return bool(self.get(f"imapsieve_mailbox{number}_name", "imap"))

    def first_free_rule(self) -> int:
        return next(number for number in count(1) if not self.has_rule(number))

    def rule_numbers(self) -> Iterator[int]:
        """Yield the number in each setting of an imapsieve rule."""
        for name, value in self.settings["imap"].items():
            if value and (rule := re.match(r"imapsieve_mailbox(\d+)_", name)):
                yield int(rule[1])

    def of_inbox_namespace(self) -> dict[str, str]:
        settings = self.settings[""]
        spaces = (key.removesuffix("inbox") for key in settings if key.endswith("/inbox") and settings[key] == "yes")
        space = next(spaces, "none/")
        return {key.removeprefix(space): value for key, value in settings.items() if key.startswith(space)}

    def imap_memory(self) -> float:
        """Return the limit on an IMAP process's memory, in bytes, or 0 if the site has set none."""
        changed = _parsed(
            output_of("doveconf", "-c", self.file, "-n")
        )  # among all settings, one that is unset shows as 0
        limits = filter(None, map(changed.get, ("service imap/vsz_limit", "service_vsz_limit", "default_vsz_limit")))
        if not (size := re.fullmatch(r"(\d+) ?([kMGT]?)B?|unlimited", next(limits, ""))):
            return 0
        return int(size[1] or 0) * 1024 ** " kMGT".index(size[2] or " ") or float("inf")


def _parsed(text: str) -> dict[str, str]:
    """
    >>> _parsed('plugin {\\n  a = " b"\\n}\\nmailbox "A B" {\\n  auto = no\\n}')
    {'a': ' b', 'mailbox A B/auto': 'no'}
    """
    settings, blocks = {}, list[str]()
    for line in map(str.strip, text.splitlines()):
        if setting := re.fullmatch(r"([\w./-]+) =\s?(.*)", line):
            settings["/".join([*blocks, setting[1]]).removeprefix("plugin/")] = _unquoted(setting[2])
        elif line.endswith(" {"):
            blocks.append(_unquoted(line[:-2]))
        elif line == "}":
            blocks.pop()
    return settings


def _unquoted(text: str) -> str:
    return re.sub(r'\\(.)|"', r"\1", text) if text.endswith('"') else text
