"""The classifier: score, explain, learn, unlearn and replay."""

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from spamnb.bayes.vectorizer import CountVectorizer
from spamnb.model import doubt, formulas
from spamnb.model.counts import MemoryCounts, TokenCounts, TokenRow, Totals
from spamnb.model.formulas import UNSEEN, Term, TermTotals

# NumPy takes longer to import than one message takes to classify or learn, so bulk work imports it when it starts.
if TYPE_CHECKING:
    from spamnb.model.term_table import TermTable

_MOST_CACHED_TERMS = 500_000
_SHARE_WORTH_A_TABLE = 0.1  # of the vocabulary: a run that has scored this many tokens will probably score many more
_LARGEST_TABLE = 2_000_000  # tokens, at about 150 bytes each in every process


class Example(NamedTuple):
    """A message to learn in bulk."""

    digest: str
    """Hexadecimal. It shuffles the examples the same way every time."""
    is_spam: bool
    lines: bytes
    """Its distinct tokens, sorted, in UTF-8, each ending a line. Strings would take ten times the memory."""
    is_certain: bool = False
    """Whether its label is beyond doubt."""


class Fit(NamedTuple):
    """What learning did with one message."""

    score: float | None
    """From the other messages alone. None if a class was empty."""
    step: float
    is_doubted: bool = False
    """If so it is in neither the counts nor the weights."""


class Pull(NamedTuple):
    """One token's share of a score."""

    token: str
    ham: int
    spam: int
    """The numbers of learned ham and spam that hold the token."""
    evidence: float
    adjustment: float
    """The part that comes from its learned weight."""

    @property
    def pull(self) -> float:
        return self.evidence + self.adjustment


class Classifier:
    """Scores and learns messages, each given as its distinct tokens, of which there is at least one.

    Scoring needs both classes in ``totals``. Terms are cached, so nothing else may change ``counts`` meanwhile.

    >>> classifier = Classifier()
    >>> _ = classifier.learn(["lunch", "today"], is_spam=False), classifier.learn(["pills", "today"], is_spam=True)
    >>> [round(score, 2) for score in classifier.scores([["pills"], ["lunch"], ["today"]])]
    [1.58, -1.58, 0.0]
    """

    def __init__(self, counts: TokenCounts | None = None, totals: Totals | None = None, is_bulk: bool = False) -> None:
        """``is_bulk`` allows a pause to read all the counts, once a run of scoring has proved long."""
        self.counts = counts or MemoryCounts()
        self._is_bulk = is_bulk
        self._set_totals(totals or Totals())

    def _set_totals(self, totals: Totals) -> None:
        self.totals = totals
        self._ratio = formulas.ratios(totals) if totals.has_both_classes else None
        self._cache: dict[str, Term] = {}
        self._table: TermTable | None = None
        self._tokens_scored = 0

    def _terms(self, rows: Iterable[TokenRow]) -> dict[str, Term]:
        if (ratio := self._ratio) is None:
            return {}
        return {token: formulas.rounded(formulas.term(ratio(ham, spam), weight)) for token, ham, spam, weight in rows}

    def scores(self, messages: Sequence[Collection[str]]) -> list[float]:
        """Return each message's score, which is higher for spam."""
        if table := self._table_if_worthwhile():
            return [totals.score for totals in table.term_totals(messages)]
        self._tokens_scored += sum(map(len, messages))
        if len(self._cache) > _MOST_CACHED_TERMS:
            self._cache = {}
        missing = sorted(set[str]().union(*messages).difference(self._cache))
        known = self._terms(self.counts.rows(missing))
        self._cache.update(dict.fromkeys(missing, UNSEEN))
        self._cache.update(known)
        return [TermTotals.of(list(map(self._cache.__getitem__, tokens))).score for tokens in messages]

    def _table_if_worthwhile(self) -> "TermTable | None":
        size = self.totals.vocabulary
        is_long_run = self._is_bulk and self._tokens_scored > _SHARE_WORTH_A_TABLE * size
        if is_long_run and size <= _LARGEST_TABLE and self._ratio and not self._table:
            from spamnb.model.term_table import TermTable

            self._table, self._cache = TermTable(self.counts.all_rows(), self._ratio), {}
        return self._table

    def plain_score(self, tokens: Sequence[str]) -> float:
        """Return the log odds of the textbook posterior, from the counts alone."""
        rows = self.counts.rows(tokens)
        vectors = CountVectorizer().fit([[token for token, *_ in rows]]).transform([tokens])
        model = formulas.naive_bayes(self.totals, [(ham, spam) for _, ham, spam, _ in rows])
        [(ham, spam)] = model.predict_log_probability(vectors)
        return spam - ham

    def explain(self, tokens: Sequence[str]) -> tuple[float, list[Pull]]:
        """Return the score, and the pull of every known token, strongest first. The pulls add up to the score."""
        rows = sorted(self.counts.rows(tokens))
        terms = self._terms(rows)
        totals = TermTotals.of([terms.get(token, UNSEEN) for token in tokens])
        pulls = [
            Pull(token, ham, spam, evidence * totals.evidence_scale, weighted * totals.emphasis_scale)
            for (token, ham, spam, _), (evidence, _, _, weighted) in zip(rows, terms.values(), strict=True)
        ]
        return totals.score, sorted(pulls, key=lambda each: -abs(each.pull))

    def learn(self, tokens: Sequence[str], is_spam: bool, may_doubt: bool = False) -> Fit:
        """Score a message, move its tokens' weights by one step, and count it, unless its label is doubted."""
        rows = self.counts.rows(tokens)
        known = self._terms(rows)
        terms = [known.get(token, UNSEEN) for token in tokens]
        score = TermTotals.of(terms).score if self.totals.has_both_classes else None
        if may_doubt and score is not None and doubt.excess(is_spam, score, self.totals) > 0:
            return Fit(score, 0.0, is_doubted=True)
        step = 0.0 if score is None else formulas.step(is_spam, score)
        self._add(tokens, terms, is_spam, 1, step)
        self._set_totals(self.totals.plus(is_spam, 1, len(tokens), len(tokens) - len(rows)))
        return Fit(score, step)

    def unlearn(self, tokens: Sequence[str], is_spam: bool, step: float) -> None:
        """Take a learned message out of the counts exactly, and take its step back as nearly as the rest allow."""
        others = [
            (token, ham - (not is_spam), spam - is_spam, weight)
            for token, ham, spam, weight in self.counts.rows(tokens)
            if ham + spam > 1
        ]
        self._set_totals(self.totals.plus(is_spam, -1, -len(tokens), len(others) - len(tokens)))
        known = self._terms(others)
        self._add(tokens, [known.get(token, UNSEEN) for token in tokens], is_spam, -1, -step)

    def _add(self, tokens: Sequence[str], terms: Sequence[Term], is_spam: bool, count: int, step: float) -> None:
        ham, spam = (0, count) if is_spam else (count, 0)
        shares = formulas.shares_of_step(terms)
        self.counts.add((token, ham, spam, step * share) for token, share in zip(tokens, shares, strict=True))

    def replay(self, examples: Iterable[Example]) -> dict[str, Fit]:
        """Discard everything and learn these, in a way that owes nothing to their order. Return the fits by digest."""
        from spamnb.model import replay

        corpus = replay.Corpus(examples)
        weights, fits = replay.fit(corpus)
        self.counts.replace(corpus.rows(weights))
        self._set_totals(corpus.totals)
        return dict(zip(corpus.digests, fits, strict=True))
