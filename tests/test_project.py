"""What holds the project together: the order of imports, the docs, and the package."""

import ast
import re
import sys

import click
import pytest

from spamnb.cli.main import main
from tests.support import mail
from tests.support.programs import ROOT, run

LAYERS = [
    {"batching", "errors", "files", "labels", "names", "parallel"},
    {"bayes", "tables", "message", "text"},
    {"html"},
    {"model", "tokens", "sources"},
    {"store"},
    {"filtering", "sorting", "categorical"},
    {"frontends", "evaluation"},
    {"cli"},
]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "corpora" / "README.md", *ROOT.glob("docs/*.md")]


def commands(group=main, above=()):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield " ".join([*above, name]), command
        if isinstance(command, click.Group):
            yield from commands(command, (*above, name))


def test_imports_run_one_way():
    rank = {package: at for at, layer in enumerate(LAYERS) for package in layer}
    for path in ROOT.glob("spamnb/*/**/*.py"):
        package = path.relative_to(ROOT).parts[1]
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom | ast.Import):
                top, _, rest = getattr(node, "module", node.names[0].name).partition(".")
                other = rest.partition(".")[0]
                assert top != "spamnb" or other in ("", package) or rank[other] < rank[package], path
                assert other not in ("store", "model") or rank[package] <= rank["filtering"], path
                assert package == {"click": "cli", "sqlalchemy": "store"}.get(top, package), path


def possessive_groups(line):
    """Yield the start of each group that a line repeats possessively."""
    opened = []
    for piece in re.findall(r"\\.|\[\^?]?(?:\\.|[^]\\])*]|\((?:\?.)?|\)(?:(?:[*+?]|{+[\d,]*}+)\+)?", line):
        if piece[0] == "(":
            opened.append(piece)
        elif piece[0] == ")":
            start = opened.pop() if opened else "on an earlier line"
            if piece != ")":
                yield start


def test_a_group_that_is_repeated_possessively_is_atomic():
    """Before Python 3.11.5, any other group keeps the characters of a repeat that failed (CPython's gh-100061)."""
    assert list(possessive_groups(r"(?:[)(]|\((?>a)++)*+(b){2,}+(c)+")) == ["(?>", "(?:", "("]
    for path in ROOT.glob("spamnb/**/*.py"):
        for line in path.read_text("utf-8").splitlines():
            assert set(possessive_groups(line)) <= {"(?>"}, (path, line)


@pytest.mark.parametrize(("name", "command"), list(commands()))
def test_every_command_has_an_example_and_is_documented(name, command):
    assert re.search(rf"Examples?:\n.*spamnb .*{name}", command.help)
    assert any(f"spamnb {name}" in page.read_text("utf-8") for page in PAGES)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_in_the_docs_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def test_a_wheel_built_from_the_sdist_works_outside_the_checkout(tmp_path):
    build = (sys.executable, "-m", "hatchling", "build", "-d", tmp_path, "-t")
    run(*build, "sdist", cwd=ROOT)
    run("tar", "-xf", *tmp_path.glob("*.tar.gz"), "--strip-components=1")
    run(*build, "wheel")
    run(sys.executable, "-m", "zipfile", "-e", *tmp_path.glob("*.whl"), tmp_path / "installed")
    installed = {"cwd": tmp_path / "installed"}
    assert b"installed" in run(sys.executable, "-c", "import spamnb; print(spamnb.__file__)", **installed).stdout
    spamnb = (sys.executable, "-m", "spamnb")
    run(*spamnb, "train", mail.SAMPLE_FOLDER, **installed)
    assert run(*spamnb, "classify", input=mail.SPAM, **installed).stdout.startswith(b"spam")
    assert b":0 fw" in run(*spamnb, "setup", "procmail", **installed).stdout
