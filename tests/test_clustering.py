"""The result object: cuts, linkage, noise, new rows, medoids and summaries."""

import copy

import brute_force
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import blobs, blobs_with_strays, both_methods, cloud, every_rule, same_partition
from scipy.cluster import hierarchy
from scipy.sparse import csr_array

import graftwood as gw


@both_methods
@pytest.mark.parametrize("kind", ["clustered", "copies", "grid"])
def test_every_cut_is_nested_and_agrees_with_scipy(fit, kind):
    X = cloud(kind, 90, 2, seed=1)
    rank = brute_force.ranks(X)
    result = fit(X, 3)
    linkage = result.linkage
    assert hierarchy.is_valid_linkage(linkage)
    assert np.isfinite(linkage).all()
    assert (np.diff(linkage[:, 2]) > 0).all()
    assert hierarchy.to_tree(linkage).count == len(X)  # It checks every leaf count.
    by_cut_tree = hierarchy.cut_tree(linkage)[:, ::-1]
    leaf_order = hierarchy.dendrogram(linkage, no_plot=True)["leaves"]
    coarser = np.zeros(len(X))
    for k in range(1, rank.max() + 2):
        cut = result.cut(k)
        assert cut.n_clusters == k
        assert_array_equal(cut.sizes, np.bincount(cut.labels, minlength=k))
        assert cut.sizes.tolist() == sorted(cut.sizes, reverse=True)
        assert same_partition(cut.labels, hierarchy.fcluster(linkage, k, "maxclust"))
        assert same_partition(cut.labels, by_cut_tree[:, k - 1])
        assert np.count_nonzero(np.diff(cut.labels[leaf_order])) == k - 1
        assert len(set(zip(cut.labels, coarser, strict=True))) == k
        coarser = cut.labels
    assert same_partition(coarser, rank)


@every_rule
def test_a_cut_equals_a_fresh_fit(rule):
    X = cloud("clustered", 500, 2, seed=2)
    result = gw.chameleon(X, rule=rule, noise=True)
    for k in (1, 2, 12, 200):
        assert_array_equal(result.cut(k).labels, gw.chameleon(X, k, rule=rule, noise=True).labels)


def test_a_result_is_immutable():
    result = gw.chameleon(blobs()[0], 3)
    for name in ("labels", "sizes", "medoids", "outlier_scores", "merge_scores"):
        with pytest.raises(ValueError, match="read-only"):
            getattr(result, name)[0] = 0
    for name in ("labels", "n_clusters", "medoids", "anything"):
        with pytest.raises(AttributeError):
            setattr(result, name, 1)
    result.linkage[:] = 0
    assert result.linkage.any()


@both_methods
@pytest.mark.parametrize("wrap", [np.asarray, lambda X: pd.DataFrame(X, copy=False)])
def test_a_result_owns_its_points(fit, wrap):
    X, truth = blobs()
    original, result = X.copy(), fit(wrap(X), 3)
    X[:] = 0
    assert_array_equal(result.predict(original), truth)


def test_suggested_cuts_lead_with_the_automatic_choice():
    result = gw.chameleon(blobs()[0])
    assert result.suggested_cuts[0].n_clusters == result.n_clusters == 3
    scores = [cut.score for cut in result.suggested_cuts]
    assert scores == sorted(scores, reverse=True)


def test_merge_scores_show_the_published_product():
    X = cloud("gaussian", 600, 2, seed=3)
    merges = gw.chameleon(X, 2, rule=gw.Product(alpha=1.5)).merge_scores
    assert len(merges) >= 39
    assert merges["n_clusters"].tolist() == list(range(len(merges), 0, -1))
    last = merges[-20:]
    assert_allclose(last["score"], last["interconnectivity"] * last["closeness"] ** 1.5)


def test_priority_merging_scores_nothing():
    result = gw.priority_mst(blobs()[0], 3)
    assert (result.suggested_cuts, len(result.merge_scores)) == ((), 0)
    assert result.outlier_scores is None


