"""Meshes at the wrong scale, unreadable, or of one name."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from legkin_ros.checks.finding import Finding, Severity
from legkin_ros.checks.size import TRIFLE, is_slight, span
from legkin_ros.derive.shapes import is_dispensable
from legkin_ros.errors import LegkinError
from legkin_ros.model.meshes import hull_corners
from legkin_ros.model.parts import Link, Mesh
from legkin_ros.model.robot import Robot

_MILLI = 'scale="0.001 0.001 0.001"'


def mesh_findings(robot: Robot) -> list[Finding]:
    """The meshes of `robot` that are unreadable, wrongly scaled or named alike."""
    # Units go wrong by a thousand times, so a rough size will do, even for a robot of one link.
    size = max(span(robot), 0.3)
    findings = [f for link in robot.links.values() for f in _in_link(robot, link, size)]
    return [*findings, *_name_clashes(robot)]


def _meshes(link: Link) -> Iterator[tuple[str, Mesh]]:
    for use, shapes in ("visual", link.visuals), ("collision", link.collisions):
        yield from ((use, s.geometry) for s in shapes if isinstance(s.geometry, Mesh))


def _scale(mesh: Mesh) -> float:
    return max(map(abs, mesh.scale))


def _in_link(robot: Robot, link: Link, size: float) -> Iterator[Finding]:
    lengths = {}
    for use, mesh in _meshes(link):
        try:
            lengths[use, mesh] = float(np.ptp(hull_corners(mesh), axis=0).max())
        except LegkinError as error:
            needed = use == "collision" and not is_dispensable(robot, link.name)
            severity: Severity = "error" if needed else "warning"
            code, mend = "bad-mesh", "export it again as STL, OBJ or DAE"
            if mesh.path is None:
                code, mend = "missing-mesh", "mend the path, or add its package to ROS_PACKAGE_PATH"
            yield Finding(severity, code, link.name, f"{use} {error}", mend)
    sound = [key for key, length in lengths.items() if size / 500 <= length <= 10 * size]
    for (use, mesh), length in lengths.items():
        what = f"{use} mesh {mesh.filename!r}"
        measure = f"{what} is {length:.3g} m long, on a robot of about {size:.1f} m"
        others = [other for other_use, other in sound if other_use != use]
        if (use, mesh) in sound:
            drawn = [_scale(other) for other in others if other.path == mesh.path]
            if use == "collision" and drawn and all(_far_apart(s, _scale(mesh)) for s in drawn):
                message = f"{what} has scale {_scale(mesh):g}, but {drawn[0]:g} in <visual>"
                mend = "give both the same scale"
                yield Finding("error", "mesh-scale-mismatch", link.name, message, mend)
        elif length < size / 500:
            mend = "take out its scale" if _scale(mesh) < 1 else "export it again, in metres"
            message = f"{measure}: it has been scaled twice"
            severity = "error"
            if _may_be_a_speck(robot, link, mesh, [m for m_use, m in sound if m_use == use]):
                severity, message = "warning", f"{measure}: has it been scaled twice?"
            yield Finding(severity, "mesh-scaled-twice", link.name, message, mend)
        elif scaled := [other for other in others if _scale(other) < _scale(mesh) / 10]:
            message = f"{measure}: only the link's other mesh is scaled"
            mend = 'give it scale="{:g} {:g} {:g}" too'.format(*scaled[0].scale)
            yield Finding("error", "mesh-scale-mismatch", link.name, message, mend)
        else:
            mend = f"if it is in millimetres, give it {_MILLI}"
            yield Finding("error", "mesh-units", link.name, measure, mend)


def _may_be_a_speck(robot: Robot, link: Link, mesh: Mesh, beside: list[Mesh]) -> bool:
    """Exporters give each washer of a part a mesh, and draw a bare frame as a dot."""
    if any(_scale(other) == _scale(mesh) for other in beside):
        return True
    elsewhere = (
        m for other in robot.links.values() if other is not link for _, m in _meshes(other)
    )
    return is_slight(robot, link, TRIFLE) and _scale(mesh) in {1.0, *map(_scale, elsewhere)}


def _far_apart(first: float, second: float) -> bool:
    # A collision mesh is often shrunk or padded a little on purpose.
    return max(first, second) > 2 * min(first, second)


def _name_clashes(robot: Robot) -> Iterator[Finding]:
    files: dict[str, dict[Path, tuple[str, str]]] = defaultdict(dict)
    for link in robot.links.values():
        for _, mesh in _meshes(link):
            if mesh.path:
                users = files[mesh.path.name.casefold()]
                users.setdefault(mesh.path.resolve(), (link.name, mesh.filename))
    for users in files.values():
        if len(users) > 1:
            links, filenames = zip(*users.values(), strict=True)
            message = f"{' and '.join(map(repr, filenames))} are different files of one name"
            mend = "rename one: legkin tells them apart, but importers that drop folders do not"
            where = " and ".join(dict.fromkeys(links))
            yield Finding("warning", "mesh-name-clash", where, message, mend)
