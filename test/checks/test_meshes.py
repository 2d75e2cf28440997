from copy import deepcopy

import pytest
import trimesh
from lxml import etree

import legkin_ros as lk
from legkin_ros.sim.mujoco_model import build_spec
from support.faults import Model
from support.models import joint

PARTS = {"trunk": (420, 200, 120), "FL_foot": (30, 30, 30)}


def box(path, sides):
    path.parent.mkdir(exist_ok=True)
    trimesh.creation.box(sides).export(path)
    return path


@pytest.mark.parametrize(
    ("link", "unit", "visual", "collision", "code"),
    [
        ("trunk", 1, 0.001, 0.001, None),
        ("FL_foot", 0.001, 1, 1, None),
        ("trunk", 0.001, 1, 0.9, None),
        ("FL_foot", 1, 1, 1, "mesh-units"),
        ("trunk", 1, 0.001, 1, "mesh-scale-mismatch"),
        ("FL_foot", 1, 1, 0.001, "mesh-scale-mismatch"),
        ("FL_foot", 1, 0.001, 0.00254, "mesh-scale-mismatch"),
        ("trunk", 0.001, 0.001, 0.001, "mesh-scaled-twice"),
        ("FL_foot", 1, 1e-6, 1e-6, "mesh-scaled-twice"),
    ],
)
def test_scales(link, unit, visual, collision, code, tmp_path):
    model = Model("quadruped", tmp_path)
    path = box(tmp_path / "part.stl", [unit * side for side in PARTS[link]])
    model.set_mesh(link, "visual", path, visual)
    model.set_mesh(link, "collision", path, collision)
    assert model.found("mesh", "inertia") == ({("error", code, link)} if code else set())


def test_a_real_robot_scaled_twice(tmp_path):
    model = Model("a1", tmp_path)
    model.link("FR_upper", "visual/geometry/mesh").set("scale", "0.001 0.001 0.001")
    assert model.found() == {("error", "mesh-scaled-twice", "FR_upper")}


def test_a_washer_beside_its_part_may_be_meant(tmp_path):
    model = Model("quadruped", tmp_path)
    model.set_mesh("trunk", "visual", box(tmp_path / "washer.stl", [0.5] * 3), 0.001)
    assert model.found() == {("error", "mesh-scaled-twice", "trunk")}
    model.link("trunk").append(deepcopy(model.link("trunk", "visual")))
    model.set_mesh("trunk", "visual", box(tmp_path / "shell.stl", PARTS["trunk"]), 0.001)
    assert model.found() == {("warning", "mesh-scaled-twice", "trunk")}


def test_one_name_in_two_folders(tmp_path):
    model = Model("quadruped", tmp_path)
    model.set_mesh("FL_hip", "visual", box(tmp_path / "left/hip.stl", [0.05] * 3))
    model.set_mesh("RL_hip", "visual", "left/../left/hip.stl")
    assert model.found() == set()
    model.set_mesh("FR_hip", "visual", box(tmp_path / "right/Hip.STL", [0.06] * 3))
    assert model.found() == {("warning", "mesh-name-clash", "FL_hip and FR_hip")}


@pytest.mark.parametrize(("use", "severity"), [("visual", "warning"), ("collision", "error")])
def test_missing_and_damaged(use, severity, tmp_path):
    model = Model("pen_arm", tmp_path)
    model.set_mesh("forearm", use, "part.stl")
    assert model.found() == {(severity, "missing-mesh", "forearm")}
    path = box(tmp_path / "part.stl", [0.1] * 3)
    path.write_bytes(path.read_bytes()[:-7])
    assert model.found() == {(severity, "bad-mesh", "forearm")}


def test_a_speck_on_a_bare_frame_is_a_warning(tmp_path):
    model = Model("pen_arm", tmp_path)
    model.set_mesh("pen", "visual", box(tmp_path / "frame.stl", [0.0005] * 3))
    assert model.found() == {("warning", "mesh-scaled-twice", "pen")}


def test_a_missing_collision_mesh_is_a_warning_on_what_cannot_touch_the_floor(tmp_path, caplog):
    model = Model("quadruped", tmp_path)
    shape = '<collision><geometry><mesh filename="gone.stl"/></geometry></collision>'
    mount = joint("mount", "fixed", model.robot.root, "mast")
    model.root.extend(etree.fromstring(f'<r><link name="mast">{shape}</link>{mount}</r>'))
    assert model.found() == {("warning", "missing-mesh", "mast")}
    assert build_spec(lk.load(model.path)).compile().body("mast").geomnum == 0
    assert "'mast': collision mesh 'gone.stl' was not found; that part touches" in caplog.text
    model.joint("mount", "parent").set("link", "FL_calf")
    assert model.found() == {("error", "missing-mesh", "mast")}
