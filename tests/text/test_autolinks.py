import pytest

from spamnb.text import autolinks
from tests.support.mail import message, tokens


@pytest.mark.parametrize("link", ["http://shop.example", "www.shop.example:8080", "https://me@shop.example/a?b=c"])
@pytest.mark.parametrize("after", [".", ", and", "!", ")", ">", '"', ": see", "。", "谢谢", "»"])
def test_what_follows_a_link_is_no_part_of_it(link, after):
    assert autolinks.find(f"see {link}{after}") == [link]


def test_a_host_that_looks_like_another_counts_as_itself():
    found = tokens(message("Log in at http://b\u0430nk.example now"))
    assert "link:international-host" in found
    assert "url:bank.example" not in found


def test_a_mailbox_is_no_link():
    assert autolinks.find("write to www.admin@shop.example") == []


def test_an_alternative_loses_its_links_but_not_the_prose_after_them():
    assert autolinks.removed("see http://shop.example/a谢谢 now") == "see 谢谢 now"
