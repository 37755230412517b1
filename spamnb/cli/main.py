"""The ``spamnb`` command. Each subcommand is imported only when it is run, since mail waits for every import."""

import atexit
import codecs
import gc
import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from spamnb import __version__
from spamnb.cli.output import warn
from spamnb.cli.target import Target, store_of_accounts
from spamnb.errors import SpamnbError, describe

_MODULES = {
    "learning": ("train", "forget", "drain"),
    "classifying": ("classify", "explain", "tokens"),
    "tagging": ("filter",),
    "misfiled": ("misfiled",),
    "people": ("allow", "block", "senders", "users"),
    "log": ("log",),
    "review": ("review",),
    "status": ("status",),
    "upkeep": ("cutoffs", "refit", "history", "undo", "check", "prune", "migrate", "export", "import"),
    "evaluating": ("evaluate",),
    "setup": ("setup",),
    "serving": ("serve", "milter", "http"),
    "imap_accounts": ("imap",),
    "sorting": ("sort",),
    "categorical": ("categorical",),
}
_HOMES = {command: module for module, commands in _MODULES.items() for command in commands}
_JOBS = {
    "Teach it": ("train", "forget", "misfiled", "history", "undo"),
    "Ask it": ("classify", "explain", "tokens", "evaluate"),
    "Filter new mail": ("imap", "setup", "filter", "milter", "serve", "http", "drain"),
    "See and correct what it decided": ("review", "log", "allow", "block", "senders", "cutoffs"),
    "Look after the store": ("status", "users", "refit", "check", "prune", "migrate", "export", "import"),
    "Beyond spam": ("sort", "categorical"),
}
_INTERRUPTED = 130


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_HOMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _HOMES:
            return None
        members = vars(import_module(f"spamnb.cli.{_HOMES[cmd_name]}")).values()
        return next(member for member in members if isinstance(member, click.Command) and member.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _HOMES))
        for job, names in _JOBS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(job):
                formatter.write_dl([(f"{each.name:<{width}}", each.get_short_help_str(90)) for each in commands])

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in _HOMES and not ctx.resilient_parsing:
            from spamnb import names

            ctx.fail(str(names.not_found(args[0], _HOMES, "command")))
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        # Imports and tokens make millions of objects, and hardly a cycle. Nor is there any need to look at exit.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
            return result
        except click.NoSuchOption as error:
            if (option := error.option_name) in ("--db", "--for"):
                ctx.fail(f"{option} goes before the command: spamnb {option} ... {ctx.invoked_subcommand} ...")
            raise
        except BrokenPipeError:
            raise  # Click ends quietly
        except (SpamnbError, OSError, MemoryError) as error:
            warn(describe(error))
            ctx.exit(1)
        except KeyboardInterrupt:
            warn("interrupted")
            ctx.exit(_INTERRUPTED)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option(
    "--db",
    type=click.Path(readable=False),  # not inputs.ANY_PATH, whose imports 'filter' would wait for
    metavar="PATH",
    help="The store: a file or a postgresql:// URL. [default: SPAMNB_DB, or your data folder]",
)
@click.option("--for", "user", metavar="USER", help="Work on this user's personal layer.")
@click.version_option(__version__, prog_name="spamnb")
@click.pass_context
def main(ctx: click.Context, db: str | None, user: str | None) -> None:
    """A spam filter that learns from your own mail.

    \b
    Example:
      spamnb train --ham ~/Mail/Inbox --spam ~/Mail/Junk
      spamnb classify message.eml
    """
    if "" in (db, user):  # an unset shell variable must not mean the default
        raise click.BadParameter("it is empty", param_hint="--db" if db == "" else "--for")
    ctx.obj = Target(db or (None if ctx.invoked_subcommand == "imap" else store_of_accounts()), user)
    # No matrix is multiplied here, and a thread pool for each core can breach a mail server's memory limit.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # An ASCII locale is what cron and mail systems get by default. It says nothing of what will read this.
            is_ascii = codecs.lookup(stream.encoding).name == "ascii"
            stream.reconfigure(encoding="utf-8" if is_ascii else stream.encoding, errors="backslashreplace")
