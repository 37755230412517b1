"""Synthetic mail in three folders and the inbox."""

import random

from tests.support import mail

FOLDERS = ("Lists", "Newsletters", "Receipts")


def filed(count, seed=0):
    chance = random.Random(seed)

    def one(name):
        words = [f"{chance.choice(['any', name[:3].lower()])}{chance.randrange(30)}" for _ in range(30)]
        return mail.message(" ".join(words), words[0]), name

    return [one(chance.choice([*FOLDERS, "INBOX"])) for _ in range(count)]


FILED = filed(120)
