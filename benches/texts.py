"""Generated texts, for sizes that no labelled set has."""

from typing import Any

import numpy as np
from scipy import sparse


def generated_counts(documents: int, words: int = 50_000) -> Any:
    """Texts of about 50 words, drawn by Zipf's law less its 100 stop words. They have no topics."""
    rng = np.random.default_rng(0)
    rows = np.arange(documents).repeat(rng.poisson(50, documents))
    frequencies = 1 / np.arange(101, words + 101)
    columns = rng.choice(words, len(rows), p=frequencies / frequencies.sum())
    return sparse.csr_matrix((np.ones(len(rows)), (rows, columns)), (documents, words))
