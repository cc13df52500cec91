"""Writing a file so that it is either complete or untouched."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of `path` once the block has ended well.

    A symbolic link is followed, and a file that is replaced keeps its permissions.
    """
    named = Path(path)
    if named.exists() and not named.is_file():
        # A pipe or a device, such as /dev/null, must be written to and never replaced.
        with named.open("wb") as stream:
            yield stream
        return

    target = named.resolve()
    draft = target.with_name(f".graftwood-{os.urandom(8).hex()}.tmp")
    try:
        file = draft.open("xb")
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    try:
        with file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
