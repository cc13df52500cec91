"""A profile of each cluster, from one sample of the rows."""

import numpy as np

from graftwood._description import Description, Profile
from graftwood._distances import distance_matrix
from graftwood._explain import columns
from graftwood._explain.traits import Traits
from graftwood._fit import Fit
from graftwood._rows import fair_sample, members
from graftwood._types import Integers

# Enough to know a share to within a point or so, whatever the number of rows.
_SAMPLE_ROWS = 30_000
_FEWEST_EACH = 30
_EXAMPLES = 4
_CANDIDATES = 200


class Profiler:
    """Describes the clusters of `finest`, or those of any coarser level.

    Attributes:
        rows: The sample, in which each cluster has rows near the front.
        columns, texts: What is known of those rows.
    """

    def __init__(self, fit: Fit, finest: Integers, frame: object, texts: object) -> None:
        self._fit, self._leaves = fit, fit.tree.leaves
        self.rows = fair_sample(fit.tree, finest, _SAMPLE_ROWS, _FEWEST_EACH)
        self.texts = None if texts is None else columns.read_texts(texts, self.rows, fit.n_rows)
        if frame is not None:
            self.columns = columns.read_frame(frame, self.rows, fit.n_rows)
        elif texts is not None and columns.is_embedding(fit):
            self.columns = []
        else:
            self.columns = columns.read_points(fit, self.rows)
        self._traits = Traits(self.columns)
        self._keywords = None
        if self.texts is not None:
            from graftwood._explain.keywords import Keywords

            self._keywords = Keywords(self.texts)

    def describe(self, labels: Integers) -> Description:
        sizes, sampled = np.bincount(labels + 1)[1:].tolist(), labels[self.rows]
        keywords = self._keywords.of(sampled, len(sizes)) if self._keywords else [[]] * len(sizes)
        measures = self._traits.measures(sampled, len(sizes))
        categories = self._traits.categories(sampled, len(sizes))
        profiles = []
        for cluster, places in enumerate(members(sampled, len(sizes))):
            typical = self._typical(places)
            profile = Profile(
                cluster=cluster,
                size=sizes[cluster],
                share=sizes[cluster] / len(labels),
                keywords=tuple(keywords[cluster]),
                measures=tuple(measures[cluster]),
                categories=tuple(categories[cluster]),
                examples=tuple(self.rows[typical].tolist()),
                texts=tuple(self.texts[at] for at in typical) if self.texts else (),
            )
            profiles.append(profile)
        return Description(profiles)

    def _typical(self, places: Integers) -> Integers:
        """Of some places in the sample, those of the most central rows, no two of them the same."""
        fit, places = self._fit, places[:_CANDIDATES]
        rows = self.rows[places]
        if fit.points is not None:
            distances = distance_matrix(fit.points[rows], metric=fit.metric, square=True)
            remoteness = distances.sum(axis=1)
        elif fit.outliers is not None:
            remoteness = fit.outliers.spacing[rows]
        else:
            return places[:0]
        distinct = np.unique(self._leaves[rows], return_index=True)[1]
        return places[distinct[np.argsort(remoteness[distinct], kind="stable")[:_EXAMPLES]]]
