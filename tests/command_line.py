"""A small table of three far groups, and what a command made of it."""

import sys
from dataclasses import dataclass

import numpy as np
import polars as pl

TRUTH = np.repeat([0, 1, 2], [90, 60, 30])
POINTS = np.random.default_rng(0).normal(np.array([[0, 0], [30, 0], [0, 30]])[TRUTH]).round(4)
TABLE = pl.DataFrame(
    {
        "id": np.random.default_rng(1).permutation(len(TRUTH)) * 1000,
        "x": POINTS[:, 0],
        "y": POINTS[:, 1],
        "kind": np.array(["oak", "ash, grey", "=elm"])[TRUTH],
    }
)
COMMAND = [sys.executable, "-m", "graftwood"]


@dataclass
class Outcome:
    status: int
    output: bytes
    messages: str

    @property
    def table(self):
        assert self.status == 0, self.messages
        return pl.read_csv(self.output, infer_schema_length=None)

    @property
    def labels(self):
        return self.table["cluster"].to_list()

    @property
    def error(self):
        assert self.status != 0, self.messages
        assert self.output == b""
        assert self.messages.count("\n") == 1, self.messages
        return self.messages
