"""Checks and completes one <link> or <joint>, and says what was wrong with it.

What is left has only known tags, each with all its attributes and with sound numbers.
"""

import math
import re
from collections.abc import Iterator
from difflib import get_close_matches

from lxml import etree

from legkin_ros.model.problems import Problem
from legkin_ros.model.transforms import rpy_of

MAX_MAGNITUDE = 1e30  # past it, products overflow
MAX_NAME = 200  # characters; PyBullet overruns its buffers at 1,024 bytes

# How many numbers each attribute holds (0 for text), and its value when left out.
# REQUIRED has none; OPTIONAL stays out.
REQUIRED, OPTIONAL = "required", "optional"
_NAME = {"name": (0, OPTIONAL)}
_ATTRIBUTES: dict[str, dict[str, tuple[int, str]]] = {
    "link": {"name": (0, REQUIRED)},
    "joint": {"name": (0, REQUIRED), "type": (0, REQUIRED)},
    "visual": _NAME,
    "collision": _NAME,
    "origin": {"xyz": (3, "0 0 0"), "rpy": (3, OPTIONAL), "quat_xyzw": (4, OPTIONAL)},
    "mass": {"value": (1, REQUIRED)},
    "inertia": dict.fromkeys(("ixx", "ixy", "ixz", "iyy", "iyz", "izz"), (1, "0")),
    "box": {"size": (3, REQUIRED)},
    "sphere": {"radius": (1, REQUIRED)},
    "cylinder": {"radius": (1, REQUIRED), "length": (1, REQUIRED)},
    "capsule": {"radius": (1, REQUIRED), "length": (1, REQUIRED)},
    "mesh": {"filename": (0, REQUIRED), "scale": (3, "1 1 1")},
    "parent": {"link": (0, REQUIRED)},
    "child": {"link": (0, REQUIRED)},
    "axis": {"xyz": (3, "1 0 0")},
    "limit": dict.fromkeys(("lower", "upper", "effort", "velocity"), (1, "0")),
    "dynamics": {"damping": (1, "0"), "friction": (1, "0")},
    "mimic": {"joint": (0, REQUIRED), "multiplier": (1, "1"), "offset": (1, "0")},
}
_CHILDREN = {
    "link": ("inertial", "visual", "collision"),
    "joint": ("origin", "parent", "child", "axis", "limit", "dynamics", "mimic"),
    "inertial": ("origin", "mass", "inertia"),
    "visual": ("origin", "geometry"),
    "collision": ("origin", "geometry"),
    "geometry": ("box", "sphere", "cylinder", "capsule", "mesh"),
}
_NEEDED = {
    "joint": ("parent", "child"),
    "inertial": ("mass",),
    "visual": ("geometry",),
    "collision": ("geometry",),
}
_SIZES = ("size", "radius", "length", "damping", "friction")
_REPEATABLE = ("visual", "collision")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")


def vet(element: etree._Element, part: str, problems: list[Problem]) -> bool:
    """Prune and complete the element in place. False if too little is left to read."""
    tag = element.tag
    problems.extend(_written_as_sdf(element, part))
    usable = _vet_attributes(element, part, problems)
    if tag == "origin":
        _settle_rotation(element, part, problems)
    known = _CHILDREN.get(tag, ())
    given = {child.tag for child in element}
    seen = set()
    for child in list(element):
        keep = False
        if child.tag not in known:
            problems.extend(misspelt(child.tag, [k for k in known if k not in given], child, part))
        elif child.tag in seen and child.tag not in _REPEATABLE:
            message = f"has a second <{child.tag}>{at(child)}, which is ignored"
            problems.append(Problem("bad-element", part, message, "keep one", fatal=False))
        else:
            keep = vet(child, part, problems)
            seen.add(child.tag)
        if not keep:
            element.remove(child)
    for needed in _NEEDED.get(tag, ()):
        if needed not in given:
            message = f"<{tag}>{at(element)} has no <{needed}>"
            problems.append(Problem("bad-element", part, message, "add one", fatal=tag == "joint"))
        usable &= element.find(needed) is not None
    if tag == "geometry":
        del element[1:]
        if not seen:
            message = f"<geometry>{at(element)} holds no shape that URDF has, and is left out"
            mend = "use a box, sphere, cylinder, capsule or mesh"
            problems.append(Problem("bad-element", part, message, mend, fatal=False))
        usable &= len(element) == 1
    return usable


def lift_swallowed(root: etree._Element) -> None:
    """Move what a tag left open has swallowed up to where it belongs."""
    holds = _CHILDREN | {"robot": ("link", "joint")}
    for element in list(root.iterdescendants(etree.Element)):
        if element.tag == "joint" and "type" not in element.attrib:
            continue  # a transmission's
        owners = (up for up in element.iterancestors() if element.tag in holds.get(up.tag, ()))
        if (owner := next(owners, None)) is not None:
            owner.append(element)


def at(element: etree._Element) -> str:
    """The words " on line N" for `element`, or nothing if its line is not known."""
    return f" on line {element.sourceline}" if element.sourceline else ""


