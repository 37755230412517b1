"""Putting spamnb into Dovecot's configuration, wholly or not at all, and taking it out."""

import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from spamnb.errors import InputError
from spamnb.frontends.setup.dovecot import checks, mail_user
from spamnb.frontends.setup.dovecot.doveconf import DELIVERY, Configuration
from spamnb.frontends.setup.dovecot.plan import Plan
from spamnb.frontends.setup.templates import filled, quoted
from spamnb.sources import folders

SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)
_SCRIPTS = ("classify.sieve", "file.sieve", "learn-spam.sieve", "learn-ham.sieve", "note-copy.sieve")
_PROGRAMS = ("spamnb-classify", "spamnb-learn")
_MEMORY_FOR_A_REFIT = 4 << 30


def add(plan: Plan) -> None:
    """Raises InputError, and leaves the configuration as it was, if the result would not work."""
    with _rolling_back(plan):
        if not plan.settings_file.exists():
            _empty_settings(plan)
        before, last_rule = Configuration(plan.config_dir), _our_last_rule(plan)
        mail_user.prepare(plan, before.get("mail_uid"))
        _empty_settings(plan)
        sites = Configuration(plan.config_dir)
        checks.require_room(sites, last_rule)
        _write_scripts(plan)
        for link in _links(sites):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(plan.folder / "bin" / link.name)
        plan.settings_file.write_text(_settings(plan, sites), "utf-8")
        after = Configuration(plan.config_dir)
        checks.require_working(plan, before, sites, after)
        checks.compile_scripts(plan, after)
    for protocol in checks.newly_sieved(before, after):
        advice = "Before you reload, check that no user has left a script that discards mail."
        print(f"This turns on Sieve for {protocol}. {advice}")
    _warn(*checks.warnings(plan, before, after))


def remove(plan: Plan) -> None:
    """This works even where Dovecot cannot read its configuration."""
    before, last_rule = None, _our_last_rule(plan)
    with suppress(InputError):
        before = Configuration(plan.config_dir)
    _empty_settings(plan)
    with suppress(InputError):
        sites = Configuration(plan.config_dir)
        _unlink_programs(sites)
        _warn(*checks.warnings_on_removal(before or sites, sites, last_rule))
    _delete(plan)
    try:
        Configuration(plan.config_dir)
    except InputError:
        _warn(f"Dovecot cannot read its configuration. Take out any !include that matched only {plan.settings_file}.")


def _warn(*warnings: str) -> None:
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)


@contextmanager
def _rolling_back(plan: Plan) -> Iterator[None]:
    with tempfile.TemporaryDirectory() as kept:
        ours = [path for path in (plan.settings_file, plan.folder) if path.exists() or path.is_symlink()]
        for path in ours:
            subprocess.run(["cp", "-a", path, kept], check=True)
        try:
            yield
        except BaseException:
            for number in SIGNALS:
                signal.signal(number, signal.SIG_IGN)
            _empty_settings(plan)
            if plan.folder not in ours:
                with suppress(InputError):
                    _unlink_programs(Configuration(plan.config_dir))
            _delete(plan)
            for path in ours:
                subprocess.run(["cp", "-a", Path(kept, path.name), path], check=True)
            print("Dovecot's configuration is back as it was.", file=sys.stderr)
            raise


def _empty_settings(plan: Plan) -> None:
    """No setting can be read while an !include matches nothing, so our file is empty whenever the site's are read."""
    plan.settings_file.parent.mkdir(exist_ok=True)
    plan.settings_file.unlink(missing_ok=True)
    plan.settings_file.touch()


def _delete(plan: Plan) -> None:
    plan.settings_file.unlink()
    shutil.rmtree(plan.folder, ignore_errors=True)


def _our_last_rule(plan: Plan) -> int | None:
    """In 2.3, the number of the second of our two imapsieve rules, if they are installed."""
    text = plan.settings_file.read_text("utf-8") if plan.settings_file.exists() else ""
    return int(rule[1]) if (rule := re.search(r"imapsieve_mailbox(\d+)_from", text)) else None


def _links(sites: Configuration) -> set[Path]:
    """Dovecot has one folder for each kind of program. Where it is in use, ours are linked into it."""
    places = [(sites.get("sieve_filter_bin_dir", protocol), "spamnb-classify") for protocol in DELIVERY]
    places.append((sites.get("sieve_pipe_bin_dir", "imap"), "spamnb-learn"))
    return {Path(folder, program) for folder, program in places if folder}


def _unlink_programs(sites: Configuration) -> None:
    for link in _links(sites):
        if link.is_symlink() and link.readlink().match("spamnb/bin/spamnb-*"):
            link.unlink()


def _write_scripts(plan: Plan) -> None:
    literal = (re.sub(r"[*?\\]", r"\\\g<0>", name) for name in (plan.junk, *plan.trash))
    usual = [name for role in (folders.JUNK, folders.TRASH) for name in folders.names_by_role()[role]]
    values = {
        "junk": quoted(plan.junk),
        "not_ham": ", ".join(quoted(name + below) for name in literal for below in ("", ".*", "/*")),
        "junk_and_trash": ", ".join(map(quoted, usual)),
        "hook": shlex.join(plan.hook),
        "spamnb": shlex.join(plan.spamnb),
        "queue": shlex.quote(plan.queue),
        "for": ' --for "$USER"' if plan.per_user else ' --recipient "$USER"',
        "suffix": ".user" if plan.per_user else ".by",
    }
    shutil.rmtree(plan.folder, ignore_errors=True)
    (plan.folder / "bin").mkdir(parents=True)
    for name in _SCRIPTS:
        (plan.folder / name).write_text(filled(f"dovecot/{name}", values), "utf-8")
    for name in _PROGRAMS:
        (program := plan.folder / "bin" / name).write_text(filled(f"dovecot/{name}", values), "utf-8")
        program.chmod(0o755)


def _settings(plan: Plan, sites: Configuration) -> str:
    # An extension that is made global is taken from users' own scripts, so one that they have is left as it is.
    extensions = [name for name in checks.EXTENSIONS if name not in sites.listed("sieve_extensions")]
    if sites.version == "2.3":
        listing = " ".join([sites.get("sieve_global_extensions"), *(f"+{name}" for name in extensions)])
    else:
        listing = "".join(f"  {name} = yes\n" for name in extensions)
    values = {
        "folder": quoted(str(plan.folder))[1:-1],
        "extensions": listing,
        "filter_folder": quoted(sites.get("sieve_filter_bin_dir") or f"{plan.folder}/bin"),
        "pipe_folder": quoted(sites.get("sieve_pipe_bin_dir") or f"{plan.folder}/bin"),
        "junk": quoted(plan.junk),
        "bare_junk": quoted(plan.junk.removeprefix(sites.of_inbox_namespace().get("prefix", ""))),
        "sieve_plugins": sites.get("sieve_plugins"),
        "sieve_before": sites.numbered("sieve_before")[-1],
        "sieve_after": sites.numbered("sieve_after")[-1],
        "into": str(sites.first_free_rule()),
        "out_of": str(sites.first_free_rule() + 1),
    }
    text = filled(f"dovecot/settings-{sites.version}.conf", values)
    return text if sites.imap_memory() >= _MEMORY_FOR_A_REFIT else text + filled("dovecot/memory.conf", {})
