"""The words and pairs of words that are common in a cluster's texts and rare in the others."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from graftwood._extras import needs_extra
from graftwood._types import Doubles, Integers

with needs_extra("sklearn", "Finding keywords"):
    from scipy.sparse import csr_array
    from sklearn.feature_extraction.text import CountVectorizer

_MOST_KEYWORDS = 6
_CANDIDATES = 40
# A keyword is at least this many times as common in its cluster as outside.
_LEAST_LIFT = 1.5
# Chance gives a term more about one time in a hundred.
_LEAST_SURPRISE = 3
# The start of a long text says what it is about.
_MOST_CHARACTERS = 2_000
# A pair stands for one of its words if it is in this share of the cluster's texts with that word.
_PAIR_SHARE = 0.5

# Chinese and Japanese have no spaces, so each character is a word, and pairs do the rest.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
# Accents and the vowel signs of Arabic, Indian and Thai scripts, which \w leaves out.
_MARKS = "\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0970-\u0eff"
_LETTER = rf"(?:[^\W{_UNSPACED}]|[{_MARKS}])"
# "top up" and "log-out" are one word each. A stop is an empty word, so that no pair spans it.
_WORD = re.compile(
    rf"([{_UNSPACED}]|{_LETTER}+(?:'\w+)?(?: (?:up|out|off|down|back)s?\b)?)|[.,;:!?()\u3001\u3002]"
)
_SPACE_AMID_UNSPACED = re.compile(rf"(?<=[{_UNSPACED}]) (?=[{_UNSPACED}])")
_ENDING = re.compile(r"(?<=...)(?:'s|ing|ie[sd]|ed|es|s|e|y)$")

# In other languages, such words fall behind because every cluster has them. scikit-learn's English
# list would also take "bill", "interest", "system" and both halves of "top up".
_FILLERS = frozenset(
    """a about after all also am an and any are as at be because been before being but by can could
    did do does doing for from get got had has have having he her here him his how i i'd i'll i'm
    i've if im in into is it it's its just me my of on or our please she should so some than that
    that's the their them then there there's these they this those to us was we were what what's
    when where which while who why will with would you your""".split()  # noqa: SIM905
)
# These say something only beside another word.
_NEGATION = re.compile(r"not?|\w+n't")


class Keywords:
    """Texts, made ready to describe any labelling of them."""

    def __init__(self, texts: Sequence[str]) -> None:
        vectorizer = CountVectorizer(analyzer=_terms, binary=True, dtype=np.int32)
        # It refuses to find nothing, so one more text has a term, which no cluster counts.
        self._has_term = vectorizer.fit_transform([*texts, "term"])[:-1]
        self._terms = vectorizer.get_feature_names_out()
        self._totals = np.asarray(self._has_term.sum(axis=0)).ravel()

    def of(self, labels: Integers, n_clusters: int) -> list[list[str]]:
        """Each cluster's keywords, the most telling first."""
        rows = np.flatnonzero(labels >= 0)
        sizes = np.bincount(labels[rows], minlength=n_clusters)
        is_member = csr_array((np.ones(len(rows)), (labels[rows], rows)), (n_clusters, len(labels)))
        counts = csr_array(is_member @ self._has_term)
        counts.sort_indices()
        found = []
        for size, (start, end) in zip(sizes.tolist(), pairwise(counts.indptr), strict=True):
            terms, count = counts.indices[start:end], counts.data[start:end]
            score = count
            # With no other texts to differ from, the commonest terms are the best.
            if size < len(labels):
                expected = size * (self._totals[terms] - count + 0.5) / (len(labels) - size + 1)
                score = _surprise(count, expected) * (count >= min(2, size))
            best = np.argsort(-score, kind="stable")[:_CANDIDATES]
            best = best[score[best] > 0]
            found.append(_varied(dict(zip(self._terms[terms[best]], count[best], strict=True))))
        return found


def _surprise(count: Doubles, expected: Doubles) -> Doubles:
    """The log-likelihood ratio of a term's count, or 0 if it is no keyword."""
    ratio = count * np.log(count / expected) - (count - expected)
    return np.where((count >= _LEAST_LIFT * expected) & (ratio >= _LEAST_SURPRISE), ratio, 0)


def _terms(text: str) -> list[str]:
    plain = text[:_MOST_CHARACTERS].lower().replace("\u2019", "'").replace("-", " ")
    words = ["" if w.partition(" ")[0] in _FILLERS else w for w in _WORD.findall(plain)]
    pairs = [f"{one} {other}" for one, other in pairwise(words) if one and other]
    return [word for word in words if len(word) > 1 and not _NEGATION.fullmatch(word)] + pairs


def _varied(counts: dict[str, float]) -> list[str]:
    """The first few terms that each bring a new word."""
    chosen: list[str] = []
    said: set[str] = set()
    for term, count in counts.items():
        pairs = (p for p in counts if f" {term} " in f" {p} " and p != term)
        fuller = next((pair for pair in pairs if counts[pair] >= _PAIR_SHARE * count), term)
        for candidate in (fuller, term):
            if said.isdisjoint(stems := {_ENDING.sub("", word) for word in candidate.split()}):
                chosen.append(_SPACE_AMID_UNSPACED.sub("", candidate))
                said |= stems
    return chosen[:_MOST_KEYWORDS]
