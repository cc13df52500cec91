"""Score the published rules on the four data sets of the CHAMELEON paper.

    python benches/published_rules.py BATTERY

BATTERY is a checkout of github.com/gagolews/clustering-data-v1. The score is the adjusted Rand
index over the rows that are not noise. A rotation changes no distance, but it does change the
order of the vertices, and so shows how much of a result is luck.
"""

import argparse
from pathlib import Path

import numpy as np

import graftwood as gw

SETS = ("t4_8k", "t5_8k", "t7_10k", "t8_8k")
EXTRA_LEVELS = 7
ROTATIONS = 10


def measure(points: np.ndarray, truth: np.ndarray) -> tuple[float, float, int]:
    """Return Product's score at K and at its best level, and where Thresholds stops."""
    k, clean = truth.max(), truth > 0
    result = gw.chameleon(points, k, rule=gw.Product())
    cuts = (result.cut(k + extra) for extra in range(EXTRA_LEVELS + 1))
    scores = [gw.compare(truth[clean], cut.labels[clean]).adjusted_rand for cut in cuts]
    return scores[0], max(scores), gw.chameleon(points, rule=gw.Thresholds(0.5, 0.5)).n_clusters


def rotation(angle: float) -> np.ndarray:
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("battery", type=Path)
    folder = parser.parse_args().battery / "other"

    print(f"As given, with the range over {ROTATIONS} rotations in brackets\n")
    print(f"| set | K | Product at K | at the best level to K + {EXTRA_LEVELS} | Thresholds |")
    print("| --- | --- | --- | --- | --- |")
    for name in SETS:
        points = np.loadtxt(folder / f"chameleon_{name}.data.gz")
        truth = np.loadtxt(folder / f"chameleon_{name}.labels0.gz", dtype=int)
        runs = np.array([measure(points @ rotation(angle), truth) for angle in range(ROTATIONS)])
        cells = [
            f"{values[0]:{form}} ({values.min():{form}}-{values.max():{form}})"
            for values, form in zip(runs.T, (".2f", ".2f", ".0f"), strict=True)
        ]
        print(f"| {name} | {truth.max()} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
