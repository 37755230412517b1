"""A user, a sender's mail, and the verdict on it."""

from tests.support.mail import SPAM
from tests.support.programs import records

BO = ("--for", "bo")
ENTRY = "Received: from a.example (a.example [203.0.113.9]) by mx.example.net\n"


def spam_from(author, route=ENTRY):
    return f"{route}From: {author}\nTo: me@example.net\nSubject: Prize\n\n".encode() + SPAM.partition(b"\n\n")[2]


def result(raw, *before):
    [found] = records(*before, "classify", input=raw)
    return found
