"""Score the default CHAMELEON beside its peers, and print Markdown tables.

    python benches/quality.py BATTERY       the public battery, and scikit-learn's digits
    python benches/quality.py --generated   seeded sets of 1,000 to 1,000,000 rows

BATTERY is a checkout of github.com/gagolews/clustering-data-v1. Every method runs with its
defaults on the raw coordinates. A set's score is the adjusted Rand index (ARI) over the rows that
are not noise, for the best of its reference partitions. Peers that are not installed are left out.
"""

import argparse
import importlib
import importlib.util
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import generators
import numpy as np
from generators import Labels, Points
from scipy.stats import ortho_group
from sklearn.datasets import load_digits

import graftwood as gw

SUITES = ("fcps", "graves", "other", "sipu", "wut", "uci")
LARGE = ("sipu/birch1", "sipu/birch2", "sipu/worms_2")
MOST_SHAPE_ROWS = 10_000
GOOD = 0.95
ROTATIONS = 5

# No constant of the rule was chosen with these seeds in view.
SEEDS = range(1000, 1005)
# Larger sets leave out the families on which the peers take quadratic time.
ALL_FAMILY_ROWS = (1_000, 10_000)
FEW_COLUMN_ROWS = (1_000, 10_000, 100_000, 1_000_000)

Method = Callable[[Points, int], Labels]
"""Labels some points, given the true number of clusters."""


@dataclass(frozen=True)
class Problem:
    name: str
    group: str
    points: Points
    references: list[Labels]

    def score(self, method: Method) -> float:
        found = {k: method(self.points, k) for k in {int(y.max()) for y in self.references}}
        return max(
            gw.compare(y[y > 0], found[y.max()][y > 0]).adjusted_rand for y in self.references
        )

    def noise_f1(self, method: Method) -> float:
        noise = self.references[0] == 0
        flagged = method(self.points, int(self.references[0].max())) < 0
        return float(2 * (noise & flagged).sum() / (noise.sum() + flagged.sum()))

    def rotated(self, seed: int) -> "Problem":
        rotation = ortho_group.rvs(self.points.shape[1], random_state=seed)
        return replace(self, points=self.points @ rotation)


def peer(path: str, k_as: str | None, **options: Any) -> dict[str, Method]:
    """An estimator under its class's name, or nothing if it is not installed."""
    module, _, name = path.rpartition(".")
    if importlib.util.find_spec(module) is None:
        return {}
    estimator = getattr(importlib.import_module(module), name)
    return {name: lambda X, k: estimator(**options, **{k_as: k} if k_as else {}).fit_predict(X)}


HDBSCAN = peer("sklearn.cluster.HDBSCAN", None, min_cluster_size=15)
GRAPH_METHODS: dict[str, Method] = {
    "graftwood": lambda X, k: gw.chameleon(X, k).labels,
    **peer("lumbermark.Lumbermark", "n_clusters"),
    **peer("genieclust.Genie", "n_clusters"),
}
TOLD_K = {
    **GRAPH_METHODS,
    **peer("sklearn.mixture.GaussianMixture", "n_components", n_init=3, random_state=0),
    **peer("sklearn.cluster.KMeans", "n_clusters", n_init=3, random_state=0),
}
NOT_TOLD_K: dict[str, Method] = {"graftwood": lambda X, _: gw.chameleon(X).labels, **HDBSCAN}
NOISE_FINDERS: dict[str, Method] = {
    "graftwood": lambda X, k: gw.chameleon(X, k, noise=True).labels,
    **peer("deadwood.Deadwood", None),
    **HDBSCAN,
}


def battery(folder: Path) -> Iterator[Problem]:
    for file in sorted(file for suite in SUITES for file in folder.glob(f"{suite}/*.data.gz")):
        stem = file.name.removesuffix(".data.gz")
        name, points = f"{file.parent.name}/{stem}", np.loadtxt(file, ndmin=2)
        if name in LARGE or len(points) <= MOST_SHAPE_ROWS:
            group = "large" if name in LARGE else "uci" if name.startswith("uci") else "shapes"
            files = sorted(file.parent.glob(f"{stem}.labels*.gz"))
            yield Problem(name, group, points, [np.loadtxt(f, dtype=int) for f in files])


