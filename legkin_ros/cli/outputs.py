"""No command overwrites a file that it reads."""

import os
from collections.abc import Callable, Iterator, Mapping
from functools import wraps
from pathlib import Path
from typing import Any

from legkin_ros.errors import LegkinError

_OUTPUTS = ("plot", "trace", "gif", "log")
# A profile names its model and calibration, and a model its meshes, so these need not be arguments.
_MODELS = (".yaml", ".yml", ".urdf", ".xacro", ".xml", ".stl", ".obj", ".dae")


def guarding_inputs(command: Callable[..., None]) -> Callable[..., None]:
    """`command`, refused if one of its pictures, traces or logs would replace an input."""

    @wraps(command)
    def guarded(**arguments: Any) -> None:
        for name in _OUTPUTS:
            if isinstance(path := arguments.get(name), Path):
                _check(f"--{name}", path, {k: v for k, v in arguments.items() if k != name})
        command(**arguments)

    return guarded


def _check(option: str, path: Path, others: Mapping[str, Any]) -> None:
    for name, other in _files(others):
        if _same(path, other) and (name in _OUTPUTS or os.path.isfile(path)):
            what = f"--{name} writes" if name in _OUTPUTS else "the command reads"
            raise LegkinError(f"{option} {path}: {what} that file; choose another name")
    if path.suffix.lower() in _MODELS and os.path.isfile(path):
        raise LegkinError(f"{option} {path} would replace a robot's file; choose another name")


def _files(arguments: Mapping[str, Any]) -> Iterator[tuple[str, Path]]:
    for name, value in arguments.items():
        if isinstance(value, str | Path) and name != "text" and "\0" not in str(value):
            yield name, Path(os.path.expanduser(value))


def _same(one: Path, other: Path) -> bool:
    if os.path.exists(one) and os.path.exists(other):
        return os.path.isfile(one) and os.path.samefile(one, other)
    return os.path.realpath(one) == os.path.realpath(other)
