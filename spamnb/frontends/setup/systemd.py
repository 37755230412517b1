"""Units for systemd."""

import os
import re

from spamnb.filtering.handle import StoreHandle
from spamnb.frontends.setup.choices import Choices
from spamnb.frontends.setup.places import SERVE_SOCKET, named_log_folder, store_folder
from spamnb.frontends.setup.templates import filled, quoted

_FIRST_UNPRIVILEGED_PORT = 1024


def units(
    spamnb: list[str], commands: dict[str, list[str]], handle: StoreHandle, choices: Choices, log_note: str
) -> str:
    """Return the chosen units. ``spamnb`` starts any command, and ``commands`` has each server's."""

    def words(*texts: str) -> str:
        escaped = (text.replace("%", "%%") for text in texts)
        return " ".join(text if re.fullmatch(r"[\w/.:@=-]+", text) else quoted(text) for text in escaped)

    if choices.imap:
        return filled(
            "systemd-imap.txt", {"unit_command": words(*spamnb, "imap", "watch", *choices.more).replace("$", "$$")}
        )
    texts = []
    for service in choices.services:
        command = [*commands[service], *choices.more]
        written, runtime = _written_folders(command, handle), os.path.dirname(SERVE_SOCKET)
        folder_lines = ["RuntimeDirectory=spamnb"] * (runtime in written)
        folder_lines.append(f"ReadWritePaths={words(*sorted(written - {runtime}))}")
        is_privileged = "--port" in command and int(command[command.index("--port") + 1]) < _FIRST_UNPRIVILEGED_PORT
        values = {
            "service": service,
            "log_note": log_note,
            "unit_user": choices.user or "spamnb",
            "unit_command": words(*command).replace("$", "$$"),
            "unit_folders": "\n".join(folder_lines),
            "unit_capabilities": "CAP_NET_BIND_SERVICE" * is_privileged,
        }
        texts.append(filled("systemd.txt", values))
    return "\n".join(texts)


def _written_folders(command: list[str], handle: StoreHandle) -> set[str]:
    """A unit fails to start for want of one of these, unless it begins with a minus sign."""
    written = {("" if handle.location.path else "-") + store_folder(handle)}
    if log := named_log_folder():
        written.add(f"-{log}")
    if "--socket" in command:
        written.add(os.path.dirname(command[command.index("--socket") + 1]))
    return written
