"""Score the default rule under other constants, or search for better ones. It needs no rebuild.

    python benches/tune.py REAL BATTERY valley=3 valley=8,contrast=0    each change, beside today's
    python benches/tune.py REAL BATTERY --search valley,contrast        an evolution strategy

The search moves to the mean of the best of some random steps, so it settles on a broad optimum and
not on a lucky point. `--seed` draws other thinned, generated and structureless sets, to check on.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import generators
import numpy as np
import quality
import real_sets
from generators import Labels, Points

import graftwood as gw
from graftwood import _core

Changes = dict[str, float]
Scores = dict[str, float]

# What each score counts for in the search. Those of the real sets are shared among the kinds.
WEIGHTS = {
    "given": 1.0,
    "auto": 0.6,
    "suggested": 0.2,
    "steady": 0.3,
    "thinned given": 0.6,
    "thinned auto": 0.4,
    "shapes given": 1.2,
    "shapes auto": 0.7,
    "shapes noise": 0.3,
    "large given": 0.2,
    "generated given": 1.0,
    "generated auto": 0.3,
    "one cluster": 0.5,
}
STEPS_TRIED, STEPS_KEPT, STEP_SIZE = 16, 5, 0.2


@dataclass(frozen=True)
class Outcome:
    tree: _core.Tree
    suggested: list[tuple[int, float]]
    is_outlier: np.ndarray

    def labels(self, n_clusters: int | None = None) -> Labels:
        return self.tree.cut(n_clusters or self.suggested[0][0])[0]


def fits(points: Points, trials: list[Changes], metric: str = "euclidean") -> list[Outcome]:
    found = _core.sweep(
        np.ascontiguousarray(points), metric, ("adaptive", None), trials, (None, None)
    )
    return [Outcome(fit["tree"], fit["suggested_cuts"], fit["is_outlier"]) for fit in found]


def structureless(seed: int) -> Iterator[Points]:
    """Uniform noise, round blobs and stretched blobs."""
    for rows in (100, 300, 1500, 5000):
        for columns in (1, 2, 3, 5, 10, 30, 100):
            rng, shape = np.random.default_rng([seed, rows, columns]), (rows, columns)
            yield from (rng.random(shape), rng.normal(size=shape))
            yield rng.normal(size=shape) / np.arange(1, columns + 1) ** 0.7


class Suite:
    def __init__(self, real: Path, battery: Path, seed: int) -> None:
        self.real = list(real_sets.load(real))
        self.shapes = [problem for problem in quality.battery(battery) if problem.group != "uci"]
        self.seed = seed

    def results(self, trials: list[Changes]) -> Iterator[tuple[str, str, str, list[float]]]:
        """Each score's name, a group, a set's name, and that score in each trial."""
        for data in self.real:
            yield from ((score, data.kind, data.name, x) for score, x in self._real(data, trials))
        made = (
            problem
            for family in generators.FAMILIES
            for rows, seeds in ((1000, (0, 1)), (10_000, (2,)))
            for problem in quality.generated(family, rows, (3 * self.seed + s for s in seeds))
        )
        for group, problems in ((None, self.shapes), ("generated", made)):
            for problem in problems:
                for score, values in self._labelled(problem, trials):
                    yield f"{group or problem.group} {score}", "", problem.name, values
        for points in structureless(self.seed):
            found = [float(fit.suggested[0][0] == 1) for fit in fits(points, trials)]
            yield "one cluster", "", str(points.shape), found

    def _real(
        self, data: real_sets.RealSet, trials: list[Changes]
    ) -> Iterator[tuple[str, list[float]]]:
        whole = fits(data.points, trials, data.metric)
        thinned = data.thinned(self.seed)
        versions = {
            "": (data, whole),
            "thinned ": (thinned, fits(thinned.points, trials, data.metric)),
        }
        for prefix, (version, found) in versions.items():
            yield f"{prefix}given", [version.score(fit.labels(version.n_classes)) for fit in found]
            yield f"{prefix}auto", [version.score(fit.labels()) for fit in found]
        yield "suggested", [max(data.score(f.labels(k)) for k, _ in f.suggested) for f in whole]
        for kept in map(data.kept, range(3 * self.seed, 3 * self.seed + 3)):
            pairs = zip(whole, fits(data.points[kept], trials, data.metric), strict=True)
            same = (gw.compare(fit.labels()[kept], refit.labels()) for fit, refit in pairs)
            yield "steady", [comparison.adjusted_rand for comparison in same]

    def _labelled(
        self, problem: quality.Problem, trials: list[Changes]
    ) -> Iterator[tuple[str, list[float]]]:
        found = fits(problem.points, trials)
        yield "given", [problem.score(lambda _, k, f=fit: f.labels(k)) for fit in found]
        yield "auto", [problem.score(lambda *_, f=fit: f.labels()) for fit in found]
        if (problem.references[0] == 0).any():
            yield "noise", [problem.noise_f1(lambda *_, f=fit: -1 * f.is_outlier) for fit in found]

    def scores(self, trials: list[Changes]) -> list[Scores]:
        by_score: dict[str, dict[str, list[list[float]]]] = defaultdict(lambda: defaultdict(list))
        for score, group, _, values in self.results(trials):
            by_score[score][group].append(values)
        means = {
            score: np.mean([np.mean(sets, axis=0) for sets in by_score[score].values()], axis=0)
            for score in WEIGHTS
        }
        return [{score: means[score][nth] for score in WEIGHTS} for nth in range(len(trials))]


def merit(scores: Scores) -> float:
    return sum(WEIGHTS[name] * score for name, score in scores.items()) / sum(WEIGHTS.values())


def search(suite: Suite, names: list[str], generations: int) -> Changes:
    defaults, rng = dict(_core.default_tuning()), np.random.default_rng(suite.seed)
    centre = np.array([defaults[name] for name in names])
    for _ in range(generations):
        steps = rng.normal(0, STEP_SIZE, (STEPS_TRIED // 2, len(names)))
        steps = np.vstack([steps, -steps])
        trials = [dict(zip(names, centre * np.exp(step), strict=True)) for step in steps]
        merits = np.array([merit(scores) for scores in suite.scores(trials)])
        centre *= np.exp(steps[np.argsort(-merits)[:STEPS_KEPT]].mean(axis=0))
        # Fresh sets each time leave less to overfit.
        suite.seed += 1
    return {name: round(float(value), 3) for name, value in zip(names, centre, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("real", type=Path)
    parser.add_argument("battery", type=Path)
    parser.add_argument("changes", nargs="*", metavar="NAME=VALUE,...")
    parser.add_argument("--search", metavar="NAME,...")
    parser.add_argument("--generations", type=int, default=15)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    suite = Suite(arguments.real, arguments.battery, arguments.seed)
    pairs = ((pair.split("=") for pair in text.split(",")) for text in arguments.changes)
    trials = [{}, *({name: float(value) for name, value in changes} for changes in pairs)]
    if arguments.search:
        trials.append(search(suite, arguments.search.split(","), arguments.generations))
    found = zip(trials, suite.scores(trials), strict=True)
    rows = {
        str(changes or "today's"): [merit(scores), *scores.values()] for changes, scores in found
    }
    quality.print_table("constants", ["merit", *WEIGHTS], rows)


if __name__ == "__main__":
    main()
