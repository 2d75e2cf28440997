"""Keeping compiled kernels on disk, and loading them quickly and only if they are undamaged."""

import hashlib
import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache

_log = logging.getLogger(__name__)


def load_or_compile(function: Callable[..., Any], compiler: Any, *signature: Any) -> Any:
    """Runs `compiler.compile(*signature)`, with the cache if a folder for one can be written.

    `compiler` is Numba's dispatcher or CFunc for `function`.
    """
    try:
        store = _QuickCache(function)
        with _verified(Path(store.cache_path), function.__qualname__):
            uncached, compiler._cache = compiler._cache, store
            try:
                return compiler.compile(*signature)
            finally:
                compiler._cache = uncached
    except (RuntimeError, OSError):  # neither the package nor the user's cache is writable
        _announce_compiling()
        return compiler.compile(*signature)


def digest(paths: Iterable[Path]) -> str:
    """A checksum of the contents of the files at `paths`."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()


class _QuickCache(FunctionCache):
    """Numba readies its whole compiler, SciPy's BLAS included, before it looks in its cache.

    That takes as long as importing it, and code without Numba's runtime needs none of it.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if (found := self._load_overload(sig, target_context)) is None:
            _announce_compiling()
            target_context.refresh()
        return found


@cache
def _announce_compiling() -> None:
    # Python shows nothing below a warning by default, and a person is waiting at a terminal.
    level = logging.WARNING if sys.stderr and sys.stderr.isatty() else logging.INFO
    _log.log(level, "compiling the solver for this computer, which takes some seconds")


@contextmanager
def _verified(folder: Path, name: str) -> Iterator[None]:
    """Deletes a function's cache files unless they are as the last such block left them.

    Numba trusts its files. After a power cut it raises on a short one, and runs a damaged one.
    """
    pattern, checksum = f"*.{name}-*.nb[ic]", folder / f"{name}.sha256"
    recorded = found = b""
    with suppress(OSError):
        recorded, found = checksum.read_bytes(), digest(folder.glob(pattern)).encode()
    if not recorded or found != recorded:
        for path in folder.glob(pattern):
            path.unlink(missing_ok=True)
    yield
    with suppress(OSError):
        if (found := digest(folder.glob(pattern)).encode()) != recorded:
            checksum.write_bytes(found)
