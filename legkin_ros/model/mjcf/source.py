"""From an MJCF file to MuJoCo's compiled model, even where its meshes are missing."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np
from lxml import etree

from legkin_ros.model.files import MAX_XML_BYTES, read_bytes, read_xml
from legkin_ros.model.problems import FileError, Problem
from legkin_ros.model.resources import local_path
from legkin_ros.model.tree import MAX_LINKS

_SPECK = 1e-3 * np.vstack([np.zeros(3), np.eye(3)])  # stands in for a missing mesh


@dataclass(frozen=True)
class MeshFile:
    """Where a mesh comes from. `path` is None if the file was not found."""

    name: str  # as the MJCF spells it
    path: Path | None


def compile_mjcf(path: Path) -> tuple[mujoco.MjModel, dict[int, MeshFile]]:
    """The model of the file at `path`, and by mesh number the files that can be used as they are.

    Raises:
        FileError: with MuJoCo's own reason, if it refuses the file.
    """
    _check_copies(path)
    try:
        spec = _parsed(path)
        spec.compiler.fusestatic = spec.compiler.discardvisual = False
        _drop_textures(spec)
        files = [(mesh, _located(spec, mesh)) for mesh in spec.meshes if mesh.file]
        model = spec.compile()
    except (ValueError, mujoco.FatalError) as error:
        reason = re.sub(r"^(XML )?Error: ", "", " ".join(str(error).split()))[:400]
        problem = Problem("mjcf", "MuJoCo refuses it", reason, "mend the file there")
        raise FileError(path, problem) from None
    if not _is_utf8(bytes(model.names).replace(b"\0", b"")):
        mend = "save the included files as UTF-8"
        raise FileError(path, Problem("mjcf", "a name", "is not UTF-8 text", mend))
    return model, {mesh.id: file for mesh, file in files if file}


def _parsed(path: Path) -> mujoco.MjSpec:
    root = read_xml(path)
    if path.suffix == ".xml" and _is_utf8(read_bytes(path, MAX_XML_BYTES)):
        return mujoco.MjSpec.from_file(str(path))
    # MuJoCo chooses its parser by the suffix and reads only UTF-8, so the rest go to it as text.
    # That has no folder to find includes in.
    for element in root.xpath("//include[@file] | asset/model[@file]"):
        element.set("file", str(local_path(element.get("file"), path.parent)))
    spec = mujoco.MjSpec.from_string(etree.tostring(root, encoding="unicode"))
    spec.modelfiledir = str(path.parent)
    return spec


def _is_utf8(data: bytes) -> bool:
    return b"\0" not in data and data.decode(errors="replace").encode() == data


def _check_copies(path: Path) -> None:
    """MuJoCo makes as many copies as a few bytes ask for, in any of the included files too."""
    pending, seen = [(path, read_xml(path), 1)], {path}
    for file, root, outside in pending:
        for element in root.iter("replicate", "include"):
            nested = (element, *element.iterancestors("replicate"))
            counts = [each.get("count", "").strip() for each in nested]
            copies = outside * math.prod(int(count[:12]) for count in counts if count.isdecimal())
            if copies > MAX_LINKS:
                where, message = f"line {element.sourceline}", f"makes over {MAX_LINKS} copies"
                raise FileError(file, Problem("too-large", where, message, "is it a robot?"))
            for folder in (path.parent, file.parent) if element.get("file") else ():
                included = local_path(element.get("file"), folder).resolve()
                if included not in seen and included.is_file():
                    seen.add(included)
                    with suppress(FileError):  # MuJoCo will say what is wrong with it
                        pending.append((included, read_xml(included), copies))


def _drop_textures(spec: mujoco.MjSpec) -> None:
    """Nothing here draws them, so a missing one is no reason to refuse a robot."""
    for material in spec.materials:
        material.textures = [""] * len(material.textures)
    for light in spec.lights:
        light.texture = ""
    for texture in list(spec.textures):
        spec.delete(texture)


def _located(spec: mujoco.MjSpec, mesh: mujoco.MjsMesh) -> MeshFile | None:
    """None for a mesh whose vertices have to come from MuJoCo."""
    name = mesh.file
    folder = local_path(mesh.compiler.meshdir, Path(spec.modelfiledir))
    path = local_path(Path(name).name if spec.strippath else name, folder)
    if not path.is_file():
        mesh.name = mesh.name or Path(name).stem
        mesh.file, mesh.uservert = "", (_SPECK / np.maximum(abs(mesh.scale), 1e-9)).ravel()
        return MeshFile(name, None)
    moved = np.any(mesh.refpos) or np.any(mesh.refquat[1:])
    return None if moved or path.suffix.lower() not in (".stl", ".obj") else MeshFile(name, path)
