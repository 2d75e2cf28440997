"""Finding the files that a URDF, xacro or profile names, with or without a ROS workspace."""

import os
import re
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from legkin_ros.errors import LegkinError
from legkin_ros.model.files import read_xml
from legkin_ros.model.resources import SHARE, local_path


def package_folders(package: str, near: Path) -> Iterator[Path]:
    """The folders that are this ROS package, best first, for a file in the folder `near`."""
    above = [near, *near.parents]
    # The package that holds the file comes first: an installed copy may be out of date.
    yield from (folder for folder in above if _declared_name(folder) == package)
    if package == "legkin_ros":
        yield SHARE
    if package == "pybullet_data" and (spec := find_spec(package)) and spec.origin:
        yield Path(spec.origin).parent
    for prefix in _search_path("AMENT_PREFIX_PATH"):
        # The ament index is a folder of marker files, so reading it needs no ROS.
        if os.path.isfile(prefix / "share/ament_index/resource_index/packages" / package):
            yield prefix / "share" / package
    for root in _search_path("ROS_PACKAGE_PATH"):
        manifests = (m for depth in range(4) for m in root.glob("*/" * depth + "package.xml"))
        yield from (m.parent for m in manifests if _declared_name(m.parent) == package)
        yield from _named(package, root)
    for folder in above:
        yield from _named(package, folder)


def find_file(name: str, near: Path, *, guess: bool = False) -> Path | None:
    """The file behind a package://, file:// or plain path, as written in the folder `near`.

    With `guess`, also try the folders above, where exporters put meshes whatever the package has
    come to be called since.
    """
    for spelling in dict.fromkeys([name.strip(), unquote(name.strip())]):
        for folder, rest in _candidates(spelling.replace("\\", "/"), near, guess):
            if found := _any_case(local_path(rest, folder)):
                return found.resolve() if ".." in found.parts else found
    return None


def _candidates(name: str, near: Path, guess: bool) -> Iterator[tuple[Path, str]]:
    above = [near, *near.parents] if guess else [near]
    # Onshape's exporter names no package unless told to: package:///a.stl or package://a.stl.
    if match := re.fullmatch(r"(?:package|model)://(?:([^/]+)/)?/*(.*)", name):
        package, rest = match.groups()
        if package:
            yield from ((folder, rest) for folder in package_folders(package, near))
        if guess:
            yield from ((folder, rest) for folder in above)
        return
    name = re.sub(r"^file://(localhost(?=/))?", "", name)
    yield from ((folder, name) for folder in ([near] if os.path.isabs(name) else above))


def _any_case(path: Path) -> Path | None:
    """The file, even if it was named on a system where case does not matter."""
    if os.path.isfile(path):
        return path
    found = Path(path.anchor)
    for part in PurePosixPath(path).parts[1:]:
        if not os.path.exists(found / part):
            try:
                (part,) = (name for name in os.listdir(found) if name.lower() == part.lower())
            except (OSError, ValueError):
                return None
        found /= part
    return found if found.is_file() else None


def _named(package: str, folder: Path) -> Iterator[Path]:
    if folder.name == package:
        yield folder
    if os.path.isdir(folder / package):
        yield folder / package


def _search_path(variable: str) -> list[Path]:
    entries = os.environ.get(variable, "").split(os.pathsep)
    return [Path(entry).absolute() for entry in entries if entry]


def _declared_name(folder: Path) -> str | None:
    manifest = folder / "package.xml"
    try:
        return read_xml(manifest).findtext("name", "").strip() if os.path.isfile(manifest) else None
    except LegkinError:
        return None
