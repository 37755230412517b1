"""The classifier: score, explain, learn, unlearn and replay."""

import math
import sys
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

from spamnb.bayes.vectorizer import CountVectorizer
from spamnb.model import doubt, formulas
from spamnb.model.calibration import prior_spam_cutoff
from spamnb.model.counts import MemoryCounts, Shared, TokenCounts, TokenRow, Totals
from spamnb.model.document import Document, Tokens
from spamnb.model.example import Example, Fit
from spamnb.model.formulas import UNSEEN, Term, TermTotals, Vote

# NumPy takes longer to import than one message takes to classify or learn, so bulk work imports it when it starts.
if TYPE_CHECKING:
    from spamnb.model.corpus import Corpus
    from spamnb.model.term_table import TermTable

_MOST_CACHED_TERMS = 500_000
_SHARE_WORTH_A_TABLE = 0.1  # of the vocabulary: a run that has scored this many tokens will probably score many more
_LARGEST_TABLE = 4_000_000 if sys.hash_info.width == 64 else 0  # tokens, at about 50 bytes each in every process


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


class Breakdown(NamedTuple):
    """A score, taken apart."""

    score: float
    pulls: list[Pull]
    """Of every known token that was scored, strongest first. Less any discount, they add up to the score."""
    unseen: int
    stand_in: str | None
    caution: float
    """As in ``formulas.Decision``."""


