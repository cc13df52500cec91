"""Run the README's first example, and save its picture.

python benches/readme_picture.py EMBEDDINGS.npz TEXTS.csv docs/images/questions.png

The first file holds the embeddings as `X`. The second has a column `text`, row for row.
"""

import argparse
import io
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from PIL import Image

import graftwood as gw


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("embeddings", "texts", "picture"):
        parser.add_argument(name, type=Path)
    paths = parser.parse_args()
    embeddings, questions = np.load(paths.embeddings)["X"], pd.read_csv(paths.texts)["text"]

    result = gw.chameleon(embeddings, metric="cosine")
    topics = result.describe(texts=questions)
    figure, ax = plt.subplots(figsize=(9, 3.4), layout="constrained")
    result.plot(result.layout(), names=topics.names, ax=ax)
    print(result)

    ax.get_legend().remove()
    ax.set_aspect("auto")
    ax.set_axis_off()
    # A palette makes the file a quarter of the size.
    figure.savefig(drawn := io.BytesIO(), dpi=110)
    Image.open(drawn).convert("RGB").quantize(256).save(paths.picture, optimize=True)


if __name__ == "__main__":
    main()