@every_rule
def test_noise_is_only_a_mask(rule):
    X = blobs_with_strays()
    plain, masked = (gw.chameleon(X, 3, rule=rule, noise=noise) for noise in (False, True))
    kept = masked.labels >= 0
    assert plain.labels.min() == plain.n_noise == 0
    assert not kept[-4:].any()
    assert kept.mean() > 0.8
    assert masked.n_noise == (~kept).sum()
    assert_array_equal(masked.labels[kept], plain.labels[kept])
    assert_array_equal(masked.sizes, np.bincount(masked.labels[kept]))
    assert_array_equal(masked.linkage, plain.linkage)
    assert set(np.argsort(plain.outlier_scores)[-4:]) == set(range(650, 654))
    assert kept[masked.medoids].all()


def test_noise_never_empties_a_cluster():
    X = blobs_with_strays()
    result = gw.chameleon(X, 3, noise=True)
    for k in (20, 300, len(X)):
        assert set(result.cut(k).labels) - {-1} == set(range(k))


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "jaccard"])
@pytest.mark.parametrize("kind", ["gaussian", "copies", "grid"])
def test_new_rows_take_the_label_of_their_nearest(metric, kind):
    X, new = (cloud(kind, rows, 8, seed=rows) for rows in (300, 60))
    if metric == "cosine":
        X, new = X + 3, new + 3
    if metric == "jaccard":
        X, new = X > 0, new > 0
    result = gw.chameleon(X, 6, metric=metric)
    assert_array_equal(result.predict(X), result.labels)

    predicted, shares = result.predict(new), result.membership(new)
    D = brute_force.distances(new, X, metric)
    assert_allclose(np.where(result.labels == predicted[:, None], D, np.inf).min(1), D.min(1))
    assert shares.shape == (60, 6)
    assert shares.min() >= 0
    assert_allclose(shares.sum(axis=1), 1)
    assert_array_equal(shares.argmax(axis=1), predicted)
    for row in (0, 31):
        assert result.predict(new[[row]]) == predicted[row]
        assert_array_equal(result.membership(new[[row]])[0], shares[row])


@pytest.mark.parametrize("columns", [2, 40])
def test_predict_builds_its_index_once_and_a_copy_builds_its_own(columns):
    X = cloud("clustered", 2000, columns, seed=0)
    result = gw.chameleon(X, 12)

    def indexes(clustering):
        phases = set()
        labels = clustering.predict(X[::7], progress=lambda phase, _: phases.add(phase))
        assert_array_equal(labels, clustering.labels[::7])
        return "indexing" in phases

    assert indexes(result)
    assert not indexes(result)
    assert not indexes(result.cut(3))
    assert indexes(copy.deepcopy(result))


def test_membership_is_split_between_two_clusters_and_whole_inside_one():
    line = np.arange(100.0)[:, None]
    result = gw.chameleon(np.vstack([line, line + 200]), 2)
    shares = result.membership([[50], [145], [149.5], [250]])
    assert_allclose(shares[[0, 2, 3]], [[1, 0], [0.5, 0.5], [0, 1]])
    assert 0.5 < shares[1, 0] < 1
    assert result.membership(np.empty((0, 1))).shape == (0, 2)


def test_new_rows_can_be_noise():
    X = blobs_with_strays()
    masked = gw.chameleon(X, 3, noise=True)
    assert_array_equal(masked.predict(X), masked.labels)
    new = [[40.1, 0.1], [0, -500], [20, 0]]
    assert masked.predict(new).tolist() == [1, -1, -1]
    assert_array_equal(masked.membership(X).argmax(axis=1), gw.chameleon(X, 3).labels)


