"""What `Clustering.describe` returns, and how it prints."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, overload

from graftwood import _wording
from graftwood._extras import needs_extra

if TYPE_CHECKING:
    import pandas as pd

_MOST_PRINTED = 20
_EXAMPLES_PRINTED = 2
_EXAMPLE_WIDTH = 90
_KEYWORDS_IN_A_NAME = 3
_TRAITS_IN_A_NAME = 2

# "mid" lies amid the other rows, and "varied" to both sides of them.
Side = Literal["low", "mid", "high", "varied"]


class Spread(NamedTuple):
    """The 10th, 50th and 90th percentiles of a column. Each is a value that occurs."""

    low: float
    median: float
    high: float


class Measure(NamedTuple):
    """A numeric column, the side of the other rows that a cluster lies on, and both spreads."""

    column: str
    side: Side
    inside: Spread
    others: Spread

    @property
    def typical(self) -> tuple[str, str]:
        """The two medians as text, or the ranges where medians would not show the difference."""
        gap = abs(self.inside.median - self.others.median)
        if self.side in ("low", "high") and gap > (self.others.high - self.others.low) / 20:
            inside, others = _wording.numbers(self.inside.median, self.others.median)
            return inside, others
        return _range(self.inside), _range(self.others)

    def __str__(self) -> str:
        return "{} {} (others {})".format(self.column, *self.typical)


class Category(NamedTuple):
    """A value of a column, and its share of a cluster's rows and of the others."""

    column: str
    value: str
    share: float
    others: float

    def __str__(self) -> str:
        return f"{self.column} {self.value} {self.share:.0%} (others {self.others:.0%})"


class Profile(NamedTuple):
    """One cluster. Its keywords, measures and categories each come most distinctive first.

    `examples` are the numbers of a few typical rows, and `texts` are theirs, if any were given.
    """

    cluster: int
    size: int
    share: float
    keywords: tuple[str, ...]
    measures: tuple[Measure, ...]
    categories: tuple[Category, ...]
    examples: tuple[int, ...]
    texts: tuple[str, ...]

    @property
    def name(self) -> str:
        """A few words for a plot: its first keywords, or else measures, or else categories."""
        measures = [_in_brief(measure) for measure in self.measures[:_TRAITS_IN_A_NAME]]
        categories = [f"{c.column} {c.value}" for c in self.categories[:_TRAITS_IN_A_NAME]]
        words = self.keywords[:_KEYWORDS_IN_A_NAME] or measures or categories
        return ", ".join(words) or f"cluster {self.cluster}"

    @property
    def summary(self) -> str:
        """Its keywords and its first few measures and categories, in a line."""
        traits = (self.keywords, self.measures[:3], self.categories[:2])
        parts = [", ".join(map(str, kind)) for kind in traits if kind]
        return _wording.one_line("; ".join(parts)) or "nothing sets it apart"


class Description(Sequence[Profile]):
    """A `Profile` for each cluster, in the order of their labels."""

    def __init__(self, profiles: Sequence[Profile]) -> None:
        self._profiles = tuple(profiles)

    def __len__(self) -> int:
        return len(self._profiles)

    @overload
    def __getitem__(self, at: int) -> Profile: ...
    @overload
    def __getitem__(self, at: slice) -> "Description": ...
    def __getitem__(self, at: int | slice) -> "Profile | Description":
        return Description(self._profiles[at]) if isinstance(at, slice) else self._profiles[at]

    @property
    def names(self) -> list[str]:
        """Each cluster's name, as `plot` and `plot_dendrogram` take them."""
        return [profile.name for profile in self]

    def to_dict(self) -> dict[str, list[Any]]:
        """Columns with an entry for each cluster, from which any library makes a frame."""
        plain = "cluster", "name", "size", "share"
        columns = {name: [getattr(profile, name) for profile in self] for name in plain}
        for name in ("keywords", "measures", "categories"):
            columns[name] = [", ".join(map(str, getattr(profile, name))) for profile in self]
        return columns | {"examples": [list(profile.examples) for profile in self]}

    def to_frame(self) -> "pd.DataFrame":
        """Those columns as a pandas frame, indexed by cluster."""
        with needs_extra("pandas", "A data frame"):
            import pandas as pd
        return pd.DataFrame(self.to_dict()).set_index("cluster")

    def __repr__(self) -> str:
        lines = []
        for profile in self[:_MOST_PRINTED]:
            size = _wording.counted(profile.size, "row")
            lines.append(f"cluster {profile.cluster}: {size} ({profile.share:.1%})")
            lines.extend(f"  {line}" for line in (*_traits(profile), *_examples(profile)))
        return "\n".join([*lines, *self._rest()])

    def _repr_html_(self) -> str:
        rows = []
        for p in self[:_MOST_PRINTED]:
            texts = map("\n".join, (_traits(p), _examples(p)))
            rows.append((str(p.cluster), f"{p.size:,}", f"{p.share:.1%}", *texts))
        header = ("cluster", "rows", "share", "what sets it apart", "examples")
        return _wording.html_table(header, rows, self._rest())

    def _rest(self) -> list[str]:
        rest = len(self) - _MOST_PRINTED
        return [f"and {rest:,} more: see [{_MOST_PRINTED}:] or to_frame()"] if rest > 0 else []


def _range(spread: Spread) -> str:
    return " to ".join(dict.fromkeys(_wording.numbers(spread.low, spread.high)))


def _in_brief(measure: Measure) -> str:
    if measure.inside.low == measure.inside.high:
        return f"{measure.column} {_wording.numbers(measure.inside.median)[0]}"
    return f"{measure.side} {measure.column}"


def _traits(profile: Profile) -> list[str]:
    lines = [", ".join(profile.keywords), *map(str, (*profile.measures, *profile.categories))]
    return [_wording.one_line(line) for line in lines if line] or [profile.summary]


def _examples(profile: Profile) -> Iterator[str]:
    if profile.texts:
        for row, text in zip(profile.examples[:_EXAMPLES_PRINTED], profile.texts, strict=False):
            yield f"row {row}: {_wording.shortened(_wording.one_line(text), _EXAMPLE_WIDTH)}"
    elif profile.examples:
        yield f"typical rows: {', '.join(map(str, profile.examples))}"
