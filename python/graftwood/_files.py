"""Writing a file so that it is either complete or untouched."""

import os
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import BinaryIO

# These end Python at once, with no `finally` run. Windows has no SIGHUP.
_ENDING_SIGNALS = [ending for ending in signal.Signals if ending.name in ("SIGTERM", "SIGHUP")]

_drafts: set[Path] = set()


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of `path` once the block has ended well.

    A symbolic link is followed, and a file that is replaced keeps its permissions.
    """
    named = Path(path)
    if named.exists() and not named.is_file():
        # A pipe or a device, such as /dev/null, must be written to and never replaced.
        with _naming_errors(path), named.open("wb") as stream:
            yield stream
        return

    target = named.resolve()
    with _draft_beside(target) as draft, _naming_errors(path, draft):
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


@contextmanager
def _naming_errors(path: str | os.PathLike[str], draft: Path | None = None) -> Iterator[None]:
    """Put `path` in an OSError that names no file, as for a full disk, or names only its draft."""
    try:
        yield
    except OSError as error:
        if error.filename not in (None, str(draft)):
            raise
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None


@contextmanager
def _draft_beside(target: Path) -> Iterator[Path]:
    """A hidden name whose file goes when the block ends, or the process is told to."""
    draft = target.with_name(f".graftwood-{os.urandom(8).hex()}.tmp")
    # Only the main thread may set a handler, and one that the program has set stays.
    may_handle = threading.current_thread() is threading.main_thread()
    taken = [s for s in _ENDING_SIGNALS if may_handle and signal.getsignal(s) is signal.SIG_DFL]
    _drafts.add(draft)
    try:
        for ending in taken:
            signal.signal(ending, _remove_drafts_and_end)
        yield draft
    finally:
        _remove(draft)
        for ending in taken:
            signal.signal(ending, signal.SIG_DFL)


def _remove(draft: Path) -> None:
    with suppress(OSError):
        draft.unlink()
    _drafts.discard(draft)


def _remove_drafts_and_end(ending: int, _: FrameType | None) -> None:
    for draft in list(_drafts):
        _remove(draft)
    signal.signal(ending, signal.SIG_DFL)
    signal.raise_signal(ending)