def test_after_a_fit_on_distances_new_rows_are_distances():
    (X, truth), (new, new_truth) = blobs(), blobs((5, 5, 5), seed=1)
    D, to_new = brute_force.distances(X), brute_force.distances(new, X)
    for result in gw.chameleon(D, 3, metric="precomputed"), gw.chameleon(gw.knn(X, 15), 3):
        assert_array_equal(result.predict(D), truth)
        for given in to_new, csr_array(to_new * (to_new < 3)), gw.knn(X, 4, new):
            assert_array_equal(result.predict(given), new_truth)
            assert_array_equal(result.membership(given).argmax(axis=1), new_truth)
        assert truth[result.medoids].tolist() == [0, 1, 2]
        assert (abs(X[result.medoids, 1]) < 1.2).all()
        with pytest.raises(ValueError, match=r"distances to the 250 .*\(15, 2\)"):
            result.predict(new)
        with pytest.raises(ValueError, match="row 0 has no distance"):
            result.predict(csr_array((1, 250)))
        with pytest.raises(ValueError, match="only distances"):
            result.plot()


@both_methods
def test_a_frames_columns_are_matched_by_name(fit):
    X, truth = blobs()
    frame = pd.DataFrame(X, columns=["x", "y"])
    result = fit(frame, 3)
    assert_array_equal(result.predict(frame[["y", "x"]]), truth)
    assert_array_equal(result.predict(X), truth)
    with pytest.raises(ValueError, match="lacks the column 'y'"):
        result.predict(frame.rename(columns={"y": "z"}))
    with pytest.raises(ValueError, match="3 columns, but the fit had 2"):
        result.predict([[1, 2, 3]])


def test_a_frame_of_distances_is_matched_by_name_too():
    X, truth = blobs()
    frame = pd.DataFrame(brute_force.distances(X)).add_prefix("row ")
    result = gw.chameleon(frame, 3, metric="precomputed")
    assert_array_equal(result.predict(frame.iloc[:, ::-1]), truth)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "chebyshev"])
@pytest.mark.parametrize("kind", ["gaussian", "copies"])
def test_medoids_of_small_clusters_are_exact(metric, kind):
    X = cloud(kind, 500, 3, seed=5)
    result = gw.chameleon(X, 4, metric=metric)
    together = result.labels[:, None] == result.labels
    totals = (brute_force.distances(X, X, metric) * together).sum(axis=1)
    assert result.labels[result.medoids].tolist() == [0, 1, 2, 3]
    assert_allclose(totals[result.medoids], [totals[result.labels == c].min() for c in range(4)])


@pytest.mark.parametrize("columns", [2, 30])
def test_the_medoid_of_a_large_cluster_is_nearly_the_best(columns):
    X = np.random.default_rng(6).exponential(size=(4000, columns))
    totals = gw.distance_matrix(X, square=True).sum(axis=1)
    (medoid,), (reversed_medoid,) = (gw.chameleon(rows, 1).medoids for rows in (X, X[::-1]))
    assert totals[medoid] < 1.002 * totals.min()
    assert reversed_medoid == len(X) - 1 - medoid


def test_summaries():
    result = gw.chameleon(blobs((1200, 300))[0], 2, rule=gw.Product())
    assert repr(result).startswith(
        "Clustering of 1,500 rows into 2 clusters\n"
        "  cluster   rows  share\n"
        "        0  1,200  80.0%\n"
        "        1    300  20.0%\n"
        "chameleon, rule=Product(alpha=2.0), euclidean distances\n"
        "suggested cuts (score): 2 ("
    )
    assert "<tr><td>0</td><td>1,200</td><td>80.0%</td></tr>" in result._repr_html_()
    assert "490 more" in repr(result.cut(500))
    assert "noise" in repr(gw.chameleon(blobs_with_strays(), 3, noise=True))


def test_plots_reach_matplotlib():
    from matplotlib.figure import Figure

    X, truth = blobs()
    result = gw.chameleon(pd.DataFrame(X, columns=["width", "height"]), 3)
    assert result.plot(ax=Figure().subplots()).get_xlabel() == "width"
    for draw in (
        result.plot,
        result.plot_dendrogram,
        lambda ax: gw.mst(X).plot(X, labels=truth, ax=ax),
        lambda ax: gw.knn(X, 3).plot(X, ax=ax),
    ):
        ax = Figure().subplots()
        assert draw(ax=ax) is ax
        assert ax.has_data()
    with pytest.raises(ValueError, match="5 rows, but there are 250"):
        result.plot(X[:5])
