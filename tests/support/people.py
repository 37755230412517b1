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


def icloud_route(dmarc, server="in1.me.com"):
    """Synthetic, in iCloud's layout."""
    checks = ("bimi.icloud.com; bimi=none", "arc.icloud.com; arc=none", f"dmarc.icloud.com; {dmarc}")
    return ENTRY.replace("mx.example.net", server) + "".join(f"Authentication-Results: {each}\n" for each in checks)