def print_table(corner: str, columns: Iterable[str], rows: dict[str, Iterable[float]]) -> None:
    """Print scores with the best of each row in bold."""
    head = [corner, *columns]
    print(f"\n| {' | '.join(head)} |\n|{' --- |' * len(head)}")
    for name, row in rows.items():
        values = [value if isinstance(value, int) else round(value, 3) for value in row]
        texts = [str(value) if isinstance(value, int) else f"{value:.3f}" for value in values]
        cells = [f"**{t}**" if v == max(values) else t for t, v in zip(texts, values, strict=True)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def scores(problems: Iterable[Problem], methods: dict[str, Method]) -> Points:
    """One row for each problem, and one column for each method."""
    return np.array([[problem.score(m) for m in methods.values()] for problem in problems])


def report_battery(problems: list[Problem]) -> None:
    points, digits = load_digits(return_X_y=True)
    problems = [*problems, Problem("sklearn/digits", "digits", points, [digits + 1])]
    groups = np.array([problem.group for problem in problems])
    table = scores(problems, TOLD_K)
    rows = {str(group): table[groups == group].mean(axis=0) for group in dict.fromkeys(groups)}
    rows[f"shapes with ARI >= {GOOD}"] = (table[groups == "shapes"] >= GOOD).sum(axis=0).tolist()
    for problem, row in zip(problems, table, strict=True):
        if row[0] < GOOD and problem.group != "digits":
            rows[problem.name] = row
    print_table("K given", TOLD_K, rows)

    small = {g: [p for p in problems if p.group == g] for g in ("shapes", "uci", "digits")}
    rows = {group: scores(sets, NOT_TOLD_K).mean(axis=0) for group, sets in small.items()}
    print_table("K not given", NOT_TOLD_K, rows)

    noisy = [problem for problem in small["shapes"] if (problem.references[0] == 0).any()]
    f1 = np.mean([[p.noise_f1(m) for m in NOISE_FINDERS.values()] for p in noisy], axis=0)
    print_table("F1 of the noise flag", NOISE_FINDERS, {f"the {len(noisy)} noisy shapes": f1})

    ours = TOLD_K["graftwood"]
    turned = np.array(
        [[p.rotated(s).score(ours) for p in small["shapes"]] for s in range(ROTATIONS)]
    )
    means, good = turned.mean(axis=1), (turned >= GOOD).sum(axis=1)
    print(
        f"\nOver {ROTATIONS} random rotations, shapes has a median of {np.median(means):.3f}"
        f" ({means.min():.3f} to {means.max():.3f}), with {np.median(good):.0f} sets at {GOOD}."
    )


def generated(family: str, rows: int, seeds: Iterable[int]) -> Iterator[Problem]:
    for seed in seeds:
        points, labels = generators.generate(family, rows, seed)
        yield Problem(family, family, points, [labels])


def report_generated() -> None:
    rows = {}
    for family in generators.FAMILIES:
        problems = (p for n in ALL_FAMILY_ROWS for p in generated(family, n, SEEDS))
        rows[family] = scores(problems, GRAPH_METHODS).mean(axis=0)
    print_table("family", GRAPH_METHODS, {"all": np.mean(list(rows.values()), axis=0), **rows})

    planar = [f for f in generators.FAMILIES if f not in generators.MANY_COLUMNS]
    by_size = {}
    for n in FEW_COLUMN_ROWS:
        problems = (p for family in planar for p in generated(family, n, SEEDS[:2]))
        by_size[f"{n:,}"] = scores(problems, GRAPH_METHODS).mean(axis=0)
    print_table("rows", GRAPH_METHODS, by_size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("battery", type=Path, nargs="?")
    what.add_argument("--generated", action="store_true")
    arguments = parser.parse_args()
    # The peers warn of future defaults and of clusters that they could not find.
    warnings.simplefilter("ignore")
    if arguments.generated:
        report_generated()
    elif problems := list(battery(arguments.battery)):
        report_battery(problems)
    else:
        parser.error("the folder holds no */*.data.gz files")


if __name__ == "__main__":
    main()
