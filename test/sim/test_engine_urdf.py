"""What each engine makes of the cleaned URDF, asked of the engines themselves."""

from contextlib import contextmanager

import numpy as np
import pybullet
import pytest
import trimesh
from lxml import etree
from scipy.spatial.transform import Rotation

import legkin_ros as lk
from legkin_ros.control.controller import Controller
from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.sim.engine_urdf import engine_urdf
from legkin_ros.sim.mujoco_model import build_spec
from legkin_ros.sim.simulator import ENGINES, Simulator
from support.faults import Model, sound
from support.models import ARM, INERTIAL, extended, joint, write


@contextmanager
def in_pybullet(robot, visuals=False):
    client = pybullet.connect(pybullet.DIRECT)
    try:
        with engine_urdf(robot, visuals=visuals) as path:
            flags = pybullet.URDF_USE_INERTIA_FROM_FILE
            body = pybullet.loadURDF(str(path), flags=flags, physicsClientId=client)
        joints = range(pybullet.getNumJoints(body, client))
        links = {pybullet.getJointInfo(body, i, client)[12].decode(): i for i in joints}
        yield client, body, {robot.root: -1, **links}
    finally:
        pybullet.disconnect(client)


def tensor(moments, xyzw):
    turn = Rotation.from_quat(xyzw).as_matrix()
    return turn * moments @ turn.T


def inertials(robot):
    """For each link, (mass, centre, inertia) in MuJoCo and in PyBullet."""
    model = build_spec(robot).compile()
    with in_pybullet(robot) as (client, body, links):
        for name in robot.links:
            mine = model.body(name)
            mass, _, moments, center, turn = pybullet.getDynamicsInfo(body, links[name], client)[:5]
            in_mujoco = mine.mass[0], mine.ipos, tensor(mine.inertia, np.roll(mine.iquat, -1))
            yield name, (in_mujoco, (mass, center, tensor(moments, turn)))


@pytest.mark.parametrize("name", ["a1", "aliengo", "pen_arm", "panda"])
def test_both_engines_read_the_files_inertials(name):
    robot = sound(name)
    for link, engines in inertials(robot):
        given = robot.links[link].inertial
        for mass, center, inertia in engines:
            if given and given.mass:
                assert mass == given.mass and center == pytest.approx(given.center)
                assert inertia == pytest.approx(given.inertia, abs=1e-9)
            else:
                assert mass == 0 and not inertia.any()


@pytest.mark.parametrize("moments", [(1, 1, 3), (0, 0, 0), (-1, 1, 1)])
def test_an_impossible_inertia_is_repaired_alike_and_said_once(moments, tmp_path, caplog):
    model = Model("quadruped", tmp_path)
    model.set_inertia("RL_thigh", 1e-3 * np.diag(moments))
    before = model.save().read_bytes()
    first, second = dict(inertials(lk.load(model.path)))["RL_thigh"]
    assert first[0] == second[0] == pytest.approx(0.7)
    assert first[2] == pytest.approx(second[2], abs=1e-12)
    a, b, c = np.linalg.eigvalsh(first[2])
    assert a > 0 and a + b >= c == pytest.approx(3e-3, rel=0.1)
    assert ["RL_thigh" in message for message in caplog.messages] == [True]
    assert model.path.read_bytes() == before


@pytest.mark.parametrize("engine", ENGINES)
def test_massless_frames_gain_nothing_and_a_massless_root_still_falls(engine, tmp_path):
    model = Model("quadruped", tmp_path)
    model.remove(model.link("FL_hip", "inertial"))
    model.remove(model.link("FL_foot", "inertial"))
    etree.SubElement(model.root, "link", name="base <&> frame")
    mount = etree.SubElement(model.root, "joint", name="mount", type="fixed")
    etree.SubElement(mount, "parent", link="base <&> frame")
    etree.SubElement(mount, "child", link="trunk")
    robot = lk.load(model.save())
    with Simulator(robot, engine) as simulator:
        assert simulator.mass == pytest.approx(11.45, abs=1e-9)
        lifted = robot.base_pose.copy()
        lifted[2, 3] += 0.02
        simulator.reset(base_pose=lifted)
        simulator.sleep_until(1.0)
        assert simulator.ground_truth().pose[2, 3] == pytest.approx(lifted[2, 3] - 0.03, abs=0.012)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_robot_with_no_mass_at_all_holds_its_pose(engine, tmp_path, caplog):
    model = Model("kuka", tmp_path)
    etree.strip_elements(model.root, "inertial")
    robot = lk.load(model.save())
    with Simulator(robot, engine) as simulator:
        simulator.sleep_until(0.4)
        assert simulator.read().position == pytest.approx(robot.home_q, abs=1e-3)
    assert "no mass" in caplog.text


