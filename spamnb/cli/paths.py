"""The type of an argument that names a file or a folder."""

import click

ANY_PATH = click.Path(readable=False)
"""Lets a shell complete the name, and checks nothing: it may be a URL, or a message inside a file."""
