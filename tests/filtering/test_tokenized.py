from spamnb.filtering.mail import all_tokenized, tokenized
from spamnb.sources.items import Item
from tests.support import mail


def test_a_chunk_gives_what_its_messages_give_one_by_one():
    labelled = [*mail.SAMPLE[:3], (mail.GTUBE, "spam"), (b"", "ham"), *mail.SAMPLE[-3:]]
    items = [Item(f"{number}.eml", *each) for number, each in enumerate(labelled)]
    one_by_one = list(map(tokenized, items))
    partly_stored = [one_by_one[number] if number % 3 == 2 else item for number, item in enumerate(items)]
    assert all_tokenized(items) == all_tokenized(partly_stored) == one_by_one
