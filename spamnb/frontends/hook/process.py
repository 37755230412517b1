"""spamnb-hook: a message in, the tagged message out, whatever happens.

This process only holds the message. A child does everything that can fail, so neither a crash in a C library, nor a
hang, nor stray output can reach the mail. Nothing outside the standard library is imported before ``main`` runs.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from spamnb.frontends.tagging import Options

_USAGE = "usage: spamnb-hook [--db PATH] [--for USER] [--log] [--recipient NAME] [--spam-headers] [--timeout SECONDS]"
_TIMEOUT_SECONDS = 5.0  # Sieve gives a filter 10
_LOGGING_SECONDS = 0.5  # after this, a child that has answered finishes alone
_MOST_DESCRIPTORS = 1024  # the real limit can be a billion, and some systems close them one by one
_TRY_AGAIN_LATER = 75  # EX_TEMPFAIL, the one failure on which no mail system bounces or drops a message


def main() -> None:
    try:
        block_on_streams()
        with open(0, "rb", closefd=False) as source:
            raw = b"" if source.isatty() and {"-h", "--help"} & set(sys.argv) else source.read()
        try:
            from spamnb.frontends import tagging

            pieces = tagging.tagged_or_whole(raw, lambda: _fields_from_child(raw)) if raw else []
            if not raw:
                _complain(_USAGE)
        except BaseException as error:
            _complain(f"passing the message through untagged: {error!r}", is_failure=True)
            pieces = [raw]
        with open(1, "wb", closefd=False) as target:
            target.writelines(pieces)
    except BaseException as error:
        _complain(f"cannot pass the message on: {error!r}", is_failure=True)
        os._exit(_TRY_AGAIN_LATER)
    os._exit(0)  # an ordinary exit could still fail, in flushing standard error


def block_on_streams() -> None:
    """On a pipe that the caller left non-blocking, a pause would look like the end of the message."""
    for descriptor in (0, 1) if os.name == "posix" else ():
        try:  # noqa: SIM105
            os.set_blocking(descriptor, True)
        except OSError:
            pass


def _complain(reason: str, is_failure: bool = False) -> None:
    """Like ``tagging.complain`` and ``tagging.to_syslog``, for when the install is too broken to import those."""
    try:
        if is_failure and os.name == "posix":
            import syslog

            syslog.syslog(syslog.LOG_MAIL | syslog.LOG_ERR, f"spamnb: {reason}")
        os.write(2, f"spamnb: {reason}\n".encode(errors="replace"))
    except (OSError, ImportError):
        pass


def _options(arguments: list[str]) -> "tuple[Options, float]":
    import getopt

    from spamnb.errors import InputError
    from spamnb.frontends.tagging import Options

    try:
        pairs, others = getopt.gnu_getopt(
            arguments, "", ["db=", "for=", "log", "recipient=", "spam-headers", "timeout="]
        )
        options = dict(pairs)
        timeout = float(options.get("--timeout", _TIMEOUT_SECONDS))
    except (getopt.GetoptError, ValueError) as error:
        raise InputError(f"{error}; {_USAGE}") from error
    if others or options.get("--db") == "":
        raise InputError(f"{'unexpected argument' if others else 'empty --db'}; {_USAGE}")
    flags = "--spam-headers" in options, "--log" in options
    return Options(options.get("--db"), options.get("--for"), *flags, options.get("--recipient", "")), timeout


def _fields_from_child(raw: bytes) -> dict[str, str]:
    import marshal
    import select
    import signal
    from contextlib import suppress

    from spamnb.errors import SpamnbError
    from spamnb.frontends import tagging

    options, timeout = _options(sys.argv[1:])
    if not hasattr(os, "fork"):
        return tagging.fields_for(raw, options)
    from_child, to_parent = os.pipe()
    if (child := os.fork()) == 0:
        _answer_as_child(raw, options, timeout, to_parent)
    os.close(to_parent)
    if not select.select([from_child], [], [], timeout)[0]:
        with suppress(OSError):
            os.kill(child, signal.SIGKILL)
        raise SpamnbError(f"timed out after {timeout:g} seconds")
    written = os.read(from_child, 4096)
    with suppress(OSError):
        if select.select([from_child], [], [], _LOGGING_SECONDS)[0]:
            os.waitpid(child, 0)
    answer: dict[str, str] | str = marshal.loads(written) if written else "the classifier crashed"
    if isinstance(answer, str):
        raise SpamnbError(answer)
    return dict(answer)


def _answer_as_child(raw: bytes, options: "Options", timeout: float, to_parent: int) -> "NoReturn":
    """Send the parent the fields, or why there are none, and then log. On a slow disk this outlives the parent."""
    import marshal
    import signal

    from spamnb.errors import describe
    from spamnb.frontends import tagging

    def send(answer: dict[str, str] | str) -> None:
        # From here on, hold nothing that the mail system may wait for. Dovecot passes on even its listening sockets.
        os.dup2(1, 0)
        os.dup2(1, 2)
        os.closerange(3, to_parent)
        os.closerange(to_parent + 1, _MOST_DESCRIPTORS)
        os.write(to_parent, marshal.dumps(answer))  # one short write to a pipe arrives whole

    try:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)  # maildrop sends it as it exits
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
        signal.alarm(int(timeout) + 2)  # the parent may be gone before then
        try:
            tagging.classify(raw, options, send)
        except BaseException as error:
            send(describe(error)[:1000])
    finally:
        os._exit(0)
