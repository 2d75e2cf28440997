"""Sound models as XML to plant a fault in."""

from functools import cache

import numpy as np
from lxml import etree

import legkin_ros as lk
from legkin_ros.checks import report
from legkin_ros.checks.finding import Trial
from legkin_ros.checks.lint import lint
from legkin_ros.derive.load import inspect
from legkin_ros.model.urdf.write import to_urdf
from support.models import PYBULLET_DATA

QUADRUPEDS = {
    "quadruped": "quadruped",
    "a1": "a1",
    "aliengo": PYBULLET_DATA / "aliengo/aliengo.urdf",
    "mini_cheetah": PYBULLET_DATA / "mini_cheetah/mini_cheetah.urdf",
    "laikago": PYBULLET_DATA / "laikago/laikago_toes_zup.urdf",
    "vision60": PYBULLET_DATA / "quadruped/vision60.urdf",
    "spirit40": PYBULLET_DATA / "quadruped/spirit40.urdf",
}
ARMS = {
    "pen_arm": "pen_arm",
    "plotter": "plotter",
    "kuka": PYBULLET_DATA / "kuka_iiwa/model.urdf",
    "panda": PYBULLET_DATA / "franka_panda/panda.urdf",
    "xarm6": PYBULLET_DATA / "xarm/xarm6_robot.urdf",
}
SOURCES = QUADRUPEDS | ARMS
_TERMS = {"ixx": (0, 0), "iyy": (1, 1), "izz": (2, 2), "ixy": (0, 1), "ixz": (0, 2), "iyz": (1, 2)}


@cache
def sound(name):
    return lk.load(SOURCES[name])


def found(source):
    """(severity, code, where) of everything that lint finds."""
    return {(f.severity, f.code, f.where) for f in lint(inspect(source))}


def skip_physics(monkeypatch):
    """For a test of the rest of a report: standing and walking take seconds."""
    monkeypatch.setattr(report, "stand", lambda _: Trial.skipped("standing", "not under test"))
    monkeypatch.setattr(report, "try_walking", lambda _: (None, []))


def words(values):
    return " ".join(repr(float(value)) for value in values)


class Model:
    def __init__(self, name, folder):
        self.robot = sound(name)
        self.root = etree.fromstring(to_urdf(self.robot))
        self.path = folder / "planted.urdf"

    def joint(self, name, tag="."):
        return self.root.find(f"joint[@name='{name}']/{tag}")

    def link(self, name, tag="."):
        return self.root.find(f"link[@name='{name}']/{tag}")

    def reverse(self, *joints):
        for name in joints:
            axis = self.joint(name, "axis")
            axis.set("xyz", words(-float(value) for value in axis.get("xyz").split()))

    def mirror_limits(self, *joints):
        for name in joints:
            joint = self.robot.joints[name]
            self.joint(name, "limit").attrib.update(
                {"lower": repr(-joint.upper), "upper": repr(-joint.lower)}
            )

    def turn(self, *joints):
        for name in joints:
            self.joint(name, "origin").set("rpy", words((0, 0, np.pi)))

    def set_inertia(self, link, tensor):
        for term, place in _TERMS.items():
            self.link(link, "inertial/inertia").set(term, repr(float(tensor[place])))

    def set_mesh(self, link, use, path, scale=1.0):
        geometry = self.link(link, f"{use}/geometry")
        geometry.clear()
        etree.SubElement(geometry, "mesh", filename=str(path), scale=words([scale] * 3))

    def remove(self, element):
        element.getparent().remove(element)

    def save(self):
        self.path.write_bytes(etree.tostring(self.root))
        return self.path

    def found(self, *codes):
        """What lint finds now, or only the findings whose codes start so."""
        return {finding for finding in found(self.save()) if finding[1].startswith(codes or "")}
