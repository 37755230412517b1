"""spamnb-bogofilter's entry point. To its callers status 1 means ham, so no failure may end as Python would end it."""

import os
import re
import sys
from contextlib import suppress

from spamnb import __version__
from spamnb.errors import describe
from spamnb.frontends.bogofilter.flags import USAGE, parse
from spamnb.frontends.hook import block_on_streams
from spamnb.frontends.tagging import complain

_ERROR = 3


def main() -> None:
    message = None
    try:
        block_on_streams()
        flags = None
        try:
            flags = parse(sys.argv[1:])
        finally:
            # With -p our output replaces the message, so the message is in hand before anything else can fail.
            if flags.any("p") if flags else _meant_passthrough():
                with open(flags.input_file or 0 if flags else 0, "rb") as source:
                    message = source.read()
        if flags.any("hV"):
            print(USAGE if flags.any("h") else f"spamnb-bogofilter version {__version__}")
            return
        from spamnb.frontends.bogofilter.actions import run

        output, status = run(flags, message)
    except BaseException as error:
        complain(describe(error))
        output, status = [message or b""], _ERROR
    try:
        sys.stdout.buffer.writelines(output)
        sys.stdout.flush()
    except (OSError, AttributeError) as error:
        complain(f"cannot write: {describe(error)}")
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or the flush at exit would fail too, and change the status
        status = _ERROR
    sys.exit(status)


def _meant_passthrough() -> bool:
    return not os.isatty(0) and any(re.match(r"-[^-dIcO]*p|--pass", word) for word in sys.argv[1:])
