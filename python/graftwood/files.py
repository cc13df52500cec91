"""Writing a file so that it is either complete or untouched."""

import os
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

# These end Python at once, with no `finally` run. Windows has no SIGHUP.
_ENDING_SIGNALS = [ending for ending in signal.Signals if ending.name in ("SIGTERM", "SIGHUP")]

_temporary_files: set[Path] = set()


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of `path` once the block has ended well.

    A symbolic link is followed, and a file that is replaced keeps its permissions.
    """
    named, target = Path(path), Path(path).resolve()
    temporary = target.parent / f".graftwood-{os.urandom(8).hex()}.tmp"
    try:
        if named.exists() and not named.is_file():
            # A pipe or a device, such as /dev/null, must be written to and never replaced.
            with named.open("wb") as stream:
                yield stream
            return
        with _removing(temporary):
            with temporary.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, temporary)
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(target)
    except OSError as error:
        if error.filename not in (None, str(temporary)):
            raise
        # A full disk names no file.
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None


@contextmanager
def _removing(temporary: Path) -> Iterator[None]:
    """Remove the file when the block ends, or the process is terminated."""
    # Only the main thread may set a handler, and one that the program has set stays.
    may_handle = threading.current_thread() is threading.main_thread()
    taken = [s for s in _ENDING_SIGNALS if may_handle and signal.getsignal(s) is signal.SIG_DFL]
    _temporary_files.add(temporary)
    try:
        for ending in taken:
            signal.signal(ending, _remove_all_and_end)
        yield
    finally:
        with suppress(OSError):
            temporary.unlink()
        _temporary_files.discard(temporary)
        for ending in taken:
            signal.signal(ending, signal.SIG_DFL)


def _remove_all_and_end(ending: int, _: object) -> None:
    for temporary in list(_temporary_files):
        with suppress(OSError):
            temporary.unlink()
    signal.signal(ending, signal.SIG_DFL)
    signal.raise_signal(ending)
