"""Short, slow definitions that the library is held to. They share no code with it."""

import itertools

import numpy as np


def _cosine(row, Y):
    return np.maximum(0, 1 - Y @ row / np.linalg.norm(row) / np.linalg.norm(Y, axis=1))


def _haversine(row, Y):
    north, east = (np.sin((Y - row) / 2) ** 2).T
    return 2 * np.arcsin(np.sqrt(np.minimum(1, north + np.cos(row[0]) * np.cos(Y[:, 0]) * east)))


def _jaccard(row, Y):
    either = ((row != 0) | (Y != 0)).sum(axis=1)
    return ((row != 0) ^ (Y != 0)).sum(axis=1) / np.maximum(either, 1)


METRICS = {
    "euclidean": lambda row, Y: np.sqrt(((Y - row) ** 2).sum(axis=1)),
    "manhattan": lambda row, Y: abs(Y - row).sum(axis=1),
    "chebyshev": lambda row, Y: abs(Y - row).max(axis=1),
    "hamming": lambda row, Y: (row != Y).mean(axis=1),
    "cosine": _cosine,
    "haversine": _haversine,
    "jaccard": _jaccard,
}


def distances(X, Y=None, metric="euclidean"):
    X, Y = np.asarray(X, float), np.asarray(X if Y is None else Y, float)
    return np.array([METRICS[metric](row, Y) for row in X])


def ranks(X):
    """Each row's place among the distinct rows, in lexicographic order."""
    return np.unique(np.asarray(X, float) + 0.0, axis=0, return_inverse=True)[1].ravel()


def nearest(D, k, rank, *, skip_self=True):
    """The k least entries of each row. Ties go by rank, and copies by row number."""
    D = D + np.diag(np.full(len(D), np.inf)) if skip_self else D
    by_rank = np.argsort(rank, kind="stable")
    indices = by_rank[np.argsort(D[:, by_rank], axis=1, kind="stable")[:, :k]]
    return indices, np.take_along_axis(D, indices, axis=1)


def spanning_weights(D):
    """The weights of any minimum spanning tree, rising, by Prim's algorithm."""
    outside, reach, weights = np.arange(len(D)) > 0, D[0], []
    while outside.any():
        node = np.where(outside, reach, np.inf).argmin()
        weights.append(reach[node])
        outside[node], reach = False, np.minimum(reach, D[node])
    return np.sort(weights)


def spanning_edges(D):
    """Kruskal's tree, with ties by node number. So copies hang from the first of them."""
    component, edges = np.arange(len(D)), []
    for a, b in sorted(itertools.combinations(range(len(D)), 2), key=lambda pair: D[pair]):
        if component[a] != component[b]:
            component[component == component[b]] = component[a]
            edges.append((a, b))
    return edges


def priority_merging(X, n_clusters, alpha=0.4):
    """Labels by the five steps of the method. Nodes stay in order of rank."""
    X = np.asarray(X, float)
    nodes = [(X[row], [row]) for row in np.argsort(ranks(X), kind="stable")]
    while len(nodes) > n_clusters:
        nodes = _priority_round(nodes, n_clusters, alpha)
    labels = np.empty(len(X), int)
    for label, (_, rows) in enumerate(sorted(nodes, key=lambda node: -len(node[1]))):
        labels[rows] = label
    return labels


def _priority_round(nodes, n_clusters, alpha):
    points = np.array([point for point, _ in nodes])
    squares = ((points[:, None] - points) ** 2).sum(axis=2)
    D, adjacent = np.sqrt(squares), np.zeros(squares.shape, bool)
    for a, b in spanning_edges(squares):
        adjacent[a, b] = adjacent[b, a] = True
    degree, shortest = adjacent.sum(axis=1), np.where(adjacent, D, np.inf).min(axis=1)
    with np.errstate(divide="ignore"):
        priority = alpha * (degree - 1) / (degree.max() - 1 + 0.001) + (1 - alpha) / shortest

    free, groups, to_merge = set(range(len(nodes))), [], len(nodes) - n_clusters
    for node in np.argsort(-priority, kind="stable"):
        closest = np.flatnonzero(adjacent[node] & (D[node] == shortest[node]))
        taken = [other for other in closest if other in free][:to_merge]
        if node in free and taken:
            groups.append(sorted([node, *taken]))
            free -= {node, *taken}
            to_merge -= len(taken)

    def merged(group):
        mean = points[group[0]] if shortest[group[0]] == 0 else sum(points[group]) / len(group)
        return mean, [row for node in group for row in nodes[node][1]]

    return [merged(group) for group in sorted(groups + [[node] for node in free])]
