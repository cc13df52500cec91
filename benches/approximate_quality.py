"""Scores `chameleon` with approximate search beside exact search, on labelled data.

    python benches/approximate_quality.py [EMBEDDINGS.npy LABELS.npy]

The files are those that embed_descriptions.py writes. The other sets are generated.
"""

import sys
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

import graftwood as gw

ROWS = 40_000


def mixture(seed: int, dimensions: int, spread: float) -> tuple[NDArray, NDArray]:
    """Fifteen overlapping clusters of unequal size, bent through 128 columns."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(15, ROWS, p=rng.dirichlet(np.full(15, 3)))
    latent = rng.normal(size=(ROWS, dimensions)) + rng.normal(0, spread, (15, dimensions))[labels]
    return np.tanh(latent @ rng.normal(0, 0.1, (dimensions, 128))).astype(np.float32), labels


def labelled_sets() -> Iterator[tuple[str, NDArray, NDArray]]:
    for dimensions, spread in [(8, 2.5), (12, 1.5), (16, 1.2), (24, 1.0)]:
        for seed in range(2):
            yield f"{dimensions} dimensions, seed {seed}", *mixture(seed, dimensions, spread)
    if len(sys.argv) == 3:
        yield "embeddings", np.load(sys.argv[1]), np.load(sys.argv[2])


def main() -> None:
    differences = []
    for name, points, labels in labelled_sets():
        n_clusters = len(np.unique(labels))
        fits = [gw.chameleon(points, n_clusters, metric="cosine", exact=e) for e in (True, False)]
        exact, rough = (gw.compare(labels, fit.labels).adjusted_rand for fit in fits)
        note = " (the search was exact all the same)" if fits[1].exact else ""
        print(f"{name}: ARI {exact:.3f} exact, {rough:.3f} approximate{note}", flush=True)
        differences.append(rough - exact)
    print(f"mean difference {np.mean(differences):+.4f}, worst {min(differences):+.4f}")


if __name__ == "__main__":
    main()
