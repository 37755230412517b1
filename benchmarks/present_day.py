"""Mail as it is found today: padded spam, strangers, real mail of a new kind, and a provider's verdict in the header.

Usage: python benchmarks/present_day.py CORPORA_DIR
"""

import email
import html
import random
import re
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress

import corpora
from spamnb.evaluation import protocols, trials
from spamnb.evaluation.metrics import Share, summarise
from spamnb.sources.items import Item

NAMES = ("spamassassin", "inbox-2025")
FILLER_WORDS, MOST_SPAM = 300, 200
STAMPS = b"X-Acme-Sorter: inbox\nX-Acme-Route: 0\n", b"X-Acme-Sorter: bulk\nX-Acme-Route: 7\n"
HIDING_RULE = "<style>@media screen { div.aside { display: none } }</style>"


def part(subtype, text, fields=""):
    return f"{fields}Content-Type: text/{subtype}; charset=utf-8\n\n{text}"


def multipart(subtype, *parts):
    return "\n--part\n".join([f"Content-Type: multipart/{subtype}; boundary=part\n", *parts]) + "\n--part--\n"


def placements(page, filler):
    """Each way to send a page with filler, as the MIME fields and the body."""
    start = body.end() if (body := re.search(r"<body[^>]*>", page, re.IGNORECASE)) else 0
    attached = part("plain", filler, "Content-Disposition: attachment; filename=notes.txt\n")
    return {
        "nowhere": part("html", page),
        "before the text": part("html", f"{page[:start]}<p>{filler}</p>{page[start:]}"),
        "after the text": part("html", f"{page}<p>{filler}</p>"),
        "hidden by a rule": part("html", f"{page[:start]}{HIDING_RULE}<div class=aside>{filler}</div>{page[start:]}"),
        "white on white": part("html", f"{page}<p style='color:#fff'>{filler}</p>"),
        "in a plain alternative": multipart("alternative", part("plain", filler), part("html", page)),
        "in an earlier HTML alternative": multipart("alternative", part("html", filler), part("html", page)),
        "in a text attachment": multipart("mixed", part("html", page), attached),
    }


def page_of(raw):
    """A message's first HTML part, or else its first plain one as HTML."""
    parts = list(email.message_from_bytes(raw).walk())
    for kind in ("text/html", "text/plain"):
        for each in (each for each in parts if each.get_content_type() == kind):
            data = each.get_payload(decode=True)
            text = data.decode("latin-1")
            with suppress(LookupError, ValueError):
                text = data.decode(each.get_content_charset("latin-1"), "replace")
            return text if kind == "text/html" else f"<pre>{html.escape(text)}</pre>"
    return ""


def padded(raw, ham, chance):
    fields = re.split(rb"\n(?![ \t])", re.split(rb"\r?\n\r?\n", raw)[0])
    header = b"".join(field + b"\n" for field in fields if not field.lower().startswith(b"content-t"))
    words = []
    while len(words) < FILLER_WORDS:
        markup = r"(?is)<style.*?</style>|<script.*?</script>|<[^<>]*>"
        words += re.sub(markup, " ", page_of(chance.choice(ham))).split()
    bodies = placements(page_of(raw), " ".join(words[:FILLER_WORDS]))
    return {place: header + body.encode("utf-8", "replace") for place, body in bodies.items()}


def padding(corpus):
    """For each placement, what becomes of the spam that is caught without filler."""
    [(training, _)] = protocols.rounds("split", corpora.samples(corpus))
    test = corpora.index(corpus)[1::2]
    ham, spam = ([path.read_bytes() for label, path in test if label == wanted] for wanted in ("ham", "spam"))
    chance = random.Random(0)
    forms = [padded(raw, ham, chance) for raw in spam[:: len(spam) // MOST_SPAM + 1]]
    with trials.scratch_store() as scratch:
        scratch.train(training)
        verdicts = [{place: scratch.handle.judge(raw).result.verdict for place, raw in each.items()} for each in forms]
    caught = [each for each in verdicts if each.pop("nowhere") == "spam"]
    return {
        place: [f"{sum(each[place] == verdict for each in caught) / len(caught):.0%}" for verdict in ("spam", "ham")]
        for place in caught[0]
    }


def strangers(corpus):
    """The file ``folds`` has a line for each message. No sender is in two folds."""
    mail, outcomes = list(zip(corpora.samples(corpus), (corpus / "folds").read_text().split(), strict=True)), []
    for held_out in sorted({fold for _, fold in mail}):
        parts = ([sample for sample, fold in mail if (fold == held_out) == is_test] for is_test in (False, True))
        outcomes += trials.run_round(protocols.Round(*parts)).outcomes
    return summarise(outcomes)


def unfamiliar(folder):
    """Ham that is unlike the training, which has ham and spam of another age."""
    old, new, newsletters = (corpora.samples(folder / name) for name in (*NAMES, "newsletters-2019"))
    old_ham, new_ham = ([sample for sample in mail if sample.message.label == "ham"] for mail in (old, new))
    rounds = protocols.Round(new, old_ham[::10] + newsletters), protocols.Round(old[::2], new_ham + newsletters)
    verdicts = [outcome.result.verdict for each in rounds for outcome in trials.run_round(each).outcomes]
    return Share(verdicts.count("spam"), len(verdicts))


def stamped(corpus, stamps):
    """As ``split``, with a provider's verdict that is right in training, and wrong in the test."""

    def copies(lines, agrees):
        raws = ((re.sub(rb"\AFrom .*\n", b"", path.read_bytes()), label) for label, path in lines)
        return protocols.samples(Item("", stamps[(label == "spam") == agrees] + raw, label) for raw, label in raws)

    lines = corpora.index(corpus)
    return summarise(trials.run_round(protocols.Round(copies(lines[::2], True), copies(lines[1::2], False))).outcomes)


def main():
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor() as pool:
        folder = corpora.unpacked(sys.argv[1], scratch, [*NAMES, "newsletters-2019"])
        results = pool.map(padding, [folder / name for name in NAMES])
        inbox, junked = folder / "inbox-2025", pool.submit(unfamiliar, folder)
        summaries = {
            "strangers": strangers(inbox),
            "split": stamped(inbox, (b"", b"")),
            "stamped": stamped(inbox, STAMPS),
        }
        old, new = results
    heads = (f"{name}: {outcome}" for name in NAMES for outcome in ("still spam", "now ham"))
    corpora.print_table(("filler", *heads), *((place, *old[place], *new[place]) for place in old))
    corpora.print_table(
        ("protocol", "(1-ROCA)%", "ham junked", "spam caught"),
        *(
            (name, f"{each.one_minus_roca_percent:.2f}", *map(corpora.share, each[:2]))
            for name, each in summaries.items()
        ),
        ("unfamiliar", "", corpora.share(junked.result()), ""),
    )


if __name__ == "__main__":
    main()
