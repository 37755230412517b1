"""The part of bogofilter's command line that mail clients use."""

import getopt
import os
from collections import Counter
from typing import NamedTuple

from spamnb.errors import InputError

USAGE = """\
usage: spamnb-bogofilter [flags] < message

  -s, -n    learn as spam, as ham       -T, -TT, -t  print the verdict tersely
  -S, -N    forget spam, ham            -v           print the X-Bogosity line, or what was learned
  -u        learn the verdict           -p           copy the message, adding X-Bogosity
  -I FILE   read FILE                   -e           exit 0 for any verdict
  -M        read an mbox                -d DIR       use DIR/spamnb.db, in place of SPAMNB_DB
  -b        read paths, one to a line   -V, -h       print the version, this help
  -B PATH...  read these paths

Exits 0 for spam, 1 for ham, 2 for unsure and 3 for an error.

Example:
  spamnb-bogofilter -p -e < message.eml
"""
_LONG = {
    "register-spam": "s",
    "register-ham": "n",
    "unregister-spam": "S",
    "unregister-nonspam": "N",
    "update-as-scored": "u",
    "passthrough": "p",
    "ham-true": "e",
    "classify-mbox": "M",
    "classify-stdin": "b",
    "classify-files": "B",
    "terse": "t",
    "fixed-terse-format": "T",
    "verbosity": "v",
    "no-config-file": "C",  # we read none
    "version": "V",
    "help": "h",
    "input-file=": "I:",
    "bogofilter-dir=": "d:",
}
_LETTERS = {f"--{name.rstrip('=')}": letter[0] for name, letter in _LONG.items()}
_CLASHES = ("sn", "SN", "sS", "nN", "us", "un", "uS", "uN", "pb", "pB", "bB", "IB", "Ib")
_REPEATS = {"T": 2, "v": 1}  # more of these ask for details of bogofilter's own arithmetic


class Flags(NamedTuple):
    given: Counter[str]
    db: str | None
    input_file: str | None
    paths: list[str]

    def any(self, letters: str) -> bool:
        return any(self.given[letter] for letter in letters)


def parse(arguments: list[str]) -> Flags:
    try:
        pairs, paths = getopt.gnu_getopt(arguments, "".join(_LONG.values()), [*_LONG, "unicode="])
    except getopt.GetoptError as error:
        flag = "-" * min(len(error.opt), 2) + error.opt
        raise InputError(f"{flag} is not supported" if "not recognized" in error.msg else error.msg) from None
    for name, value in pairs:
        if name == "--unicode" and value.lower() not in ("yes", "true", "1"):
            raise InputError(f"--unicode={value} is not supported: text is always read as Unicode")
    letters = [(_LETTERS.get(name, name[1]), value) for name, value in pairs if name != "--unicode"]
    given, values = Counter(letter for letter, _ in letters), dict(letters)
    for one, other in map(tuple, _CLASHES):
        if given[one] and given[other]:
            raise InputError(f"-{one} cannot be used with -{other}")
    for letter, most in _REPEATS.items():
        if given[letter] > most:
            raise InputError(f"-{letter * given[letter]} is not supported")
    if bool(paths) != bool(given["B"]):
        raise InputError(f"unexpected argument {paths[0]!r}; files go after -B or -I" if paths else "-B needs a path")
    if values.get("d") == "":
        raise InputError("-d needs a folder")
    return Flags(given, os.path.join(values["d"], "spamnb.db") if given["d"] else None, values.get("I"), paths)
