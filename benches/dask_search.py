"""The processor time of a search on a local Dask cluster, beside the same in one process.

    python benches/dask_search.py sheet12:200000x384 sheet12:400000x384 --chunk-rows 25000

Inputs are named as in speed_inputs.py. The workers read their chunks from a file.
"""

import argparse
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import dask.array as da
import numpy as np
import speed_inputs
from distributed import Client, LocalCluster

import graftwood as gw

K = 15
SAMPLE_ROWS = 2000


def read_chunk(path: Path, block_info: dict) -> np.ndarray:
    start, stop = block_info[None]["array-location"][0]
    return np.array(np.load(path, mmap_mode="r")[start:stop])


def recall(found: gw.Neighbors, points: np.ndarray) -> float:
    rows = np.random.default_rng(1).permutation(len(points))[:SAMPLE_ROWS]
    truth = gw.knn(points, K + 1, points[rows])
    return (found.distances[rows] <= truth.distances[:, -1:]).mean()


def processor_time(client: Client) -> float:
    """Of the workers, and of this process, which holds the scheduler."""
    return sum(client.run(time.process_time).values()) + time.process_time()


def measure(name: str, options: argparse.Namespace, client: Client, folder: Path) -> None:
    points = speed_inputs.make(name, seed=0)
    path = folder / "points.npy"
    np.save(path, points)
    chunks = da.core.normalize_chunks((options.chunk_rows, -1), points.shape)
    array = da.map_blocks(read_chunk, path, chunks=chunks, meta=points[:0].copy())

    phases = set()
    start = processor_time(client)
    found = gw.knn(array, K, exact=options.exact, progress=lambda phase, _: phases.add(phase))
    on_cluster = processor_time(client) - start

    start = time.process_time()
    gw.knn(points, K, exact=options.exact)
    alone = time.process_time() - start
    route = "exact" if found.exact else f"{sum('round' in phase for phase in phases)} round(s)"
    print(
        f"| {name} | {route} | {recall(found, points):.3f} "
        f"| {1e6 * on_cluster / len(points):.3g} | {1e6 * alone / len(points):.3g} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("--chunk-rows", type=int, default=25_000)
    parser.add_argument("--exact", action="store_true")
    parser.add_argument("--memory-limit", default="auto", help="for each worker, as in 1GB")
    options = parser.parse_args()
    print("| input | route | recall | core µs a row | in one process |")
    print("| --- " * 5 + "|")
    with (
        TemporaryDirectory() as folder,
        LocalCluster(
            n_workers=os.cpu_count(),
            threads_per_worker=1,
            memory_limit=options.memory_limit,
            host="127.0.0.1",
            dashboard_address=None,
        ) as cluster,
        Client(cluster) as client,
    ):
        for name in options.inputs:
            measure(name, options, client, Path(folder))


if __name__ == "__main__":
    main()
