"""Generated texts, for sizes that no labelled set has."""

from typing import Any

import numpy as np
from scipy import sparse


def generated_counts(documents: int, topics: int = 100, words: int = 50_000) -> tuple[Any, Any]:
    """Texts of about 50 words by Zipf's law, less 100 stop words. A third are their topic's own."""
    rng = np.random.default_rng(0)
    truth = rng.integers(topics, size=documents)
    rows = np.arange(documents).repeat(rng.poisson(50, documents))
    frequencies = 1 / np.arange(101, words + 101)
    columns = rng.choice(words, len(rows), p=frequencies / frequencies.sum())
    shifts = np.where(rng.random(len(rows)) < 1 / 3, (truth[rows] + 1) * (words // topics), 0)
    places = rows, (columns + shifts) % words
    return sparse.csr_matrix((np.ones(len(rows)), places), (documents, words)), truth
