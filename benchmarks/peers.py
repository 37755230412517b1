"""Other filters at their defaults, with results in the form that spamnb's metrics take."""

import email
import subprocess
import tempfile
from contextlib import contextmanager

import webencodings
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

from spamnb import Classification
from spamnb.evaluation.metrics import Outcome
from spamnb.message.canonical import Message
from spamnb.sources.items import Item

# The lowest (1-ROCA)% on record, under online, split, future and cold, of Debian 12's bogofilter, SpamAssassin's and
# rspamd's Bayes alone, CRM114, scikit-learn's MultinomialNB, a linear SVM and logistic regression on byte 4-grams.
BEST_ON_RECORD = {
    "spamassassin": (0.1396, 0.0377, 0.6709, 0.5175),
    "enron1": (0.4931, 0.0752, 0.4871, 0.8666),
    "enron5": (0.1362, 0.0084, 0.1105, 0.1002),
    "chinese": (0.1766, 0.0337, 0.0175, 0.4105),
    "sms": (2.2094, 0.6169, 0.4403, 1.4468),
}
_REGISTER = {"ham": "-n", "spam": "-s"}
_SPAM_CUTOFF, _HAM_CUTOFF = 0.99, 0.45  # bogofilter's defaults; -TT gives all the digits, but no verdict


def _bogofilter(folder, flag, messages):
    paths = "".join(f"{message.source}\n" for message in messages)
    command = ["bogofilter", "-C", "-d", folder, flag, "-b"]
    return subprocess.run(command, input=paths, capture_output=True, text=True).stdout


def _bogofilter_outcomes(folder, messages):
    scores = {}
    for line in _bogofilter(folder, "-TT", messages).splitlines():
        path, _, score = line.rpartition(" ")
        scores.setdefault(path.strip(), float(score))
    for message in messages:
        score = scores[message.source] if scores else 0.52  # it has no answer until it has a word list
        verdict = "spam" if score >= _SPAM_CUTOFF else "ham" if score <= _HAM_CUTOFF else "unsure"
        yield Outcome(message.label, Classification(verdict, score, score))


def bogofilter(training, test):
    with tempfile.TemporaryDirectory() as folder:
        for label, flag in _REGISTER.items():
            _bogofilter(folder, flag, [message for message in training if message.label == label])
        return list(_bogofilter_outcomes(folder, test))


def bogofilter_online(messages):
    outcomes = []
    with tempfile.TemporaryDirectory() as folder:
        for message in messages:
            outcomes += _bogofilter_outcomes(folder, [message])
            _bogofilter(folder, _REGISTER[message.label], [message])
    return outcomes


@contextmanager
def bogofilter_in_use(first):
    """As ``daily.spamnb``."""
    with tempfile.TemporaryDirectory() as folder:

        def learn(label, *paths):
            _bogofilter(folder, _REGISTER[label], [Item(str(path), b"") for path in paths])

        def classify(paths):
            return [each.result for each in _bogofilter_outcomes(folder, [Item(str(path), b"") for path in paths])]

        for label in _REGISTER:
            learn(label, *(path for each, path in first if each == label))
        yield classify, learn


def scikit_learn(training, test):
    vectorizer = CountVectorizer()
    model = MultinomialNB().fit(vectorizer.fit_transform(map(_text, training)), [each.label for each in training])
    rows = vectorizer.transform(map(_text, test))
    scores = model.predict_joint_log_proba(rows) @ [-1, 1]
    return [
        Outcome(message.label, Classification("spam" if score > 0 else "ham", probability, score))
        for message, score, probability in zip(test, scores, model.predict_proba(rows)[:, 1], strict=True)
    ]


def part_text(part):
    encoding = webencodings.lookup(part.get_content_charset() or "") or "latin1"
    return webencodings.decode(part.get_payload(decode=True) or b"", encoding)[0]


def _text(message):
    with open(message.source, "rb") as file:
        raw = file.read()
    parts = [part for part in email.message_from_bytes(raw).walk() if part.get_content_maintype() == "text"]
    return "\n".join([Message(raw).header("subject"), *map(part_text, parts)])
