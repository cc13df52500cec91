"""The default rule as docs/adaptive.md tells it, on dense matrices. It shares only the constants.

It is for small, connected inputs with no ties, copies or near-copies, under `min_cluster_size=1`
and with no limit on the band along a border.
"""

import itertools
from types import SimpleNamespace

import numpy as np

from graftwood import _core

T = SimpleNamespace(**dict(_core.default_tuning()))


class Graph:
    def __init__(self, D):
        n = len(D)
        few = min(int(T.fewest_neighbors), int(n**0.5) + 2)
        self.order = np.argsort(D, axis=1)[:, 1:]
        nearest = np.take_along_axis(D, self.order, axis=1)
        fill = (nearest[:, : few - 1] / nearest[:, [few - 1]]).mean()
        self.d = d = max(1, fill / (1 - fill))
        self.to_density = min(d, T.most_dimensions**2 / d)
        wanted = np.clip(T.neighbors_per_dimension * round(d), T.fewest_neighbors, T.most_neighbors)
        self.k = k = min(int(wanted), int(2 * n**0.5))

        spacing = nearest[:, :few].mean(axis=1)
        unit = np.sort(spacing)[(n - 1) // 2]
        self.length, self.sparsity = D / unit, np.log(spacing / unit)
        stretch = D / np.maximum.outer(spacing, spacing)
        stretch = np.where(stretch > 2, np.log(stretch + 1e-300), 2 - 4 / (stretch + 1)).clip(0)
        self.crossing = np.maximum.outer(self.sparsity, self.sparsity) + stretch

        by_rank = np.arange(1, k + 1) ** -min(1.0, d / T.rank_dimension)
        listed = np.zeros((n, n))
        np.put_along_axis(listed, self.order[:, :k], by_rank / by_rank.sum(), axis=1)
        self.weight = np.sqrt(listed * listed.T) / 2 + T.one_way * listed
        widths = np.log(T.bandwidth * nearest[:, :4].mean(axis=1))
        widths = np.exp((widths + widths[self.order[:, :few]].sum(axis=1)) / (few + 1))
        self.affinity = self.weight * (1 + (D / np.maximum.outer(widths, widths)) ** 2 / 8) ** -8

    def contrast(self, a, b):
        balance = 4 * len(a) * len(b) / (len(a) + len(b)) ** 2
        return balance * self.to_density * abs(self.sparsity[a].mean() - self.sparsity[b].mean())

    def border(self, a, b):
        """Its weight, affinity, mean sparsity and easiest crossing."""
        weight, affinity = (
            M[np.ix_(a, b)] + M[np.ix_(b, a)].T for M in (self.weight, self.affinity)
        )
        if not weight.any():
            return 0, 0, 0, 0
        crossing = self.crossing[np.ix_(a, b)]
        mean = np.average(crossing, weights=affinity)
        return weight.sum(), affinity.sum(), mean, crossing[weight > 0].min()


def gap(weight, affinity):
    return max(0, np.log((T.gap_affinity * weight + T.gap_chance) / (affinity + T.gap_chance)))


def parts(G):
    groups = [[row] for row in range(len(G.weight))]
    largest = max(6, int(T.part_size * len(groups) ** (1 / 3)))
    density = np.exp(-T.climb * min(1, 2 / G.d) * G.sparsity)
    while True:
        offers = []
        for own, group in enumerate(groups):
            ties = np.array([G.affinity[np.ix_(group, other)].sum() for other in groups])
            ties[own] = 0
            appeal = ties * [density[other].sum() / len(other) ** 2 for other in groups]
            best = appeal.argmax()
            if len(group + groups[best]) <= largest and ties[best] >= T.least_affinity * len(group):
                offers.append((-appeal[best] / density[group].sum(), own, best))
        free, joined = set(range(len(groups))), []
        for _, a, b in sorted(offers)[: int(np.ceil(T.eagerness * len(offers)))]:
            if {a, b} <= free:
                free -= {a, b}
                joined.append(groups[a] + groups[b])
        before, groups = len(groups), joined + [groups[own] for own in free]
        if len(groups) > 0.9 * before:
            return groups


def far_weights(G, parts):
    centres = [part[G.sparsity[part].argmin()] for part in parts]
    fade = np.clip((round(G.d) - 2) / (T.full_dimension - 2), 0, 1)
    weights = np.zeros((len(parts), len(parts)))
    for a, own in enumerate(parts):
        nearer = len(own)
        for b in np.argsort(G.length[centres[a], centres])[1 : 1 + int(T.fewest_neighbors)]:
            nearer += len(parts[b])
            floor = max(G.sparsity[own].mean(), G.sparsity[parts[b]].mean())
            valley = max(0, np.log(G.length[centres[a], centres[b]] / T.far_reach) - floor)
            weights[a, b] = np.exp(-T.valley * valley) * len(own) * len(parts[b]) / nearer
    return fade**2 * T.far_weight * (weights + weights.T)


def merges(G, parts):
    """Each merge's score and its two lists of parts, the root first."""
    far = far_weights(G, parts)

    def score(pair):
        a, b = sorted(([row for part in side for row in parts[part]] for side in pair), key=len)
        weight, affinity, border, easiest = G.border(a, b)
        means = G.sparsity[a].mean(), G.sparsity[b].mean()
        peak = max(min(G.sparsity[parts[part]].mean() for part in side) for side in pair)
        closeness = np.exp(
            -T.gap * gap(weight, affinity)
            - T.valley * max(0, border - max(means))
            - T.saddle * max(0, easiest - peak)
            - T.border_density * G.to_density * border
            - T.contrast * G.contrast(a, b)
        )
        links = weight * closeness + far[np.ix_(*pair)].sum()
        return links / (len(a) ** T.smaller_mass * len(b) ** T.larger_mass)

    clusters, made, scores = [(part,) for part in range(len(parts))], [], {}
    while len(clusters) > 1:
        pairs = list(itertools.combinations(clusters, 2))
        scores |= {pair: score(pair) for pair in pairs if pair not in scores}
        a, b = max(pairs, key=scores.get)
        made.append((scores[a, b], a, b))
        clusters = [other for other in clusters if other not in (a, b)] + [a + b]
    return made[::-1]


def redraw(G, part_of, first, second):
    """Moves rows between the parts of a merge's two sides."""
    side = np.isin(part_of, first).astype(int) - np.isin(part_of, second)
    lighter = 1 if side.sum() <= 0 else -1
    band = np.zeros(len(side), bool)
    for row in np.flatnonzero(side == lighter):
        for other in G.order[row, :3][side[G.order[row, :3]] == -lighter]:
            band[[row, other]] = True
    if not band.any():
        return
    steps = np.minimum(G.weight, G.affinity / T.walk_affinity) * abs(side)
    for _ in side:
        band |= steps[band].any(axis=0)
    steps = (steps + steps.T * band)[band]
    ends = (side > 0).astype(float)
    longest = np.ceil((side == lighter).sum() / T.rows_per_step)
    length = min(max(T.walk / max(G.d, 2), T.steps), longest)
    count, before = min(length, T.steps), ends.copy()
    for left in reversed(range(int(count))):
        means = steps @ ends / steps.sum(axis=1)
        momentum = (length - count) / (length + count) if left else 0
        before[band] = means + momentum * (means - before[band])
        ends, before = before, ends
    profile = np.sqrt(ends.clip(0, 1)) - np.sqrt(1 - ends.clip(0, 1))
    lean = profile - (profile[side > 0].mean() + profile[side < 0].mean()) / 2
    leaving = band & (lean * side < 0)
    while True:
        listed = G.order[:, : G.k]
        is_anchor = (side[listed] == -side[:, None]) & ~leaving[listed]
        moving = leaving & is_anchor.any(axis=1)
        if not moving.any():
            return
        part_of[moving] = part_of[listed[moving, is_anchor[moving].argmax(axis=1)]]
        side[moving], leaving[moving] = -side[moving], False


def separation(G, a, b, thickness):
    a, b = sorted((a, b), key=len)
    weight, _, border, _ = G.border(a, b)
    volume = G.weight.sum(axis=0) + G.weight.sum(axis=1)
    light = np.log(T.usual_cut * volume[a].sum() / len(a) ** (1 / G.d) / (weight + T.chance))
    if weight == 0:
        return light
    if thickness > 0 and G.d < T.thin_dimensions:
        light = min(light, max(np.log(T.neck_share * thickness / weight), -T.most_neck_doubt))
    light += T.contrast_votes * G.contrast(a, b)
    modular = np.log(T.resolution * volume[a].sum() * volume[b].sum() / volume.sum() / weight)
    valley = min(G.d, T.most_dimensions) * (
        border - max(G.sparsity[a].mean(), G.sparsity[b].mean())
    )
    return min(light, modular) + T.valley_votes * valley


def cluster(D):
    """The labels for 1, 2, ... clusters, each merge's score from the root down, and the level."""
    G = Graph(D)
    groups = parts(G)
    tree, part_of = merges(G, groups), np.zeros(len(D), int)
    for part, rows in enumerate(groups):
        part_of[rows] = part
    for _, first, second in tree[: int(2 * len(D) ** 0.5)]:
        redraw(G, part_of, first, second)

    splits, thicknesses = [], {}
    for score, *sides in reversed(tree):
        a, b = (np.flatnonzero(np.isin(part_of, side)) for side in sides)
        thickness = [thicknesses.get(side, 0) for side in sides]
        thicknesses[sides[0] + sides[1]] = max(*thickness, G.border(a, b)[0])
        if len(a) and len(b):
            splits.insert(0, (score, b, separation(G, a, b, min(thickness))))
    scores, moved, separations = zip(*splits, strict=True)
    levels = [np.zeros(len(D), int)]
    for rows in moved:
        levels.append(np.where(np.isin(np.arange(len(D)), rows), len(levels), levels[-1]))

    trust = np.clip(3 * (G.d - 1), T.line_trust, 1)
    drops = np.diff(np.minimum.accumulate(np.log(scores)[::-1])[::-1]) * trust
    votes = np.cumsum(T.most_votes * np.tanh(np.array(separations) / T.most_votes))
    votes[:-1] += T.votes_per_drop * min(1, 2 / G.d) * np.minimum(drops, T.most_drop)
    return levels, np.array(scores), 1 + np.argmax([T.head_start * min(1, 2 / G.d) ** 0.5, *votes])
