import pytest

from spamnb.message.canonical import Message


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("mar \nma \nlade  \ntoday\nand", "marmalade today\nand"),
        (">> mar \n>> ma \n>>lade", ">> marmalade"),
        ("a  \n > b", "a > b"),
        ("> tea \nmarma \nlade", "> tea \nmarmalade"),
        ("tea \n> cake \n>> jam", "tea \n> cake \n>> jam"),
        ("> tea\n> \n> cake", "> tea\n> \n> cake"),
        ("tea \n-- \nAnn", "tea \n-- \nAnn"),
        ("> -- \n> Ann", "> -- \n> Ann"),
        ("tea -- \ncake", "tea --cake"),
    ],
)
def test_flowed_text_is_joined_only_within_a_paragraph(written, shown, newline):
    raw = f"Content-Type: text/plain; format=flowed; delsp=yes\n\n{written}".replace("\n", newline)
    assert Message(raw.encode()).root.text().replace("\r", "") == shown
