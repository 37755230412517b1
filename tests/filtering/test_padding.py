import random

import pytest

from spamnb import SpamFilter
from spamnb.message.canonical import Message
from spamnb.tokens import tokenizer
from tests.support import mail, stores
from tests.support.programs import learned, records, spamnb

HTML, PLAIN = "Content-Type: text/html\n\n", "Content-Type: text/plain\n\n"


def words(label, count, seed):
    chance = random.Random(f"{label}{seed}")
    return " ".join(f"{chance.choice([label, 'any'])}{int(chance.random() ** 2 * 300)}" for _ in range(count))


def routed(label, body, seed=0):
    relay = f"relay{seed % 5}.{label}.example"
    return f"Received: from {relay} ([203.0.113.9]) by mx.example\nFrom: a@{relay}\nSubject: Hello\n{body}\n".encode()


def multipart(kind, *parts):
    return f"Content-Type: multipart/{kind}; boundary=b\n\n" + "".join(f"--b\n{part}\n" for part in parts) + "--b--"


PLACES = {
    "before": lambda text, other: f"{HTML}{other} {text}",
    "after": lambda text, other: f"{HTML}{text} {other}",
    "plain alternative": lambda text, other: multipart("alternative", PLAIN + other, HTML + text),
    "earlier HTML": lambda text, other: multipart("alternative", HTML + other, HTML + text),
    "attachment": lambda text, other: multipart(
        "mixed", HTML + text, f"Content-Disposition: attachment\n{PLAIN}{other}"
    ),
    "hidden": lambda text, other: f"{HTML}{text}<p hidden>{other}",
    "invitation": lambda text, other: multipart("alternative", HTML + text, f"Content-Type: text/calendar\n\n{other}"),
    "before the named root": lambda text, other: multipart(
        'related; start="<a>"', HTML + other, f"Content-ID: <a>\n{HTML}{text}"
    ),
    "related part": lambda text, other: multipart("related", HTML + text, HTML + other),
}
UNSHOWN = list(PLACES)[2:]
MAIL = [(routed(label, HTML + words(label, 80, n), n), label) for label in ("ham", "spam") for n in range(60)]


@pytest.fixture(scope="module")
def spam_filter(tmp_path_factory):
    with SpamFilter.open(tmp_path_factory.mktemp("padding") / "spamnb.db") as opened:
        opened.learn_many(MAIL)
        yield opened


@pytest.mark.parametrize("place", PLACES)
def test_innocent_words_do_not_excuse_spam(spam_filter, place):
    raw = routed("spam", PLACES[place](words("spam", 90, "new"), words("ham", 900, "new")))
    explanation = spam_filter.explain(raw)
    assert explanation.result == spam_filter.classify(raw)
    assert explanation.result.verdict == "spam"
    assert sum(each.pull for each in explanation.pulls) == pytest.approx(explanation.result.score)


def test_a_users_explanation_gives_the_shared_score_of_a_passage(db, spam_filter):
    raw = routed("spam", PLACES["after"](words("spam", 90, "new"), words("ham", 900, "new")))
    stores.learn(db, MAIL)
    with SpamFilter.open(db, user="bo") as layer:
        layer.learn(mail.UNSURE, "ham")
        shared = layer.explain(raw).shared_pulls
    assert sum(each.pull for each in shared) == pytest.approx(spam_filter.classify(raw).score)


def test_innocent_links_do_not_excuse_a_passage(db):
    links = " ".join(f"<a href='https://site{n}.example/page{n}'></a>" for n in range(40))
    stores.learn(db, [(raw + links.encode() * (label == "ham"), label) for raw, label in MAIL])
    padded = routed("spam", PLACES["after"](words("spam", 90, "new"), words("ham", 900, "new")))
    with SpamFilter.open(db) as spam_filter:
        bare, linked = (spam_filter.explain(raw) for raw in (padded, padded + links.encode()))
    assert linked.result.verdict == bare.result.verdict == "spam"
    assert not any(each.token.startswith("url:") for each in linked.pulls)


