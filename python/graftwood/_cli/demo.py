"""`graftwood demo`: both methods on shapes that defeat centre-based clustering."""

import time
from collections.abc import Callable
from pathlib import Path

import click
import numpy as np

import graftwood as gw
from graftwood._cli.notes import describe_scores, describe_sizes
from graftwood._cli.writing import check_targets, new_figure, picture_format, write_picture
from graftwood.files import replacing


def odd_shapes(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Six shapes in a 12 x 8 field of noise, and their labels, with -1 for the noise."""
    rng = np.random.default_rng(seed)

    def band(path: np.ndarray, width: float) -> np.ndarray:
        scatter = np.sqrt(rng.random(len(path))) * np.exp(2j * np.pi * rng.random(len(path)))
        return np.asarray(path + scatter * width / 2)

    def arc(centre: complex, radius: float, start: float, stop: float, n: int) -> np.ndarray:
        return band(centre + radius * np.exp(1j * np.pi * rng.uniform(start, stop, n)), 0.6)

    along = rng.uniform(0.7, 11.3, 2200)
    shapes = [
        band(along + 1j * (1.2 + 0.55 * np.sin(1.5 * along)), 0.6),
        arc(2.7 + 5.2j, 2.0, 0, 2, 1900),
        arc(7.7 + 5.3j, 1.7, 0, 1, 1100),
        arc(9.4 + 5.7j, 1.7, 1, 2, 900),
        band(np.full(700, 2.7 + 5.2j), 1.8),
        band(np.full(400, 6.1 + 3.3j), 1.2),
    ]
    noise = rng.uniform(0, 12, 400) + 1j * rng.uniform(0, 8, 400)
    plane = np.concatenate([noise, *shapes])
    labels = np.repeat(np.arange(-1, len(shapes)), [len(noise), *map(len, shapes)])
    return np.column_stack([plane.real, plane.imag]), labels


def run_demo(picture: Path, seed: int) -> None:
    """Cluster the shapes, report on each method, and save a picture of them side by side."""
    check_targets([], picture, [])
    ending = picture_format(picture)
    figure = new_figure(15, 3.1)

    points, truth = odd_shapes(seed)
    n_shapes, in_shape = int(truth.max()) + 1, truth >= 0
    click.echo(f"Generated {describe_sizes(truth)}. Scores are over the rows of the shapes.")
    methods: dict[str, Callable[[], gw.Clustering]] = {
        "CHAMELEON": lambda: gw.chameleon(points, n_shapes, noise=True),
        "Priority merging": lambda: gw.priority_mst(points, n_shapes),
    }
    panels = figure.subplots(1, 1 + len(methods))
    for is_shown, color in ((in_shape, "#444444"), (~in_shape, "#b4b4b4")):
        panels[0].scatter(*points[is_shown].T, s=6, color=color, linewidths=0)
    panels[0].set_aspect("equal", adjustable="datalim")
    for ax, (name, fit) in zip(panels[1:], methods.items(), strict=True):
        start = time.perf_counter()
        result = fit()
        milliseconds = 1000 * (time.perf_counter() - start)
        click.echo(f"\n{name}, in {milliseconds:.0f} ms")
        click.echo(f"  {describe_sizes(result.labels)}")
        click.echo(f"  {describe_scores(truth[in_shape], result.labels[in_shape])}")
        result.plot(ax=ax)

    for ax, title in zip(panels, ["The shapes, as generated", *methods], strict=True):
        ax.set(title=title, xlabel="", ylabel="", xticks=[], yticks=[])
    with replacing(picture) as file:
        write_picture(figure, ending, file)
    click.echo("\nCHAMELEON follows any shape. Priority merging looks for compact clusters.")
    click.echo(f"Saved {picture}")