def test_meshes_of_one_name_stay_apart_with_the_same_hull_in_both(tmp_path):
    model = Model("pen_arm", tmp_path)
    heights = {"upper_arm": 0.04, "forearm": 0.1}
    for link, height in heights.items():
        cone = trimesh.creation.cone(20, 1000 * height)
        path = write(tmp_path / link / "Part 1.obj", cone.export(file_type="obj"))
        for use in "visual", "collision":
            model.set_mesh(link, use, path)
            model.link(link, f"{use}/geometry/mesh").set("scale", "0.001 0.001 -0.001")
            model.remove(model.link(link, f"{use}/origin"))
    robot = lk.load(model.save())
    compiled = build_spec(robot).compile()
    with in_pybullet(robot, visuals=True) as (client, body, links):
        for link, height in heights.items():
            geom = compiled.geom(compiled.body(link).geomadr[0])
            mesh = compiled.mesh(geom.dataid[0])
            corners = compiled.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
            z = Rotation.from_quat(np.roll(geom.quat, -1)).apply(corners)[:, 2] + geom.pos[2]
            assert (z.min(), z.max()) == pytest.approx((-height, 0), abs=1e-6)
            low, high = pybullet.getAABB(body, links[link], client)
            assert high[2] - low[2] == pytest.approx(height, abs=0.009)  # its boxes are padded


def test_flat_and_huge_meshes_load(tmp_path):
    model = Model("pen_arm", tmp_path)
    sheet = write(tmp_path / "sheet.obj", "v 0 0 0\nv .1 0 0\nv 0 .1 .1\nf 1 2 3\n")
    model.set_mesh("upper_arm", "collision", sheet)
    model.set_mesh("upper_arm", "visual", sheet)
    huge = trimesh.creation.torus(0.1, 0.02, major_sections=320, minor_sections=320)
    model.set_mesh("forearm", "visual", write(tmp_path / "huge.stl", huge.export(file_type="stl")))
    robot = lk.load(model.save())
    assert build_spec(robot, visuals=True).compile().nmeshface > len(huge.faces) > 200_000
    with in_pybullet(robot) as (client, body, links):
        assert pybullet.getCollisionShapeData(body, links["upper_arm"], client)


def test_a_missing_mesh(tmp_path, caplog):
    model = Model("pen_arm", tmp_path)
    model.set_mesh("forearm", "visual", "gone.stl")
    robot = lk.load(model.save())
    caplog.clear()
    assert build_spec(robot, visuals=True).compile().nmesh == 0
    assert "'forearm': visual mesh 'gone.stl' was not found" in caplog.text
    model.set_mesh("forearm", "collision", "gone.stl")
    with pytest.raises(lk.LegkinError, match=r"'forearm': collision mesh 'gone\.stl' was not"):
        Simulator(lk.load(model.save()))


def test_equal_limits_lock_a_joint(tmp_path):
    model = Model("pen_arm", tmp_path)
    model.joint("elbow", "limit").attrib.update({"lower": "0", "upper": "0"})
    elbow = build_spec(lk.load(model.save())).compile().joint("elbow")
    assert elbow.limited and elbow.range == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_mimic_joints_own_limits_do_not_jam_its_leader(engine, tmp_path):
    mimic = '<limit lower="0" upper="2" effort="5"/><mimic joint="shoulder" multiplier="-1"/>'
    finger = f'<link name="finger">{INERTIAL}</link>'
    text = extended(ARM, finger + joint("grip", "revolute", "base", "finger", mimic))
    robot = lk.load(write(tmp_path / "arm.urdf", text))
    with Simulator(robot, engine) as simulator:
        controller = Controller(robot, simulator, simulator.dynamics)
        controller.enable()
        controller.submit(Trajectory(("shoulder",), np.array([0.5]), np.array([[1.0]])), "test:")
        controller.run(1.5)
        assert simulator.read().position[0] == pytest.approx(1.0, abs=0.005)


def test_a_link_called_world_must_be_the_root(tmp_path):
    robot = lk.load(
        write(
            tmp_path / "arm.urdf",
            ARM.replace('"lower"/>', '"world"/>').replace('name="lower"', 'name="world"'),
        )
    )
    with pytest.raises(lk.LegkinError, match="'world' hangs from another"):
        Simulator(robot)


def test_a_free_robot_with_no_collision_shapes_is_warned_of(tmp_path, caplog):
    build_spec(lk.load(write(tmp_path / "arm.urdf", ARM), base="floating"))
    assert "falls through the floor" in caplog.text