@pytest.mark.parametrize("place", UNSHOWN)
def test_what_is_not_shown_is_not_learned_but_hides_no_spam(spam_filter, place):
    innocent, hiding = (
        f"Subject: Hello\n{PLACES[place]('any1 any2', words(label, 90, 'new'))}" for label in ("ham", "spam")
    )
    assert not any(token.startswith("ham") for token in mail.tokens(innocent.encode()))
    assert spam_filter.classify(hiding.encode()).score > spam_filter.classify(innocent.encode()).score + 3


@pytest.mark.parametrize(
    "page",
    [
        "<p style='opacity:0;-webkit-opacity:1'>{}</p>",
        "<link rel=stylesheet href='data:text/css,p{{display:block}}'><p hidden>{}</p>",
        "<svg style='display:none'><text id=t y=20>{}</text></svg><svg><use href=#t /></svg>",
    ],
)
def test_a_short_spam_cannot_pass_for_a_preview(spam_filter, page):
    raw = routed("spam", HTML + page.format(words("spam", 55, "new")) + words("ham", 900, "new"))
    assert not any(token.startswith("spam") for token in mail.tokens(raw))
    assert spam_filter.classify(raw).verdict == "spam"


def test_ham_may_have_a_spammy_preview(spam_filter):
    raw = routed("ham", PLACES["hidden"](words("ham", 80, "new"), words("spam", 20, "new")))
    assert spam_filter.classify(raw).verdict == "ham"


@pytest.mark.parametrize("count", [10, 30, 31, 40])
def test_a_preview_scores_about_as_it_would_if_it_were_shown(spam_filter, count):
    preview, text = words("spam", count, "new"), words("ham", 900, "new")
    hidden, shown = (routed("spam", f"{HTML}<p {hiding}>{preview}</p>{text}") for hiding in ("hidden", ""))
    assert spam_filter.classify(hidden).score == pytest.approx(spam_filter.classify(shown).score, abs=0.5)


@pytest.mark.parametrize("padding", ["&zwnj; ", "&nbsp;&zwnj;", "&#847; &#8199; &shy;\n    ", "&#65279; "])
def test_padding_does_not_make_a_preview_long(padding):
    raw = routed("ham", PLACES["hidden"]("Your code is 1234. It lasts an hour.", f"Your code {padding * 150}"))
    reading = tokenizer.read(Message(raw))
    assert (reading.preview, len(reading.texts)) == (["your", "code"], 1)


def test_ham_may_quote_a_spam(spam_filter):
    assert (
        spam_filter.classify(routed("ham", f"\n{words('ham', 60, 'new')} {words('spam', 90, 'new')}")).verdict == "ham"
    )


@pytest.mark.parametrize(
    "body",
    [
        PLACES["before"](words("spam", 90, "new"), words("ham", 900, "new")),
        PLACES["hidden"](words("ham", 900, "new"), words("spam", 55, "new")),
    ],
    ids=["a passage", "a preview"],
)
def test_a_stored_message_scores_as_its_file_does_and_a_correction_takes(db, body):
    stores.learn(db, MAIL)
    raw = routed("spam", body)
    spamnb("train", "--ham", mail.write("junked.eml", raw))
    [(digest,)] = stores.sql(db, "SELECT digest FROM messages WHERE is_correction")
    for _ in range(2):
        file, stored = records("classify", "junked.eml", f"stored:{digest}")
        assert file["score"] == stored["score"] and file["verdict"] != "spam"
        spamnb("refit")


JUNKED_FOR_A_PART = {
    place: routed("spam", write(words("ham", 900, "new"), words("spam", 90, "new"))) for place, write in PLACES.items()
}


@pytest.mark.parametrize(
    ("raw", "stand_in", "said"),
    [
        (JUNKED_FOR_A_PART["after"], "passage", " one passage"),
        (JUNKED_FOR_A_PART["attachment"], "unshown", " a part that you may not see"),
        (routed("spam", HTML + words("spam", 50, "new")), None, ""),
    ],
    ids=["a passage", "an attachment", "the whole"],
)
def test_explain_says_what_stood_in_for_the_text(db, raw, stand_in, said):
    stores.learn(db, MAIL)
    path = mail.write("junked.eml", raw)
    assert spamnb("explain", path).stdout.partition("it scored")[2].partition(",")[0] == said
    [record] = records("explain", path)
    assert record["stand_in"] == stand_in
    assert (record["tokens"][0]["token"] == "(one passage decided)") == bool(stand_in)


