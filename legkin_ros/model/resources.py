"""Where the files that ship with the package are."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]

# Holds urdf/ and config/: inside the package once installed, beside it in a checkout.
SHARE = _PACKAGE / "share" if (_PACKAGE / "share").is_dir() else _PACKAGE.parent


def bundled_robots() -> dict[str, Path]:
    """The profile of each robot that ships with the package, by name."""
    return {path.stem: path for path in sorted((SHARE / "config").glob("*.yaml"))}


def is_profile(path: Path) -> bool:
    """Whether `path` is named as a profile is, and not as a model file."""
    return path.suffix.lower() in (".yaml", ".yml")


def local_path(name: str, folder: Path) -> Path:
    """A path that a file in `folder` gives, perhaps with ~ or with Windows' backslashes."""
    return folder / os.path.expanduser(name.replace("\\", "/"))
