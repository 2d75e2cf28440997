from dataclasses import replace
from urllib.request import urlopen

import numpy as np
import pytest
from lxml import etree

import legkin_ros as lk
from legkin_ros.derive.mechanics import sample_poses
from legkin_ros.model.urdf.write import to_urdf
from support.faults import Model, sound
from support.models import write


@pytest.mark.parametrize("name", ["quadruped", "laikago", "mini_cheetah", "panda"])
@pytest.mark.parametrize("principal_axes", [False, True])
def test_it_reads_back_as_the_same_robot(name, principal_axes, tmp_path):
    robot = sound(name)
    again = lk.load(write(tmp_path / "flat.urdf", to_urdf(robot, principal_axes=principal_axes)))
    (q,) = sample_poses(robot, 1)
    poses, poses_again = robot.link_poses(q), again.link_poses(q)
    for link in robot.links.values():
        other = again.links[link.name]
        assert poses_again[link.name] == pytest.approx(poses[link.name], abs=1e-14)
        for shapes in (link.visuals, other.visuals), (link.collisions, other.collisions):
            for a, b in zip(*shapes, strict=True):
                assert a.rgba == b.rgba and a.origin == pytest.approx(b.origin, abs=1e-15)
                assert getattr(a.geometry, "path", a.geometry) == getattr(
                    b.geometry, "path", b.geometry
                )
        if link.inertial:
            assert other.inertial.mass == link.inertial.mass
            assert other.inertial.inertia == pytest.approx(link.inertial.inertia, abs=1e-15)
    fields = "type", "lower", "upper", "effort", "velocity", "damping", "friction", "mimic"
    for joint in robot.joints.values():
        for field in fields:
            assert getattr(again.joints[joint.name], field) == getattr(joint, field)


def test_names_stay_text():
    name = '<a b="&é">'
    assert etree.fromstring(to_urdf(replace(sound("pen_arm"), name=name))).get("name") == name


def test_a_mesh_address_opens_as_a_url(tmp_path):
    model = Model("pen_arm", tmp_path)
    write(tmp_path / "My Meshes #2/Arm é.STL", "contents")
    model.set_mesh("forearm", "visual", "My Meshes #2/Arm é.STL")
    uri = etree.fromstring(to_urdf(lk.load(model.save()))).find(".//mesh").get("filename")
    assert uri.startswith("file:///") and " " not in uri
    with urlopen(uri) as file:
        assert file.read() == b"contents"


def test_limits_that_urdf_cannot_leave_out_are_finite():
    robot = sound("pen_arm")
    free = {"lower": -np.inf, "upper": np.inf, "effort": np.inf, "velocity": np.inf}
    joints = dict(robot.joints)
    joints["shoulder"] = replace(joints["shoulder"], **free)
    joints["elbow"] = replace(joints["elbow"], type="prismatic", **free)
    root = etree.fromstring(to_urdf(replace(robot, joints=joints)))
    assert root.find("joint[@name='shoulder']").get("type") == "continuous"
    limit = root.find("joint[@name='elbow']/limit").attrib
    assert set(limit) == set(free) and all(np.isfinite(float(value)) for value in limit.values())