@pytest.mark.parametrize("user", [None, "bo"])
@pytest.mark.parametrize("place", ["after", "plain alternative", "attachment", "hidden"])
def test_a_correction_of_ham_that_a_part_junked_outlasts_a_replay(db, place, user):
    stores.learn(db, MAIL)
    raw = JUNKED_FOR_A_PART[place]
    near_copy, spam = raw.replace(b"Hello", b"Hello again"), routed("spam", HTML + words("spam", 80, "other"), 1)
    with SpamFilter.open(db, user=user) as spam_filter:
        assert spam_filter.classify(near_copy).verdict == "spam"
        spam_filter.learn(raw, "ham")
        spam_filter.refit()
        assert spam_filter.classify(near_copy).verdict != "spam"
        assert spam_filter.classify(spam).verdict == "spam"


def test_forgetting_a_correction_takes_back_its_step_after_the_replay(db):
    stores.learn(db, MAIL)
    raw = JUNKED_FOR_A_PART["attachment"]
    with SpamFilter.open(db) as spam_filter:
        before = spam_filter.classify(raw).score
        spam_filter.learn(raw, "ham")
        spam_filter.refit()
        spam_filter.forget(raw)
        assert spam_filter.classify(raw).score == pytest.approx(before, abs=1.5)


def test_padded_spam_in_a_folder_of_ham_is_not_taken_for_a_correction(db):
    stores.learn(db, [*MAIL, (raw := JUNKED_FOR_A_PART["attachment"], "ham")])
    with SpamFilter.open(db) as spam_filter:
        assert spam_filter.classify(raw).verdict == "spam"


def test_undoing_a_correction_that_only_confirmed_a_label_moves_no_score(db):
    stores.learn(db, [*MAIL, (raw := JUNKED_FOR_A_PART["attachment"], "ham")])
    with SpamFilter.open(db) as spam_filter:
        before = spam_filter.classify(raw)
        assert spam_filter.learn(raw, "ham") == "known"
        spam_filter.undo()
        assert spam_filter.classify(raw) == before
        assert spam_filter.learn_many([(raw, "spam")]).moved == 1


def test_a_replay_owes_nothing_to_the_order_of_corrections(tmp_path):
    def scores(name, corrected):
        with SpamFilter.open(tmp_path / name) as spam_filter:
            spam_filter.learn_many(MAIL)
            for raw in corrected:
                spam_filter.learn(raw, "ham")
            spam_filter.refit()
            return [result.score for result in spam_filter.classify_many(JUNKED_FOR_A_PART.values())]

    corrected = [JUNKED_FOR_A_PART[place] for place in ("attachment", "hidden")]
    assert scores("one.db", corrected) == scores("other.db", corrected[::-1])


def test_alternatives_that_differ_are_a_token():
    text, other = (" ".join(prefix + letter for letter in "abcdefghijkl") for prefix in ("word", "other"))
    for plain, token in ((text, "alternatives:agree"), (other, "alternatives:differ")):
        assert token in mail.tokens(routed("spam", PLACES["plain alternative"](text, plain)))


@pytest.mark.parametrize("step", ["Body", "_reading"])
def test_a_message_that_fails_does_not_take_its_batch_along(trained, monkeypatch, step):
    real = getattr(tokenizer, step)
    monkeypatch.setattr(
        tokenizer, step, lambda message, *rest: [][0] if message.header("subject") == "bad" else real(message, *rest)
    )
    files = [mail.write(f"{n}.eml", raw) for n, raw in enumerate([mail.SPAM, mail.message(subject="bad"), mail.HAM])]
    classified, trained = spamnb("classify", *files, status=1), spamnb("train", "--ham", *files, status=1)
    assert [line.split()[0] for line in classified.stdout.splitlines()] == ["spam", "unsure", "ham"]
    for said in (classified.stderr, trained.stderr):
        assert "1.eml: a fault in spamnb kept a message from being read (IndexError in <lambda>" in said
    assert learned() == (22, 20)
