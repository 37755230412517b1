"""Filling in the texts of recipes/."""

import re
from collections.abc import Mapping
from importlib.resources import files

RECIPES = files("spamnb.frontends.setup") / "recipes"


def filled(name: str, values: Mapping[str, str]) -> str:
    """Return a file of recipes/, with a value in place of each ``@{name}``."""
    return re.sub(r"@\{(\w+)\}", lambda place: values[place[1]], RECIPES.joinpath(name).read_text("utf-8"))


def quoted(text: str, also_escaped: str = "") -> str:
    return '"' + re.sub(rf'[\\"{also_escaped}]', r"\\\g<0>", text) + '"'
