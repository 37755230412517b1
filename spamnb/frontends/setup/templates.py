"""Filling in the texts of recipes/."""

import re
from collections.abc import Mapping
from importlib.resources import files
from string import Template


class _Recipe(Template):
    pattern = r"@\{(?P<braced>\w+)\}|(?P<named>(?!))|(?P<escaped>(?!))|(?P<invalid>(?!))"  # type: ignore[assignment]


def filled(name: str, values: Mapping[str, str]) -> str:
    return _Recipe(files("spamnb.frontends.setup").joinpath("recipes", f"{name}.txt").read_text("utf-8")).substitute(
        values
    )


def quoted(text: str, also_escaped: str = "") -> str:
    return '"' + re.sub(rf'[\\"{also_escaped}]', r"\\\g<0>", text) + '"'
