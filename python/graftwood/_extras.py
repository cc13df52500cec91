"""Optional dependencies: import one, or say what to install."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Wrap ordinary import statements, so that type checkers still see them.

    A package that is missing becomes an ImportError that names the extra which brings it.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "graftwood").partition(".")[0]
        if package == "graftwood":
            raise
        raise ModuleNotFoundError(
            f"{feature} needs the package {package}, which is not installed. "
            f'In a clone of graftwood, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error
