"""misfiled."""

import click

from spamnb.cli.inputs import json_option
from spamnb.cli.output import say, say_json, say_table
from spamnb.cli.target import Target
from spamnb.filtering import learning
from spamnb.frontends.advice import command_for


@click.command()
@json_option
@click.pass_obj
def misfiled(target: Target, as_json: bool) -> None:
    """List learned mail whose label looks wrong.

    The most doubtful comes first. Such mail stays in the store, but teaches nothing until you confirm or change its
    label. The probability is that of spam.

    \b
    Examples:
      spamnb misfiled
      spamnb train --spam stored:3f2a9c0d5e7b41a68c1d2e3f4a5b6c7d
    """
    with target.handle() as handle:
        found = learning.misfiled(handle)
    if as_json:
        for each in found:
            say_json(each._asdict())
    elif found:
        rows = [(each.label, f"{each.probability:.4f}", each.id, each.source) for each in found]
        say_table([("label", "probability", "name", "source"), *rows], "<><<")
        train = command_for(target.user, "train")
        say(f"To settle one, give its name to '{train} --spam' or '{train} --ham'.")
    else:
        say("No learned message looks misfiled.")
