"""Files from pybullet_data, untouched and with no profile."""

from functools import cache
from xml.etree import ElementTree

import numpy as np
import pybullet
import pytest

import legkin_ros as lk
from legkin_ros.sim.simulator import Simulator
from support.models import PYBULLET_DATA

# With their feet in the order FL, FR, RL, RR.
QUADRUPEDS = {
    "a1/a1.urdf": "FL_toe FR_toe RL_toe RR_toe",
    "aliengo/aliengo.urdf": "FL_toe FR_toe RL_toe RR_toe",
    "mini_cheetah/mini_cheetah.urdf": "toe_fl toe_fr toe_hl toe_hr",
    "laikago/laikago_toes_zup.urdf": "toeFL toeFR toeRL toeRR",
    "quadruped/vision60.urdf": "toe0 toe2 toe1 toe3",
    "quadruped/spirit40.urdf": "toe0 toe2 toe1 toe3",
}
Y_UP = {"laikago/laikago_toes.urdf": "toeFL toeFR toeRL toeRR"}
ARMS = {
    "kuka_iiwa/model.urdf": "lbr_iiwa_link_7",
    "franka_panda/panda.urdf": "panda_grasptarget",
    "xarm/xarm6_robot.urdf": "link6",
}
both_engines = pytest.mark.parametrize("engine", ["mujoco", "pybullet"])


@cache
def load(file):
    return lk.load(PYBULLET_DATA / file)


def mass_in(file):
    masses = ElementTree.parse(PYBULLET_DATA / file).findall("link/inertial/mass")
    return sum(float(mass.get("value")) for mass in masses)


def poses(lower, upper, count):
    lower, upper = np.where(np.isfinite(lower), (lower, upper), [[-np.pi], [np.pi]])
    return np.random.default_rng(0).uniform(lower, upper, (count, len(lower)))


@pytest.mark.parametrize("file", QUADRUPEDS | Y_UP)
def test_every_reachable_foot_target_solves_in_closed_form(file):
    robot = load(file)
    assert [leg.tip for leg in robot.legs] == (QUADRUPEDS | Y_UP)[file].split()
    for leg in robot.legs:
        chain = lk.Chain(robot, leg.tip)
        targets = chain.fk(poses(chain.lower, chain.upper, 2000))[:, :3, 3]
        result = chain.ik_batch(targets)
        assert chain.method == "leg"
        assert result.ok.all()
        assert np.abs(chain.fk(result.q)[:, :3, 3] - targets).max() < 1e-9


@pytest.mark.parametrize(
    ("file", "engine"),
    [
        *((file, "mujoco") for file in QUADRUPEDS | Y_UP),
        *((file, "pybullet") for file in ("a1/a1.urdf", "quadruped/spirit40.urdf")),
    ],
)
def test_quadrupeds_stand_for_ten_seconds(file, engine):
    robot = load(file)
    with Simulator(robot, engine) as sim:
        sim.sleep_until(10)
        pose = sim.ground_truth().pose
        assert sim.mass == pytest.approx(mass_in(file), rel=1e-6)
        assert pose[2, 3] == pytest.approx(robot.base_pose[2, 3], rel=0.05)
        assert pose[:3, :3] == pytest.approx(robot.base_pose[:3, :3], abs=0.02)
        assert {contact.link for contact in sim.contacts()} == set(robot.tips)
        assert np.abs(sim.read().velocity).max() < 0.01


@both_engines
@pytest.mark.parametrize("file", ARMS)
def test_arms_hold_their_pose_and_match_the_engine(file, engine):
    robot = load(file)
    assert (robot.tips, robot.floating) == ((ARMS[file],), False)
    chain = lk.Chain(robot)
    with Simulator(robot, engine) as sim:
        sim.sleep_until(2)
        assert sim.mass == pytest.approx(mass_in(file), rel=1e-6)
        assert sim.read().position == pytest.approx(robot.home_q, abs=1e-3)
        for q in poses(robot.lower, robot.upper, 20):
            sim.reset(q)
            assert chain.fk(q[chain.indices]) == pytest.approx(sim.link_pose(ARMS[file]), abs=2e-6)


@pytest.mark.parametrize("file", QUADRUPEDS | Y_UP | ARMS)
def test_every_link_is_where_pybullet_reads_it_from_the_original_file(file):
    """The simulators get a file that we wrote, so they would share a misreading."""
    robot = load(file)
    (q,) = poses(robot.lower, robot.upper, 1)
    ours, positions = robot.link_poses(q), robot.positions(q)
    client = pybullet.connect(pybullet.DIRECT)
    try:
        flags = pybullet.URDF_IGNORE_VISUAL_SHAPES | pybullet.URDF_IGNORE_COLLISION_SHAPES
        body = pybullet.loadURDF(str(PYBULLET_DATA / file), flags=flags, physicsClientId=client)
        infos = [pybullet.getJointInfo(body, i, client) for i in range(len(robot.joints))]
        for info in infos:
            pybullet.resetJointState(body, info[0], positions.get(info[1].decode(), 0), 0, client)
        for info in infos:
            position, quaternion = pybullet.getLinkState(body, info[0], 0, 1, client)[4:6]
            rotation = np.reshape(pybullet.getMatrixFromQuaternion(quaternion), (3, 3))
            theirs = np.column_stack([rotation, position])
            assert ours[info[12].decode()][:3] == pytest.approx(theirs, abs=2e-6)
    finally:
        pybullet.disconnect(client)
