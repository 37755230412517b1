"""Seeing that the user who handles mail can filter it, and learn from it."""

import os
import pwd
import subprocess
from typing import Any

from spamnb.errors import InputError
from spamnb.frontends.setup.dovecot.plan import Plan


def prepare(plan: Plan, mail_uid: str) -> None:
    """Make what the user will need. Raises InputError for what they cannot do."""
    store_folder = os.path.dirname(plan.queue)
    if not (plan.user or mail_uid or os.path.isdir(store_folder)):
        raise InputError("name Dovecot's mail user with --user")
    user = _account(plan.user or mail_uid or str(os.stat(store_folder).st_uid))

    def require(command: list[str], complaint: str) -> None:
        if not _succeeds_as(user, command):
            raise InputError(f"{user.pw_name} {complaint}")

    require([*plan.spamnb, "--version"], "cannot run this install of spamnb; put one in /opt/spamnb")
    require([*plan.spamnb, "migrate"], "cannot write the store, and so could not learn from moves")
    if not os.path.isdir(store_folder):  # with PostgreSQL, nothing else has made it
        os.makedirs(store_folder, 0o750)
        os.chown(store_folder, user.pw_uid, user.pw_gid)
    written = plan.queue if os.path.exists(plan.queue) else store_folder
    require(["test", "-w", written], f"cannot write the queue {plan.queue}, and so could not learn from moves")
    if plan.log:
        require([*plan.spamnb, "log", "--prepare"], "cannot write the log")


def _account(name: str) -> pwd.struct_passwd:
    try:
        return pwd.getpwuid(int(name)) if name.isdecimal() else pwd.getpwnam(name)
    except KeyError:
        raise InputError(f"there is no user {name}; create it, or name another with --user") from None


def _succeeds_as(user: pwd.struct_passwd, command: list[str]) -> bool:
    groups = os.getgrouplist(user.pw_name, user.pw_gid)
    acting: dict[str, Any] = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": groups}
    try:
        done = subprocess.run(command, stdout=subprocess.DEVNULL, cwd="/", **(acting if os.geteuid() == 0 else {}))
    except OSError:
        return False
    return done.returncode == 0
