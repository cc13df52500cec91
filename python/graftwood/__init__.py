"""Graph-based hierarchical clustering.

`chameleon` finds clusters of any shape, and `priority_mst` a given number of compact ones. Both
return a `Clustering`. Their building blocks are public too: `distance_matrix`, `knn` and `mst`.
Estimators for scikit-learn are in `graftwood.sklearn`.
"""

from graftwood._chameleon import chameleon
from graftwood._clustering import Clustering, SuggestedCut, load
from graftwood._core import METRICS, __version__
from graftwood._description import Description, Profile
from graftwood._distances import distance_matrix
from graftwood._fit import Features
from graftwood._neighbors import Neighbors, knn
from graftwood._priority import Round, priorities, priority_mst, priority_rounds
from graftwood._rules import Adaptive, Product, Thresholds
from graftwood._scores import Comparison, compare
from graftwood._spanning import SpanningTree, mst

__all__ = [
    "METRICS",
    "Adaptive",
    "Clustering",
    "Comparison",
    "Description",
    "Features",
    "Neighbors",
    "Product",
    "Profile",
    "Round",
    "SpanningTree",
    "SuggestedCut",
    "Thresholds",
    "__version__",
    "chameleon",
    "compare",
    "distance_matrix",
    "knn",
    "load",
    "mst",
    "priorities",
    "priority_mst",
    "priority_rounds",
]
