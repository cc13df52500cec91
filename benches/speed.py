"""Times graftwood beside the fastest peer, on the same data and cores, in one run.

    python benches/speed.py [SUITE ...] [--inputs KIND:ROWSxCOLUMNS ...] [--seed N] [--resize]

Needs the `peers` dependency group. Prints a Markdown table for each suite.
"""

import argparse
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import evoc
import faiss
import genieclust
import lumbermark
import numpy as np
import pychameleon
import pykdtree.kdtree
import quitefastmst
import scipy.spatial
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import NearestNeighbors
from speed_inputs import Points, make, resized
from timing import best_in_turns, describe_machine, show

import graftwood as gw
from graftwood.sklearn import Chameleon

K = 10
CLUSTERS = 20

Call = Callable[[Points], object]


def faiss_flat(points: Points) -> object:
    points = points.astype(np.float32, copy=False)
    return faiss.knn(points, points, K + 1)


def neighbor_peers(points: Points) -> dict[str, Call]:
    """The peers that could be fastest. The others would take minutes on this shape."""
    n, d = points.shape
    peers: dict[str, Call] = {}
    if 2 <= d <= 20:
        peers["quitefastmst"] = lambda x: quitefastmst.knn_euclid(x, K)
    if d <= 20 or trees_suit(points):
        peers["pykdtree"] = lambda x: pykdtree.kdtree.KDTree(x).query(x, K + 1)
        peers["SciPy"] = lambda x: scipy.spatial.KDTree(x).query(x, K + 1, workers=-1)
    if n <= 5_000 or (d >= 8 and n <= 70_000):
        peers["faiss"] = faiss_flat
    if n <= 5_000:
        peers["scikit-learn"] = lambda x: NearestNeighbors(n_jobs=-1).fit(x).kneighbors(None, K)
    return peers


def trees_suit(points: Points) -> bool:
    """Whether distances grow as fast with rank as they do in about six dimensions or fewer."""
    distances = gw.knn(points, 2 * K, queries=points[:100]).distances
    return bool(np.median(distances[:, -1] - 1.1 * distances[:, K]) > 0)


def genie(points: Points) -> object:
    return genieclust.Genie(CLUSTERS).fit_predict(points)


CLUSTERERS: dict[str, Call] = {
    "lumbermark": lambda x: lumbermark.Lumbermark(CLUSTERS).fit_predict(x),
    "genieclust": genie,
}


def embedding_peers(points: Points) -> dict[str, Call]:
    # Its first call compiles it.
    evoc.EVoC().fit(points[:3000])
    return {"EVoC": lambda x: evoc.EVoC().fit_predict(x)}


def both_searches(_: Points) -> dict[str, Call]:
    return {f"exact={exact}": partial(gw.chameleon, exact=exact) for exact in (True, False)}


@dataclass(frozen=True)
class Suite:
    ours: Call
    peers: Callable[[Points], dict[str, Call]]
    inputs: str


LARGE_FITS = """blobs:1000000x2 blobs:1000000x3 blobs:200000x8 uniform:150000x2 uniform:100000x5
    tails:250000x2 grid:250000x2 duplicates:400000x3 sorted:300000x2 blobs32:120000x4
    tails:100000x5 rounded:300000x3 rounded:50000x10"""
FEW_COLUMNS = f"""{LARGE_FITS} sheet:100000x16 uniform:20000x14 grid:40000x9
    blobs:10000x2 uniform:2000x6 blobs:1000x2 blobs:100x3"""
MANY_COLUMNS = """blobs:50000x32 blobs:20000x384 gaussian:15000x128 sheet:30000x64 tails:15000x48
    grid:15000x40 blobs32:8000x768 gaussian:1000x100 gaussian:300x700"""
SMALL_FITS = "blobs:1000x2 uniform:3000x3 blobs:2000x50 blobs:10000x2 tails:30000x2 blobs:30000x8"

SUITES = {
    "knn": Suite(
        lambda x: gw.knn(x, K), neighbor_peers, f"tails:300000x1 {FEW_COLUMNS} {MANY_COLUMNS}"
    ),
    "mst": Suite(gw.mst, lambda _: {"quitefastmst": quitefastmst.mst_euclid}, FEW_COLUMNS),
    "embeddings": Suite(
        partial(gw.chameleon, metric="cosine"), embedding_peers, "sheet12:100000x384"
    ),
    "auto": Suite(
        gw.chameleon,
        both_searches,
        """gaussian:60000x100 groups:60000x100 blobs:50000x64 sheet12:10000x384 sheet12:50000x128
        sheet:50000x32 uniform:100000x10""",
    ),
    "mst-wide": Suite(gw.mst, lambda _: {"quitefastmst": quitefastmst.mst_euclid}, MANY_COLUMNS),
    "distance-matrix": Suite(
        gw.distance_matrix,
        lambda _: {"SciPy": scipy.spatial.distance.pdist, "scikit-learn": pairwise_distances},
        """blobs:100x3 uniform:1000x2 blobs:10000x2 tails:6000x10 grid:5000x32 blobs:4000x128
        blobs32:4000x128 gaussian:3000x384 blobs32:2000x768""",
    ),
    "chameleon": Suite(lambda x: gw.chameleon(x, CLUSTERS), lambda _: CLUSTERERS, LARGE_FITS),
    "priority-mst": Suite(
        lambda x: gw.priority_mst(x, CLUSTERS), lambda _: {"genieclust": genie}, LARGE_FITS
    ),
    "chameleon-small": Suite(
        lambda x: Chameleon(CLUSTERS).fit_predict(x), lambda _: {"genieclust": genie}, SMALL_FITS
    ),
    "priority-mst-small": Suite(
        lambda x: gw.priority_mst(x, CLUSTERS), lambda _: {"genieclust": genie}, SMALL_FITS
    ),
    "product": Suite(
        lambda x: gw.chameleon(x, CLUSTERS, rule=gw.Product()),
        lambda _: {"chameleon-cluster": pychameleon.Chameleon(CLUSTERS).fit_predict},
        """blobs:10000x2 uniform:10000x3 tails:10000x2 grid:10000x2 sheet:10000x16 blobs:10000x8
        blobs:100000x2 uniform:100000x3""",
    ),
}


def race(suite: Suite, name: str, seed: int) -> float:
    """Print one row of the table, and return the fastest peer's time over ours."""
    points = make(name, seed)
    peers = suite.peers(points)
    calls = [partial(call, points) for call in (suite.ours, *peers.values())]
    ours, *theirs = best_in_turns(calls, turns=3, patience=0.3, most_seconds=15)
    times = dict(zip(peers, theirs, strict=True))
    peer = min(times, key=times.__getitem__)
    ratio = times[peer] / ours
    print(f"| {name} | {show(ours)} | {peer} | {show(times[peer])} | {ratio:.2f} |", flush=True)
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    parser.add_argument("--inputs", nargs="+", help="names such as blobs:100000x2, or .npy files")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--resize", action="store_true", help="let the seed move the sizes too")
    options = parser.parse_args()
    print(describe_machine())
    for name in options.suites or SUITES:
        suite = SUITES[name]
        print(f"\n## {name}\n\n| input | ours | fastest peer | its time | ratio |")
        print("| --- " * 5 + "|")
        inputs = options.inputs or suite.inputs.split()
        if options.resize:
            inputs = [resized(input_name, options.seed) for input_name in inputs]
        ratios = [race(suite, input_name, options.seed) for input_name in inputs]
        print(f"\ngeometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}")


if __name__ == "__main__":
    main()
