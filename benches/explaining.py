"""Measure `stability`, `layout`, `describe` and `report`, for docs/explaining.md.

    python benches/explaining.py stability REAL   against true classes, and on made-up sets
    python benches/explaining.py layout REAL      neighbours kept, beside umap-learn alone
    python benches/explaining.py cost             processor times, and a report's size

REAL is a folder of labelled sets, as real_sets.py describes.
"""

import argparse
import io
import time
from collections.abc import Callable
from pathlib import Path

import generators
import numpy as np
import real_sets
from scipy.stats import spearmanr
from scipy.stats.contingency import crosstab

import graftwood as gw

FEWEST_CLASSES = 10
NEIGHBORS = 15
LAYOUT_SETS = ("banking77", "mnist", "pbmc3k", "pendigits", "penguins")


def agreement(result: gw.Clustering, classes: np.ndarray) -> float:
    """How well stability ranks the clusters by their best overlap with a true class."""
    table = crosstab(result.labels[classes >= 0], classes[classes >= 0])
    either = table.count.sum(axis=0) + table.count.sum(axis=1, keepdims=True) - table.count
    overlaps = (table.count / either).max(axis=1)
    return spearmanr(result.stability()[table.elements[0]], overlaps).statistic


def stability(folder: Path) -> None:
    print("Spearman correlation, with the number of clusters given and chosen")
    scores = []
    for data in real_sets.load(folder):
        if data.n_classes >= FEWEST_CLASSES:
            chosen = gw.chameleon(data.points, metric=data.metric)
            scores.append(
                [agreement(r, data.classes) for r in (chosen.cut(data.n_classes), chosen)]
            )
            print(f"  {data.name:16} {scores[-1][0]:5.2f} {scores[-1][1]:5.2f}")
    print(f"  mean, but for nan (one cluster): {np.nanmean(scores, axis=0).round(2)}")

    rng, forced, far = np.random.default_rng(0), [], []
    for n_rows in (500, 5_000):
        for n_columns in (2, 5, 20, 100):
            blob = gw.chameleon(points := rng.normal(size=(n_rows, n_columns)))
            forced += [blob.cut(count).stability().mean() for count in (2, 3, 5, 10)]
            points[:, 0] += 30 * rng.integers(5, size=n_rows)
            far += gw.chameleon(points, 5).stability().tolist()
    print(f"Forced on one Gaussian: mean {np.mean(forced):.2f}, highest mean {max(forced):.2f}")
    print(f"Far blobs: lowest {min(far):.3f}")


def layout(folder: Path) -> None:
    from umap import UMAP

    print(f"Share of {NEIGHBORS} neighbours kept: ours, umap-learn's alone, and the ratio")
    for data in real_sets.load(folder):
        if data.name in LAYOUT_SETS:
            true = gw.knn(data.points, NEIGHBORS, metric=data.metric).indices[:, :, None]
            alone = UMAP(metric=data.metric, compatibility_layout=False, random_state=0)
            ours, theirs = (
                (true == gw.knn(places, NEIGHBORS).indices[:, None]).any(axis=2).mean()
                for places in (
                    gw.chameleon(data.points, metric=data.metric).layout(),
                    alone.fit_transform(data.points),
                )
            )
            print(f"  {data.name:16} {ours:.3f} {theirs:.3f} {ours / theirs:.3f}", flush=True)


def processor_time(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def cost() -> None:
    rng = np.random.default_rng(0)
    topics, labels = generators.generate("topics", 70_000, 0)
    points = (topics @ rng.normal(size=(topics.shape[1], 384))).astype(np.float32)
    words = (rng.zipf(1.3, (len(points), 12)) + 50 * labels[:, None]) % 20_000
    texts = [" ".join(f"w{word}" for word in row) for row in words]
    result = gw.chameleon(points, 100, metric="cosine")
    calls = {
        "fit": lambda: gw.chameleon(points, 100, metric="cosine"),
        "describe": result.describe,
        "describe with texts": lambda: result.describe(texts=texts),
        "stability": result.stability,
    }
    for name, call in calls.items():
        print(f"{name}: {processor_time(call):.1f} s", flush=True)

    places = generators.generate("overlapping", 10**6, 0)[0]
    long_texts = np.array([" ".join([text] * 12) for text in texts], object)
    gw.chameleon(places, 200).report(
        page := io.BytesIO(), texts=rng.choice(long_texts, len(places))
    )
    print(f"A report on a million rows with long texts: {page.tell() / 1e6:.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    for command in (stability, layout, cost):
        options = commands.add_parser(command.__name__)
        options.set_defaults(command=command)
        if command is not cost:
            options.add_argument("folder", type=Path, metavar="REAL")
    given = vars(parser.parse_args())
    given.pop("command")(**given)


if __name__ == "__main__":
    main()