def misspelt(name: str, absent: list[str], element: etree._Element, part: str) -> Iterator[Problem]:
    """Extensions are passed over in silence, but not what looks like a slip of the finger."""
    for close in get_close_matches(name[:50].lower(), absent, n=1, cutoff=0.66):
        if close not in name.lower()[:-2] and close not in name.lower()[2:]:
            message = f"{name!r}{at(element)} is not URDF, and is ignored"
            yield Problem("unknown-tag", part, message, f"did you mean {close!r}?", fatal=False)


def _written_as_sdf(element: etree._Element, part: str) -> Iterator[Problem]:
    """Numbers between the tags, where they would be passed over for the defaults."""
    if element.tag == "joint" and element.find("origin") is None:
        for pose in element.findall("pose"):
            message = f"<pose>{at(pose)} is SDF"
            yield Problem("bad-element", part, message, 'write <origin xyz="..." rpy="..."/>')
    known = _ATTRIBUTES.get(element.tag, {})
    bare = known and element.tag not in _CHILDREN and known.keys().isdisjoint(element.attrib)
    if bare and re.search(r"\d", "".join(element.itertext())):
        message = f"<{element.tag}>{at(element)} has its numbers between the tags"
        mend = f'write them as attributes: <{element.tag} {next(iter(known))}="..."/>'
        yield Problem("bad-element", part, message, mend)


def _settle_rotation(origin: etree._Element, part: str, problems: list[Problem]) -> None:
    """URDF 1.1 allows a quaternion in place of rpy, and it is turned into rpy here."""
    if text := origin.attrib.pop("quat_xyzw", None):
        quaternion = [float(word) for word in text.split()]
        if "rpy" in origin.attrib or math.hypot(*quaternion) < 1e-9:
            message = f"<origin>{at(origin)} has quat_xyzw={text!r}"
            mend = "give either rpy or a quaternion that is not zero"
            problems.append(Problem("bad-number", part, message, mend))
        else:
            from scipy.spatial.transform import Rotation  # slow to import

            angles = rpy_of(Rotation.from_quat(quaternion).as_matrix())
            origin.set("rpy", " ".join(map(repr, angles.tolist())))
    origin.set("rpy", rpy := origin.get("rpy", "0 0 0"))
    if any(float(angle) and float(angle) % 15 == 0 for angle in rpy.split()):
        message = f"<origin>{at(origin)} has rpy={rpy!r}, which looks like degrees"
        problems.append(Problem("angle-units", part, message, "write radians", fatal=False))


def _vet_attributes(element: etree._Element, part: str, problems: list[Problem]) -> bool:
    known = _ATTRIBUTES.get(element.tag, {})
    given = dict(element.attrib)
    element.attrib.clear()
    for name in sorted(given.keys() - known.keys()):
        slips = list(misspelt(name, [k for k in known if k not in given], element, part))
        if not slips and element.tag in ("origin", "axis"):  # here it was meant to move something
            message = f"{name!r}{at(element)} is not URDF, and is ignored"
            mend = f"<{element.tag}> takes {', '.join(known)}"
            slips = [Problem("unknown-tag", part, message, mend, fatal=False)]
        problems += slips
    usable = True
    for name, (count, default) in known.items():
        value = given.get(name)
        if count and value is not None:
            value = _numbers(element, name, value, count, part, problems)
        elif not value and default == REQUIRED:
            message = f"<{element.tag}>{at(element)} has no {name}"
            problems.append(Problem("bad-element", part, message, f'add {name}="..."'))
        elif name == "name" and value and len(value) > MAX_NAME and default == REQUIRED:
            message = f"<{element.tag}>{at(element)} has a name of over {MAX_NAME} characters"
            problems.append(Problem("too-large", "the file", message, "shorten it"))
        if value or default not in (REQUIRED, OPTIONAL):
            element.set(name, value or default)
        elif default == REQUIRED:
            usable = False
    return usable


def _numbers(
    element: etree._Element, name: str, text: str, count: int, part: str, problems: list[Problem]
) -> str | None:
    words = text.split()
    if name == "scale" and len(words) == 1:
        words *= 3
    if len(words) != count or not all(map(_NUMBER.fullmatch, words)):
        mend = "it needs a finite number" if count == 1 else f"it needs {count} finite numbers"
    elif element.tag != "limit" and max(abs(float(word)) for word in words) > MAX_MAGNITUDE:
        mend = f"it needs finite numbers, of {MAX_MAGNITUDE:g} at most"
    elif name in _SIZES and min(map(float, words)) < 0:
        mend = "it cannot be negative"
    else:
        return " ".join(words)
    if "," in text:
        mend += ", with a point for decimals and no commas"
    elif not text.isascii():
        mend += ", in plain ASCII digits and signs"
    message = f"<{element.tag}>{at(element)} has {name}={text[:80]!r}"
    problems.append(Problem("bad-number", part, message, mend))
    return None