class Classifier:
    """Scores and learns documents.

    Scoring needs both classes in ``all_totals``, which takes in any that are ``shared``. Terms are cached, so
    nothing else may change ``counts`` meanwhile.

    >>> classifier = Classifier()
    >>> for words, is_spam in [("lunch today", False), ("pills today", True)]:
    ...     fit = classifier.learn(Document.of(words.split()), is_spam)
    >>> [round(score, 2) for score in classifier.scores([Document.of([word]) for word in ("pills", "lunch", "today")])]
    [1.41, -1.41, 0.0]
    """

    def __init__(
        self,
        counts: TokenCounts | None = None,
        totals: Totals | None = None,
        vote: Vote = formulas.graded_vote,
        is_bulk: bool = False,
        shared: Shared | None = None,
    ) -> None:
        """``is_bulk`` allows a pause to read all the counts in a long run."""
        self.counts = counts or MemoryCounts()
        self._vote, self._is_bulk, self._shared = vote, is_bulk and not shared, shared
        self._set_totals(totals or Totals())

    def _set_totals(self, totals: Totals) -> None:
        self.totals = totals
        self.all_totals = totals.added_to(self._shared.totals) if self._shared else totals
        self._ratio = formulas.ratios(self.all_totals) if self.all_totals.has_both_classes else None
        self._cache: dict[str, Term] = {}
        self._table: TermTable | None = None
        self._tokens_scored = 0

    @property
    def cached_terms(self) -> int:
        return len(self._cache)

    def _rows(self, tokens: Sequence[str], own: list[TokenRow] | None = None) -> list[TokenRow]:
        """Our own rows, added to any that are shared."""
        own = self.counts.rows(tokens) if own is None else own
        if not self._shared:
            return own
        rows = {row[0]: row for row in self._shared.counts.rows(tokens)}
        for token, ham, spam, weight in own:
            _, more_ham, more_spam, more_weight = rows.get(token) or (token, 0, 0, 0.0)
            rows[token] = (token, ham + more_ham, spam + more_spam, weight + more_weight)
        return list(rows.values())

    def _remember(self, tokens: Iterable[str], rows: Iterable[TokenRow]) -> None:
        self._cache.update(dict.fromkeys(tokens, UNSEEN))
        if ratio := self._ratio:
            term, vote = formulas.term, self._vote
            self._cache.update({token: term(ratio(ham, spam), weight, vote) for token, ham, spam, weight in rows})

    def _term_totals(self, groups: Sequence[Tokens]) -> list[TermTotals]:
        if self._table:
            return self._table.term_totals(groups)
        self._tokens_scored += sum(map(len, groups))
        if missing := sorted(set[str]().union(*groups).difference(self._cache)):
            self._remember(missing, self._rows(missing))
        return [TermTotals.of(list(map(self._cache.__getitem__, tokens))) for tokens in groups]

    def scores(self, documents: Sequence[Document]) -> list[float]:
        """Return the score that decides each document's verdict, which is higher for spam."""
        self._prepare_cache()
        groups = [document.groups() for document in documents]
        totals = iter(self._term_totals(list(chain(*groups))))
        return [
            formulas.decision(document, list(islice(totals, len(own))), self._term_totals).score
            for document, own in zip(documents, groups, strict=True)
        ]

    def _prepare_cache(self) -> None:
        size = self.totals.vocabulary
        is_long_run = self._is_bulk and self._tokens_scored > _SHARE_WORTH_A_TABLE * size
        if is_long_run and size <= _LARGEST_TABLE and self._ratio and not self._table:
            from spamnb.model.term_table import TermTable

            self._table, self._cache = TermTable(self.counts.all_rows(), self._ratio, self._vote), {}
        elif len(self._cache) > _MOST_CACHED_TERMS:
            self._cache = {}

    def plain_score(self, document: Document) -> float:
        """Return the log odds of the textbook posterior, from the counts alone."""
        rows = self._rows(tokens := sorted(chain(*document.origins)))
        vectors = CountVectorizer().fit([[token for token, *_ in rows]]).transform([tokens])
        model = formulas.naive_bayes(self.all_totals, [(ham, spam) for _, ham, spam, _ in rows])
        [(ham, spam)] = model.predict_log_probability(vectors)
        return spam - ham

    def explain(self, document: Document) -> Breakdown:
        """Return a document's score, with each token's share of it."""
        decision = formulas.decision(document, self._term_totals(document.groups()), self._term_totals)
        score, groups, stand_in, caution = decision
        totals, pulls = self._term_totals(groups), []
        evidence_scale, emphasis_scales = formulas.scales(totals)
        for tokens, scale in zip(groups, emphasis_scales, strict=True):
            self._remember((), rows := self._rows(sorted(tokens)))
            for token, ham, spam, _ in sorted(rows):
                evidence, _, _, weighted, _ = self._cache[token]
                pulls.append(Pull(token, ham, spam, evidence * evidence_scale, weighted * scale))
        pulls.sort(key=lambda each: -abs(each.pull))
        return Breakdown(score, pulls, sum(map(len, groups)) - len(pulls), stand_in, caution)

    def learn(self, document: Document, is_spam: bool, may_doubt: bool = False) -> Fit:
        """Score a document, move its tokens' weights by one step, and count it, unless its label is doubted."""
        rows = self.counts.rows(tokens := document.tokens())
        self._remember(tokens, self._rows(tokens, rows))
        totals = self._term_totals(document.groups())
        origins, fit = totals[: len(document.origins)], Fit(None, 0.0)
        if self.all_totals.has_both_classes:
            whole, deciding = formulas.score(origins), formulas.decision(document, totals, self._term_totals).score
            if may_doubt and doubt.excess(is_spam, whole, self.all_totals) > 0:
                return Fit(deciding, 0.0, is_doubted=True)
            fit = Fit(deciding, formulas.step(is_spam, whole if is_spam else max(whole, deciding)))
        self._add(document, origins, is_spam, 1, fit.step)
        self._set_totals(self.totals.plus(is_spam, 1, len(tokens), len(tokens) - len(rows)))
        return fit

    def unlearn(self, document: Document, is_spam: bool, step: float) -> None:
        """Take a learned document out of the counts exactly, and take its step back as nearly as the rest allow."""
        tokens = document.tokens()
        others = [
            (token, ham - (not is_spam), spam - is_spam, weight)
            for token, ham, spam, weight in self.counts.rows(tokens)
            if ham + spam > 1
        ]
        self._set_totals(self.totals.plus(is_spam, -1, -len(tokens), len(others) - len(tokens)))
        self._remember(tokens, self._rows(tokens, others))
        self._add(document, self._term_totals(document.origins), is_spam, -1, -step)
        self._cache = {}

    def _add(self, document: Document, origins: Sequence[TermTotals], is_spam: bool, count: int, step: float) -> None:
        ham, spam = (0, count) if is_spam else (count, 0)
        changes = [(token, ham, spam, 0.0) for token in document.unscored]
        for tokens, scale in zip(document.origins, formulas.scales(origins)[1], strict=True):
            changes += [(token, ham, spam, step * scale * math.sqrt(self._cache[token][2])) for token in tokens]
        self.counts.add(sorted(changes))

    def corpus_of(self, examples: Iterable[Example]) -> "Corpus":
        """Count examples for a replay."""
        from spamnb.model.corpus import Corpus

        return Corpus(examples, self._shared)

    def replay(
        self,
        corpus: "Corpus",
        origin_of: Callable[[str], int | None] = lambda _: 0,
        document_of: Callable[[str], Document] | None = None,
        is_link: Callable[[str], bool] = lambda _: False,
    ) -> dict[str, Fit]:
        """Discard everything and learn a corpus, in a way that owes nothing to its order. Return the fits by digest.

        ``origin_of`` gives a token's place in a document's ``origins``, or None if it is not scored. ``document_of``
        gives a document by its digest, where its passages are needed. ``is_link`` tells a document's ``links``.
        """
        from spamnb.model.replay import Replay

        weights, fits = Replay(corpus, origin_of, document_of, is_link, self._vote).fit()
        self.counts.replace(corpus.rows(weights))
        self._set_totals(corpus.totals)
        fit_of = dict(zip(corpus.digests, fits, strict=True))
        if document_of and self.all_totals.has_both_classes:
            # Other ham that a passage decides may be padded spam in the wrong folder.
            for digest in corpus.certain_ham():
                fit = fit_of[digest]
                fit_of[digest] = fit._replace(step=fit.step + self._step_against_stand_in(document_of(digest)))
        return fit_of

    def _step_against_stand_in(self, ham: Document) -> float:
        """A replay steps by whole scores, which can leave a passage or an unshown text to junk a ham once more."""
        self._prepare_cache()
        totals = self._term_totals(ham.groups())
        cutoff = prior_spam_cutoff(self.all_totals.ham, self.all_totals.spam)
        if step := formulas.step_against_stand_in(formulas.decision(ham, totals, self._term_totals), cutoff):
            self._add(ham, totals[: len(ham.origins)], False, 0, step)
            self._cache = {}
        return step
