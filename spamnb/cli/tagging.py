"""filter."""

import sys

import click

from spamnb.cli.target import Target
from spamnb.frontends import tagging
from spamnb.frontends.hook import block_on_streams


@click.command(name="filter")
@click.option("--spam-headers", is_flag=True, help="Also write SpamAssassin's headers, such as X-Spam-Flag.")
@click.option("--log", is_flag=True, help="Record the verdict in the log.")
@click.pass_obj
def filter_message(target: Target, spam_headers: bool, log: bool) -> None:
    """Copy a message, adding the X-Spamnb header.

    Every other byte is kept. If anything fails, the message comes out as it went in, with the reason on standard
    error. In a delivery path use spamnb-hook, which also survives a wrong flag, a hang and a broken install.

    \b
    Example:
      spamnb filter < message.eml
    """
    block_on_streams()
    options = tagging.Options(*target, spam_headers, log)
    raw = sys.stdin.buffer.read()
    sys.stdout.buffer.writelines(tagging.tagged_or_whole(raw, lambda: tagging.fields_for(raw, options)))
