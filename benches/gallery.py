"""Draw the default CHAMELEON's clusters beside its peers', on generated sets.

python benches/gallery.py docs/images/gallery.png
"""

import argparse
import io
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image
from quality import HDBSCAN, SEEDS, TOLD_K, generated

FAMILIES = ("overlapping", "stretched", "sizes", "densities", "spirals", "slabs", "streaks")
ROWS = 3000
METHODS = {name: TOLD_K[name] for name in ("graftwood", "Lumbermark", "Genie", "KMeans")} | HDBSCAN
COLOURS = plt.get_cmap("tab20")([*range(0, 14, 2), 16, 18, *range(1, 14, 2), 17, 19])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("picture", type=Path)
    picture = parser.parse_args().picture

    size = (1.75 * len(FAMILIES), 1.75 * len(METHODS))
    figure, grid = plt.subplots(len(METHODS), len(FAMILIES), figsize=size, layout="constrained")
    for column, family in zip(grid.T, FAMILIES, strict=True):
        problem = next(generated(family, ROWS, SEEDS))
        column[0].set_title(family)
        for axes, method in zip(column, METHODS.values(), strict=True):
            labels = method(problem.points, int(problem.references[0].max()))
            colours = np.where(
                labels[:, None] < 0, (0.8, 0.8, 0.8, 1), COLOURS[labels % len(COLOURS)]
            )
            axes.scatter(*problem.points.T, c=colours, s=2.5, linewidths=0)
            axes.set(xticks=[], yticks=[], xlabel=f"{problem.score(method):.2f}")
    for axes, name in zip(grid[:, 0], METHODS, strict=True):
        axes.set_ylabel(name, size="large")

    # A palette makes the file a quarter of the size.
    drawn = io.BytesIO()
    figure.savefig(drawn, dpi=80)
    Image.open(drawn).quantize(64).save(picture, optimize=True)


if __name__ == "__main__":
    main()
