import math
import pickle
import subprocess
import sys

import mujoco
import numpy as np
import pytest
import trimesh

import legkin_ros as lk
from legkin_ros.control.controller import Controller
from legkin_ros.derive.load import inspect
from legkin_ros.model.resources import bundled_robots
from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.sim.simulator import Simulator
from support.models import INERTIAL, PYBULLET_DATA, extended, joint, place, walker, write


@pytest.mark.parametrize("name", bundled_robots())
def test_bundled_robots_are_sound(name):
    found = inspect(name)
    assert (found.robot.name, found.problems) == (name, ())


def test_the_quadruped_follows_its_formula():
    robot = lk.load("quadruped")
    assert (robot.mass, robot.base_pose[2, 3]) == pytest.approx((12, 0.4))
    assert {servo.kp for servo in robot.servos.values()} == {200}
    assert robot.home_q == pytest.approx([0, 0.5284, 1.0567] * 4, abs=5e-5)
    q = np.random.default_rng(0).uniform(robot.lower, robot.upper)
    corners = {"FL": (1, 1), "FR": (1, -1), "RL": (-1, 1), "RR": (-1, -1)}
    for (corner, (front, side)), (q1, q2, q3) in zip(corners.items(), q.reshape(4, 3), strict=True):
        h = 0.22 * math.cos(q2) + 0.22 * math.cos(q2 - q3)
        x = 0.22 * math.sin(q2) + 0.22 * math.sin(q2 - q3)
        foot = [front * 0.1 + x, side * (0.08 + h * math.sin(q1)), -h * math.cos(q1)]
        assert place(robot, f"{corner}_foot", q) == pytest.approx(foot)


def test_the_pen_arms_links_have_the_inertia_of_capsules():
    robot = lk.load("pen_arm")
    for link, length, radius, mass in ("upper_arm", 0.3, 0.02, 1), ("forearm", 0.25, 0.015, 0.6):
        geom = f'<geom type="capsule" fromto="0 0 0 {length} 0 0" size="{radius}" mass="{mass}"/>'
        model = mujoco.MjModel.from_xml_string(
            f"<mujoco><worldbody><body>{geom}</body></worldbody></mujoco>"
        )
        moments = np.diag(robot.links[link].inertial.inertia)
        assert moments == pytest.approx(sorted(model.body_inertia[1]), rel=1e-9)
    assert robot.home["elbow"] > 0
    assert place(robot, "pen")[:2] == pytest.approx(robot.profile.paper.center, abs=0.01)


@pytest.mark.parametrize(
    "file", ["kuka_iiwa/model.urdf", "franka_panda/panda.urdf", "xarm/xarm6_robot.urdf"]
)
def test_an_arms_home_is_not_singular(file):
    robot = lk.load(PYBULLET_DATA / file)
    chain = lk.Chain(robot)
    q = np.array([robot.home[name] for name in chain.joint_names])
    assert np.linalg.svd(chain.jacobian(q), compute_uv=False).min() > 0.02
    assert min(pose[2, 3] for pose in robot.link_poses(robot.home_q).values()) >= 0


def test_an_arm_that_is_singular_twice_over_at_zero_is_bent_twice():
    """A UR5, whose straight elbow and straight wrist cost it the same direction."""
    a, d = (0, -0.425, -0.392, 0, 0, 0), (0.089, 0, 0, 0.109, 0.095, 0.082)
    rows = zip(a, d, (90, 0, 0, 90, -90, 0), strict=True)
    chain = lk.Chain(lk.from_dh([{"a": a, "d": d, "alpha": t} for a, d, t in rows], degrees=True))
    assert np.linalg.svd(chain.jacobian(chain.home), compute_uv=False).min() > 0.05


def test_a_robot_can_be_sent_to_another_process():
    robot = lk.load("pen_arm")
    copy = pickle.loads(pickle.dumps(robot))
    assert place(copy, "pen") == pytest.approx(place(robot, "pen"))
    assert (copy.servos, copy.profile) == (robot.servos, robot.profile)


def test_from_dh():
    robot = lk.from_dh([{"a": 1.0}, {"a": 0.8}])
    assert place(robot, robot.tips[0], np.radians([45, 30]))[:2] == pytest.approx(
        [0.9142, 1.4798], abs=1e-4
    )
    assert set(robot.servos) == set(robot.joint_names)
    with pytest.raises(lk.LegkinError, match="did you mean 'alpha'"):
        lk.from_dh([{"alfa": 1.0}])


