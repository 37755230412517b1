"""What the printed script runs: ``add`` or ``remove``, with the plan on standard input."""

import json
import signal
import sys

from spamnb.errors import SpamnbError, describe
from spamnb.frontends.setup.dovecot import Plan, installing

if __name__ == "__main__":
    if sys.argv[1] not in ("add", "remove"):
        sys.exit("Changed nothing: this script takes no argument, or the argument 'remove'")
    for number in installing.SIGNALS:
        signal.signal(number, signal.default_int_handler)
    try:
        (installing.remove if sys.argv[1] == "remove" else installing.add)(Plan(**json.load(sys.stdin.buffer)))
    except (SpamnbError, OSError) as error:
        sys.exit(f"Changed nothing: {describe(error)}")
    except KeyboardInterrupt:
        sys.exit("Interrupted.")
