import os

import pytest

from tests.support.programs import SPAMNB, run


def completions(line):
    asking = {"_SPAMNB_COMPLETE": "bash_complete", "COMP_WORDS": f"spamnb {line}", "COMP_CWORD": str(len(line.split()))}
    return run(SPAMNB, env=os.environ | asking).stdout.decode().split()


@pytest.mark.parametrize(
    "line",
    ["--db", "train", "train --ham", "train --spam Junk", "train --sent", "classify", "export", "categorical train"],
)
def test_the_shell_is_told_to_complete_a_path(line):
    assert completions(f"{line} In") == ["file,In"]


def test_an_option_is_completed_after_a_labels_paths():
    assert completions("train --ham Inbox --sp") == ["plain,--spam"]
