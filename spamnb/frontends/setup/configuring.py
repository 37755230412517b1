"""The recipe for one system, with this install and this store filled in."""

import json
import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress

from spamnb.errors import InputError, SpamnbError
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.learning import queue
from spamnb.frontends.setup import delivery_agents, dovecot, places, systemd
from spamnb.frontends.setup.choices import DELIVERY_AGENTS, Choices, require_sense
from spamnb.frontends.setup.templates import RECIPES, filled
from spamnb.parallel import default_jobs

_LIBPQ_VARIABLE = re.compile(
    "PG(HOST|PORT|DATABASE|USER|PASS|SERVICE|SYSCONF|OPTIONS|SSL|GSS|KRB|CHANNEL|REQUIRE|TARGET|LOADBALANCE)[A-Z]*"
)
_RSPAMDS_PORT = ["--port", "11333"]


def configuration(system: str, handle: StoreHandle, choices: Choices) -> str:
    """Return a system's recipe for this install and store. Raises InputError for what cannot be printed safely."""
    require_sense(system, handle, choices)
    location, folder = handle.location, os.path.abspath(choices.config_dir or f"/etc/{system}")
    store = ["--db", location.address, *(["--for", handle.user] if handle.user else [])]
    environment = ["/usr/bin/env", f"SPAMNB_LOG={log}"] if (log := places.named_log_folder()) else []
    spamnb = [*environment, places.program("spamnb"), *store]
    hook = [*environment, places.program("spamnb-hook"), *store, *["--log"] * choices.log]
    hook += ["--spam-headers"] * choices.spam_headers
    serve_socket = os.path.abspath(choices.socket or places.SERVE_SOCKET)
    milter_socket = os.path.abspath(choices.socket or places.MILTER_SOCKET)
    flags = ["--workers", str(default_jobs()), *["--per-user"] * choices.per_user, *["--log"] * choices.log]
    port = ["--port", str(choices.port)] if choices.port else []
    serves_on_port = port and not (choices.socket or choices.milter) and (choices.serve or system == "exim")
    commands = {
        "serve": [*spamnb, "serve", *(port if serves_on_port else ["--socket", serve_socket]), *flags],
        "milter": [*spamnb, "milter", *(port or ["--socket", milter_socket]), *flags],
        "http": [*spamnb, "http", *(["--socket", serve_socket] if choices.socket else port or _RSPAMDS_PORT), *flags],
    }
    values = {
        "action": "remove" if choices.remove else "add",
        "hook": shlex.join(hook),
        "spamnb": shlex.join(spamnb),
        "serve_command": shlex.join(commands["serve"]),
        "milter_command": shlex.join(commands["milter"]),
        "config_dir": shlex.quote(folder),
        "store_folder": shlex.quote(places.store_folder(handle)),
        "user": shlex.quote(choices.user or "spamnb"),
        "sendmail": shlex.quote(choices.sendmail),
        "spamd_address": f"127.0.0.1 {choices.port}" if serves_on_port else serve_socket,
        "milter_socket": f"inet:127.0.0.1:{choices.port}" if choices.port else shlex.quote(milter_socket),
        **(delivery_agents.values(shlex.join(hook), choices) if system in DELIVERY_AGENTS else {}),
    }
    if not all(value.isprintable() for value in (*values.values(), choices.junk or "", *choices.trash, *choices.more)):
        raise InputError("a path or name holds a line break or a control character, which no configuration can quote")
    if system == "exim" and re.search(r"[\s:$\\]", serve_socket):
        raise InputError("Exim cannot use a socket whose path holds a space, a colon, a dollar sign or a backslash")
    if system == "postfix" and re.search(r"[\s${},]", milter_socket if choices.milter else folder):
        raise InputError("Postfix cannot use a path that holds a space, a comma, a brace or a dollar sign")
    values["log_note"] = filled("log-note.txt", {}) if choices.log else ""
    if system == "systemd":
        return systemd.units(spamnb, commands, handle, choices, values["log_note"])
    if system == "dovecot":
        names = choices.junk or "Junk", list(choices.trash)
        plan = dovecot.Plan(
            folder, choices.user, spamnb, hook, queue.folder_of(location), *names, choices.per_user, choices.log
        )
        values |= {
            "python": shlex.quote(sys.executable),
            "dovecot_files": str(RECIPES / "dovecot"),
            "dovecot_plan": json.dumps(plan._asdict(), indent=2, ensure_ascii=False),
        }
    prepare_log = f"as_user {values['spamnb']} log --prepare > /dev/null\n" * choices.log
    values |= {"checks": filled("checks.txt", values), "prepare_log": prepare_log}
    return filled(f"{system}-milter.txt" if choices.milter else f"{system}.txt", values)


def advice(system: str, handle: StoreHandle, choices: Choices) -> Iterator[str]:
    """Yield what else has to be done for a recipe to work."""
    if system in DELIVERY_AGENTS and not delivery_agents.junk_path(choices).endswith("/"):
        yield f"{choices.junk} is no Maildir, and would be made as an mbox file; for a Maildir, end it with a slash"
    if choices.socket and choices.port:
        yield f"a server listens in one place, so {'--socket' if choices.milter else '--port'} is ignored"
    if handle.location.url and (variables := sorted(filter(_LIBPQ_VARIABLE.fullmatch, os.environ))):
        yield f"the recipe does not set {', '.join(variables)}; see that the URL has those settings, or a ?passfile="
    for setting in handle.location.relative_files:
        yield f"the URL's {setting} is a relative path, and the recipe runs in another folder; give the whole path"
    if handle.location.is_absent:
        yield f"there is no store at {handle.location} yet; mail passes untagged until you run 'spamnb train'"
    elif choices.per_user:
        with suppress(SpamnbError):
            if not handle.site().default_domain:
                yield "mail systems may name a user with and without a domain; see 'spamnb users names --help'"