@pytest.mark.parametrize(
    ("name", "message"),
    [("quadraped", "did you mean 'quadruped'"), ("gone.urdf", "no such file"), (".", "folder")],
)
def test_what_is_not_there(name, message):
    with pytest.raises(lk.LegkinError, match=message):
        lk.load(name)


def test_loading_starts_no_compiler_or_simulator():
    code = """if True:
        import sys, legkin_ros as lk
        lk.load("a1"), lk.load("quadruped")
        print({"numba", "pybullet", "mujoco", "trimesh", "matplotlib"} & set(sys.modules))"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("set()\n", "")


def test_a_single_legs_home_has_a_bent_knee(tmp_path):
    robot = lk.load(write(tmp_path / "w.urdf", walker(xs=(0.2,))))
    assert abs(robot.home["to_calf0"]) == abs(robot.home["to_calf1"]) == 0.8


@pytest.mark.parametrize("engine", ["mujoco", "pybullet"])
def test_an_exporters_untidy_package_stands_from_another_folder(tmp_path, monkeypatch, engine):
    """Y up, two-joint legs, no foot links, a floating joint, and feet that are meshes."""
    ball = trimesh.creation.icosphere(2, radius=20)
    write(tmp_path / "My Dog/Meshes/Foot 1.STL", ball.export(file_type="stl_ascii"))
    mesh = '<mesh filename="package://dog/meshes/Foot 1.STL" scale="0.001 0.001 0.001"/>'
    text = walker(first=None, feet=False, rpy=(math.pi / 2, 0, 0))
    text = text.replace('<sphere radius="0.02"/>', mesh)
    text = extended(text, '<link name="world"/>' + joint("free", "floating", "world", "trunk"))
    write(tmp_path / "My Dog/urdf/Dog.URDF", text.replace("\n", "\r\n").encode("utf-8-sig"))
    monkeypatch.chdir(tmp_path)
    robot = lk.load("My Dog/urdf/Dog.URDF")
    monkeypatch.chdir(tmp_path / "My Dog/Meshes")
    with Simulator(robot, engine) as sim:
        sim.sleep_until(2)
        assert sim.ground_truth().pose[2, 3] == pytest.approx(0.32, abs=0.015)
        assert {contact.link for contact in sim.contacts()} == {f"calf{n}" for n in range(4)}
        assert sim.mass == pytest.approx(20)


@pytest.mark.parametrize("engine", ["mujoco", "pybullet"])
def test_every_kind_of_joint_goes_where_it_is_sent(tmp_path, engine):
    """On a world link: two turns of range, no stops, a mimic in the chain, no axis or origin."""
    z, limit = '<axis xyz="0 0 1"/>', '<limit lower="{}" upper="{}" effort="50" velocity="20"/>'
    out, mimic = '<origin xyz="0.2 0 0"/>', '<mimic joint="b" multiplier="-0.5" offset="0.3"/>'
    parts = [
        f'<link name="world">{INERTIAL}</link><link name="tool"/>',
        *(f'<link name="{n}">{INERTIAL}</link>' for n in range(5)),
        joint("mount", "fixed", "world", 0, '<origin xyz="1 0 0.5" rpy="0 0 0.4"/>'),
        joint("a", "revolute", 0, 1, z + limit.format(-6.3, 6.3)),
        joint("b", "continuous", 1, 2, out + z),
        joint("c", "continuous", 2, 3, out + z + mimic),
        joint("d", "prismatic", 3, 4, limit.format(0, 0.3)),
        joint("end", "fixed", 4, "tool", out),
    ]
    robot = lk.load(write(tmp_path / "arm.urdf", f"<robot>{''.join(parts)}</robot>"))
    a, b, d = goal = np.array([5.0, -7.0, 0.25])
    angles = np.cumsum([0.4 + a, b, 0.3 - 0.5 * b])
    x, y = np.array([np.cos(angles), np.sin(angles)]) @ [0.2, 0.2, 0.2 + d]
    assert lk.Chain(robot).fk(goal)[:3, 3] == pytest.approx([1 + x, y, 0.5])
    with Simulator(robot, engine) as sim:
        controller = Controller(robot, sim, sim.dynamics)
        controller.enable()
        controller.submit(
            Trajectory(robot.joint_names, np.array([2.0]), goal[None], 0 * goal[None])
        )
        controller.run(2.5)
        assert sim.link_pose("tool")[:3, 3] == pytest.approx([1 + x, y, 0.5], abs=1e-3)
        assert sim.read().position == pytest.approx(goal, abs=1e-3)
        assert sim.mass == pytest.approx(3)
