"""Finding the header fields that hold another filter's verdict. A model that learned one would copy its mistakes."""

from typing import TYPE_CHECKING

from spamnb.tokens import fields

if TYPE_CHECKING:
    from spamnb.model.corpus import Corpus

_SHARE_OF_SPAM = 0.5  # no honest token of a field was in this much of the spam, and rare in the ham
_SHARE_OF_HAM = 0.9  # lists and newsletters can be most of the ham, so that takes more
_RARER_BY = 10
_CHANCE_MESSAGES = 4  # added to those shares, since a few messages can agree by chance
# What every sender or server writes tells of the mail, however well it sorts it.
_STANDARD = ("from", "to", "cc", "reply-to", "sender", "return-path", "received", "message-id", "mime-version", "list-")


def found_in(corpus: "Corpus") -> tuple[str, ...]:
    """Return the names of the fields with a token that is in most of one class, and rare in the other."""
    totals, names = corpus.totals, set()
    for token, ham, spam in corpus.common_rows(_SHARE_OF_SPAM) if totals.has_both_classes else ():
        name = fields.name_in(token)
        if name and not name.startswith(_STANDARD):
            ham_share, spam_share = ham / totals.ham, spam / totals.spam
            marks_spam = spam > _SHARE_OF_SPAM * totals.spam + _CHANCE_MESSAGES and spam_share > _RARER_BY * ham_share
            marks_ham = ham > _SHARE_OF_HAM * totals.ham + _CHANCE_MESSAGES and ham_share > _RARER_BY * spam_share
            if (marks_spam or marks_ham) and min(totals.ham, totals.spam) > 2 * _CHANCE_MESSAGES:
                names.add(name)
    return tuple(sorted(names))
