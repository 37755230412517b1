import pytest

from spamnb.message.canonical import Message
from tests.recorded.record import FOLDER, MESSAGES, recorded, results
from tests.support import mail


@pytest.mark.parametrize("name", MESSAGES)
def test_a_message_is_still_known_by_its_released_digest(name):
    assert recorded("digests")[name] in Message(MESSAGES[name]).digests


@pytest.mark.parametrize("name", MESSAGES)
def test_every_token(name):
    assert sorted(mail.tokens(MESSAGES[name])) == (FOLDER / f"{name}.tokens").read_text("utf-8").splitlines()


def test_scores_and_probabilities(any_db):
    found = results(any_db)
    for stage, expected in recorded("scores").items():
        assert found[stage] == {name: pytest.approx(pair, abs=1e-7) for name, pair in expected.items()}, stage
