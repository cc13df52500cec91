"""A Dask array gives what the same rows give in one process."""

import os
import signal

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
import samples
from distributed import Client, LocalCluster

import graftwood as gw
from graftwood._dask import approximate, cells, exact, lists, shuffle
from graftwood._dask.jobs import call, compute

UNEVEN = (1, 700, 0, 45, 254, 500, 300, 200)
WORKER_MEMORY = 400_000_000


def blobs(n, columns, seed=0):
    """Four far blobs in shuffled rows, and their labels."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(4, n, p=[0.4, 0.3, 0.2, 0.1])
    return rng.normal(40 * np.eye(4, columns)[labels]), labels


def chunked(points, chunks=UNEVEN):
    return da.from_array(points, (chunks, -1))


def assert_exact(found, points, k, queries=None, metric="euclidean"):
    expected = gw.knn(points, k, queries, metric=metric)
    assert found.exact
    np.testing.assert_array_equal(found.distances, expected.distances)
    # Ties may be broken otherwise, so each listed row is checked for itself.
    table = gw.distance_matrix(points if queries is None else queries, points, metric=metric)
    if queries is None:
        np.fill_diagonal(table, -1)
    np.testing.assert_array_equal(np.take_along_axis(table, found.indices, 1), found.distances)
    assert np.diff(np.sort(found.indices)).all()


def recall(found, points):
    expected = gw.knn(points, found.indices.shape[1])
    return (found.distances <= expected.distances[:, -1:]).mean()


RNG = np.random.default_rng(0)
DATA = {
    "blobs": blobs(2000, 5)[0],
    "float32 in many columns": RNG.normal(size=(2000, 40)).astype(np.float32),
    "grid with ties and copies": RNG.integers(1, 30, (2000, 2)),
    "mostly one row": np.where(RNG.random((2000, 1)) < 0.95, 1, RNG.normal(size=(2000, 3))),
    "fewer distinct rows than k": RNG.integers(1, 3, (2000, 2)),
    "heavy tails": RNG.normal(size=(2000, 30)) * RNG.lognormal(0, 2, (2000, 1)),
    "far from the origin": 1.5e9 + RNG.integers(0, 5000, (2000, 1)) * 3.0,
}


@pytest.mark.parametrize("points", DATA.values(), ids=DATA)
def test_exact_search_on_hard_data(points):
    assert_exact(gw.knn(chunked(points), 6), points, 6)


@pytest.mark.parametrize(
    "metric", ["cosine", "manhattan", "chebyshev", "haversine", "hamming", "jaccard"]
)
def test_exact_search_under_each_metric(metric):
    rng = np.random.default_rng(1)
    points = rng.integers(1, 12, (2000, 3)) * rng.choice([-1, 1], (2000, 3))
    if metric == "haversine":
        points = rng.uniform(-1.5, 1.5, (2000, 2)) * [1, 2]
    elif metric in ("hamming", "jaccard"):
        points = rng.integers(0, 3, (2000, 10))
    assert_exact(gw.knn(chunked(points), 5, metric=metric), points, 5, metric=metric)


def test_queries_may_be_on_either_side():
    points, queries = DATA["grid with ties and copies"], RNG.integers(-5, 40, (900, 2))
    for X, Q in [(chunked(points), queries), (points, chunked(queries, 200))]:
        assert_exact(gw.knn(X, 7, Q), points, 7, queries)


@pytest.mark.parametrize("n_blank", [1, 40, 395, 400])
@pytest.mark.parametrize("k", [3, 250])
def test_rows_of_zeros_are_at_cosine_distance_one(n_blank, k):
    rng = np.random.default_rng(n_blank)
    points, queries = rng.integers(1, 9, (2, 400, 3)) * rng.choice([-1, 1], (2, 400, 3))
    points[:n_blank] = queries[::2] = 0
    X = chunked(points, 135)
    assert_exact(gw.knn(X, k, metric="cosine", exact="auto"), points, k, metric="cosine")
    for some in queries, queries[::2], queries[1::2]:
        assert_exact(gw.knn(X, k, some, metric="cosine"), points, k, some, "cosine")


def test_rows_of_zeros_are_noise_and_change_no_other_label():
    points = blobs(1000, 4)[0].round().repeat(2, axis=0)
    is_blank = np.random.default_rng(0).random(2000) < 0.1
    points[is_blank] = 0
    expected = gw.chameleon(points, 4, metric="cosine").labels
    assert ((expected == -1) == is_blank).all()
    for X in chunked(points), gw.knn(chunked(points), 30, metric="cosine"):
        assert gw.chameleon(X, 4, metric="cosine").labels.tolist() == expected.tolist()


def test_any_chunking_will_do():
    points = DATA["float32 in many columns"][:300]
    array = da.from_array(points, (7, 16))
    assert_exact(gw.knn(array, 299), points, 299)
    assert_exact(gw.knn(array[array[:, 0] > 0], 3), points[points[:, 0] > 0], 3)
    assert gw.chameleon(array[:1]).labels.tolist() == [0]


def test_bad_input_is_named():
    points = DATA["blobs"].copy()
    points[1234, 3] = np.nan
    for X, options, message in [
        (chunked(points), {}, "row 1234, column 3"),
        (chunked(points)[:, 0], {}, "2-D"),
        (chunked(points)[:5], {}, "k is 5, but 5 rows"),
        (chunked(points), {"metric": "precomputed"}, "must hold points"),
        (chunked(points), {"queries": points[:, :2]}, "2 columns"),
    ]:
        with pytest.raises(ValueError, match=message):
            gw.knn(X, 5, **options)


def test_rows_reach_their_cells_in_stages():
    cells = np.random.default_rng(0).integers(-1, 70, size=(40, 50, 3))
    parcels = [call(tuple, [some, np.arange(50) + 50 * nth]) for nth, some in enumerate(cells)]
    delivered = compute(call(shuffle.join, *some) for some in shuffle.deliver(parcels, range(70)))
    for cell, (addresses, rows) in enumerate(delivered):
        assert (addresses == cell).all()
        assert sorted(rows) == np.nonzero(cells.reshape(-1, 3) == cell)[0].tolist()


def test_shuffled_rows_visit_few_cells(monkeypatch):
    visitors = []

    def counting_search(block, question, queries=None):
        visitors.extend([] if queries is None else [len(queries)])
        return lists.search(block, question, queries)

    monkeypatch.setattr(exact, "search", counting_search)
    gw.knn(chunked(np.random.default_rng(0).random((16_000, 2)), 1000), 5)
    assert 0 < len(visitors) < 16 * 15 / 3
    assert sum(visitors) < 16_000 / 3


def test_approximate_search_gives_way_where_exact_is_cheap():
    assert gw.knn(chunked(DATA["blobs"]), 5, exact="auto").exact


def test_a_recall_out_of_reach_ends_in_exact_search(monkeypatch):
    monkeypatch.setattr(approximate, "play_round", lambda blocks, lists, *_: (lists, []))
    points = DATA["float32 in many columns"]
    assert_exact(gw.knn(chunked(points, 125), 5, exact=False), points, 5)


@pytest.mark.parametrize("kind", samples.MIXTURES)
def test_every_group_of_rows_has_good_recall(kind):
    points, groups = samples.mixture(kind, 12_000)
    found = gw.knn(chunked(points, 800), 10, exact=False)
    assert min(samples.recall_of_each_group(found, points, groups)) >= 0.85


@pytest.mark.parametrize(
    ("columns", "declared", "real"),
    [((4,), 500, 400), ((4,), 500, 600), ((4,), 0, 10), ((2, 2), 500, 400), ((2, 2), 500, 600)],
)
def test_blocks_that_are_not_as_declared_are_refused(columns, declared, real):
    def block(block_id):
        rows = real if block_id[0] == 1 else 500
        return np.random.default_rng(block_id).normal(size=(rows, columns[0]))

    X = da.map_blocks(block, chunks=((500, declared, 500), columns), meta=np.empty((0, 0)))
    for use in gw.chameleon, lambda X: gw.knn(X, 3), lambda X: gw.knn(np.eye(4), 3, X):
        with pytest.raises(ValueError, match=rf"shape \({real}, .*declares \({declared}, "):
            use(X)


def test_blocks_that_differ_between_evaluations_are_refused():
    rng = np.random.default_rng(0)
    X = chunked(DATA["blobs"], 500).map_blocks(
        lambda block: block[rng.random(len(block)) < 0.8],
        chunks=((np.nan,) * 4, (5,)),
        meta=np.empty((0, 0)),
    )
    with pytest.raises(ValueError, match="persist"):
        gw.knn(X, 3)


def test_a_frame_may_have_a_column_of_booleans():
    import dask.dataframe as dd

    frame = pd.DataFrame(DATA["blobs"][:400], columns=[*"abcde"]).assign(f=lambda f: f.a > 20)
    expected = gw.chameleon(frame, 4).labels.tolist()
    lazy = dd.from_pandas(frame, npartitions=3)
    for X in lazy, lazy.to_dask_array():
        assert gw.chameleon(X, 4).labels.tolist() == expected


def test_a_sample_may_be_drawn_from_billions_of_rows():
    def block(first):
        """Stands for 700 million rows, and stores none."""
        return lists.Block(*(np.broadcast_to(first, (700_000_000, *more)) for more in ([], [2])))

    drawn = compute(cells.sample([call(block, first) for first in range(3)], 900, seed=0))
    assert sum(len(some.rows) for some in drawn) == 900
    assert all(abs(len(some.rows) - 300) < 60 for some in drawn)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        # The interpreter itself takes a good part of so small a limit, so spill to disk early.
        dask.config.set({"distributed.worker.memory.target": 0.3}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit=WORKER_MEMORY,
            host="127.0.0.1",
            dashboard_address=None,
            local_directory=tmp_path_factory.mktemp("dask"),
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def test_on_a_cluster_copies_across_chunks_share_a_label(client):
    points, truth = blobs(1200, 4)
    # Some rows have more copies than neighbours.
    rows = np.random.default_rng(0).permutation([*range(1200), *list(range(20)) * 40])
    points = points[rows].round(1)
    assert_exact(gw.knn(chunked(points), 8), points, 8)

    result = gw.chameleon(chunked(points), 4)
    assert result.labels.tolist() == gw.chameleon(points, 4).labels.tolist()
    assert gw.compare(truth[rows], result.labels).adjusted_rand == 1
    fine = result.cut(300).labels
    assert len(set(zip(rows, fine, strict=True))) == 1200
    nearest = gw.knn(chunked(points), 1, points[:50] + 0.01)
    assert result.predict(nearest).tolist() == result.labels[:50].tolist()


def test_on_a_cluster_approximate_search_has_its_recall(client):
    points = np.random.default_rng(0).normal(size=(3000, 16))
    found = gw.knn(chunked(points, 375), 10, exact=False)
    assert not found.exact
    assert 0.95 <= recall(found, points) < 1
    listed = np.linalg.norm(points[found.indices] - points[:, None], axis=2)
    np.testing.assert_allclose(found.distances, listed, rtol=1e-12)
    assert np.diff(np.sort(np.c_[found.indices, range(3000)])).all()


def test_a_worker_may_be_killed(client):
    points, _ = blobs(2000, 4)
    killed = []

    def kill_one(phase, fraction):
        if phase == "neighbours across cells" and not killed:
            held = client.has_what()
            busiest = max(held, key=lambda worker: len(held[worker]))
            killed.append(client.run(os.getpid)[busiest])
            # Windows has no SIGKILL, and ends a process at once for any signal.
            os.kill(killed[0], getattr(signal, "SIGKILL", signal.SIGTERM))

    assert_exact(gw.knn(chunked(points), 6, progress=kill_one), points, 6)
    client.wait_for_workers(2)
    assert len(killed) == 1
    assert killed[0] not in client.run(os.getpid).values()


def test_a_lost_block_must_come_back_the_same(client):
    def lose_all(phase, fraction):
        if phase == "neighbours within cells":
            client.restart_workers(list(client.scheduler_info()["workers"]))

    def unseeded():
        return np.random.default_rng().random((500, 2))

    X = da.map_blocks(unseeded, chunks=((500,) * 4, (2,)), meta=np.empty((0, 0)))
    with pytest.raises(ValueError, match="came out different"):
        gw.knn(X, 3, progress=lose_all)
    client.wait_for_workers(2)


def test_the_data_may_exceed_a_workers_memory(client):
    n_chunks, rows, columns = 36, 5500, 256

    def chunk(block_id):
        # Each chunk has a row on every step of a long, thin staircase.
        along = (np.arange(rows) * n_chunks + block_id[0]).astype(np.float64)
        return np.repeat(along[:, None], columns, axis=1)

    X = da.map_blocks(chunk, chunks=((rows,) * n_chunks, (columns,)), meta=np.empty((0, 0)))
    assert X.nbytes > WORKER_MEMORY
    found = gw.knn(X, 2)
    assert sorted(found.distances.ravel()) == [16] * (2 * len(X) - 2) + [32] * 2
