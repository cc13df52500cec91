"""Colours for clusters, such that neighbours are told apart."""

import numpy as np

from graftwood._types import Doubles, Integers

# Grey is kept for noise, and ink for what belongs to no single cluster.
GREY = "#b4b4b4"
INK = "#444444"
COLORS = (
    *("#2a72c8", "#f08a1c", "#2f9e55", "#d93a3f", "#8b5cc7", "#12aebd", "#e765b4", "#96613d"),
    *("#a8b020", "#24407e", "#e8bf1a", "#8e1f5b", "#74b4f0", "#17695f", "#f59587", "#79cf7a"),
    *("#bd9ce8", "#6b7020"),
)
_RGB = np.array([list(bytes.fromhex(color[1:])) for color in COLORS]) / 255
# 1 for a colour and itself, and near 0 for two that nobody would confuse.
_LIKENESS = np.exp(-np.sum((_RGB[:, None] - _RGB) ** 2, axis=2) / 0.04)


def colors_at(centres: Doubles) -> list[str]:
    """A colour for each cluster: the next one, and then whichever is least like those nearby."""
    shades = np.arange(len(centres)) % len(COLORS)
    spans = np.ptp(centres, axis=0) if len(centres) else np.ones(1)
    centres = centres / np.where(spans > 0, spans, 1)
    for cluster in range(len(COLORS), len(centres)):
        squares = np.sum((centres[:cluster] - centres[cluster]) ** 2, axis=1)
        nearness = np.bincount(shades[:cluster], 1 / (squares + 1e-9) ** 2)
        shades[cluster] = np.argmin(_LIKENESS @ nearness)
    return [COLORS[shade] for shade in shades]


def centres_of(places: Doubles, groups: list[Integers]) -> Doubles:
    """For each group of rows, the place of one in its midst. A ring's own middle is empty."""
    centres = np.zeros((len(groups), 2))
    for centre, rows in zip(centres, groups, strict=True):
        if len(own := places[rows]):
            centre[:] = own[np.abs(own - np.median(own, axis=0)).sum(axis=1).argmin()]
    return centres
