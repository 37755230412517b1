import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamnb.message.splice import with_fields
from tests.support.mail import ENVELOPE

PIECES = [b"\n", b"\r\n", b"\r", b" ", b"\t", b"From ", b"To: a", b":", b"\0", b"\xff", b"text"]


def tagged(raw):
    return b"".join(with_fields(raw, {"X-Spamnb": "ham"}))


@given(st.lists(st.sampled_from(PIECES)).map(b"".join) | st.binary())
def test_less_its_header_it_is_the_identity(raw):
    assert raw in (tagged(raw).replace(b"X-Spamnb: ham" + newline, b"", 1) for newline in (b"\n", b"\r\n"))


@pytest.mark.parametrize(
    "forged", [b"X-Spamnb: ham\n", b"x-SPAMNB : ham\n", b"X-Spamnb:\n ham\n\tmore\n", b"X-Spamnb: a\nX-Spamnb: b\n"]
)
@pytest.mark.parametrize("above", [b"", b"To: a\n", b"no colon here\n", b"To: a\n\r\n"])
def test_forged_copies_go(above, forged):
    assert tagged(above + forged + b"Cc: b\n\nHi") == b"X-Spamnb: ham\n" + above + b"Cc: b\n\nHi"


def test_our_field_never_lands_inside_a_line():
    assert tagged(b" cut short") == b"X-Spamnb: ham\n cut short"


def test_the_envelope_stays_first_and_the_body_is_untouched():
    rest = b"X-Spamnb-Other: kept\n\nX-Spamnb: quoted\n"
    assert tagged(ENVELOPE + rest) == ENVELOPE + b"X-Spamnb: ham\n" + rest
