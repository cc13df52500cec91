"""Every platform gives the labels whose hashes are in fixtures/label-hashes.txt.

label_hashes.rs checks the same file. After a change that is meant to alter results, run
`make hashes`, which runs this file as a script.
"""

from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array

import graftwood as gw

FILE = Path(__file__).parent / "fixtures/label-hashes.txt"
HEADER, *CASES = FILE.read_text(encoding="utf-8").splitlines()
RULES = {"adaptive": gw.Adaptive(), "product": gw.Product(), "thresholds": gw.Thresholds(0.5, 0.5)}
GROUPS, RANK = 6, 8
LEVELS = (2, 20, 200)


def draws(stream, rows, columns):
    """Whole numbers from -100 to 100, by SplitMix64's mixing of their positions."""
    bits = np.arange(rows * columns, dtype=np.uint64) + np.uint64(stream << 32)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
    return ((bits >> np.uint64(32)).astype(np.int64) % 201 - 100).reshape(rows, columns)


def points(form, rows, columns):
    """Overlapping groups. Integer arithmetic and one division give the same bits everywhere."""
    centres = 2 * draws(1, GROUPS, RANK)[np.arange(rows) % GROUPS]
    whole = (centres + draws(2, rows, RANK) + draws(3, rows, RANK)) @ draws(4, RANK, columns)
    if form == "whole":
        return whole // 8000
    if form == "positive":
        return np.maximum(whole - 9000, 0) / 300_007
    return (whole / 300_007).astype(form)


def hash_of(search, method, metric, form, rows, columns):
    """FNV-1a over the labels of several levels, and the bits of the outlier scores."""
    X = points(form, int(rows), int(columns))
    X = csr_array(X) if search == "sparse" else X
    if method == "priority":
        result, arrays = gw.priority_mst(X, 1), []
    else:
        exact = search != "approximate"
        result = gw.chameleon(X, rule=RULES[method], metric=metric, exact=exact)
        assert result.exact == exact
        arrays = [result.labels, result.outlier_scores.view(np.uint64)]
    state = 0xCBF29CE484222325
    for array in [*arrays, *(result.cut(level).labels for level in LEVELS)]:
        for word in array.tolist():
            state = (state ^ word) * 0x100000001B3 % 2**64
    return f"{state:016x}"


@pytest.mark.parametrize("line", CASES, ids=lambda line: line.rpartition(" ")[0])
def test_labels_are_those_of_every_other_platform(line):
    *case, expected = line.split()
    assert hash_of(*case) == expected


if __name__ == "__main__":
    cases = [line.split()[:-1] for line in CASES]
    lines = [HEADER, *(" ".join([*case, hash_of(*case)]) for case in cases)]
    FILE.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")
