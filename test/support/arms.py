"""Random arms of each closed-form family, in random frames, and well-known real ones."""

from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

import legkin_ros as lk
from legkin_ros.model.parts import Joint, Link
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import inverse
from support.models import PYBULLET_DATA

# For each shape: its method, and how each axis stands to the one before: (s)kew, (p)arallel,
# (m)eeting it, or through the (c)entre where the two before meet. Capitals slide.
SHAPES = {
    "sp": "two_parallel",
    "spP": "two_parallel_and_slide",
    "Spp": "two_parallel_and_slide",
    "sPp": "two_parallel_and_slide",
    "smS": "two_meeting_and_slide",
    "Ssm": "two_meeting_and_slide",
    "ssp": "leg",
    "smp": "leg",
    "sps": "three_revolute",
    "sms": "three_revolute",
    "ssm": "three_revolute",
    "sss": "three_revolute",
    "sspsmc": "spherical_wrist",
    "smssmc": "spherical_wrist",
    "ssssmc": "spherical_wrist",
    "smSsmc": "spherical_wrist",
    "Sppsmc": "spherical_wrist",
    "ssppsm": "three_parallel",
    "smppmm": "three_parallel",
    "ssppss": "three_parallel",
}


def random_pose(rng):
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_quat(rng.normal(size=4)).as_matrix()
    pose[:3, 3] = rng.uniform(-0.4, 0.4, 3)
    return pose


def random_arm(shape, rng, flaw=0.0, limit=np.inf):
    """An arm with these axes, each then moved and tilted by about `flaw`."""
    joints, parent = [], np.eye(4)
    axis, point = np.zeros(3), np.zeros(3)
    for index, letter in enumerate(shape):
        frame = random_pose(rng)
        while abs(frame[:3, 2] @ axis) > 0.9:
            frame = random_pose(rng)
        if letter in "mc":
            point = point + axis * rng.uniform(0.1, 0.3) * (letter == "m")
        else:
            point = frame[:3, 3].copy()
        axis = axis * rng.choice([-1, 1]) if letter in "pP" else frame[:3, 2]
        frame = random_pose(rng)
        frame[:3, 3] = point + axis * rng.uniform(-0.2, 0.2) + flaw * rng.normal(size=3)
        local = frame[:3, :3].T @ axis + flaw * rng.normal(size=3)
        joints.append(
            Joint(
                f"j{index}",
                "prismatic" if letter.isupper() else "revolute",
                f"l{index}",
                f"l{index + 1}",
                inverse(parent) @ frame,
                local / np.linalg.norm(local),
                -limit,
                limit,
            )
        )
        parent = frame
    joints.append(Joint("tool", "fixed", f"l{len(shape)}", "tip", random_pose(rng)))
    return robot_of(joints)


def robot_of(joints):
    """A robot of bare links, whose tip is the last joint's child."""
    names = [joints[0].parent, *(joint.child for joint in joints)]
    links = {name: Link(name) for name in names}
    return Robot("arm", names[0], links, {j.name: j for j in joints}, tips=(names[-1],))


def targets_of(chain, q):
    """Poses for six joints or more, positions for fewer."""
    poses = chain.fk(q)
    return poses if len(chain.joint_names) >= 6 else poses[..., :3, 3]


def turn_distance(rows, q):
    """How far the nearest of the rows is from q, whole turns aside."""
    return np.abs((rows - q + np.pi) % (2 * np.pi) - np.pi).max(axis=1).min(initial=np.inf)


def _rows(*table):
    return [dict(zip(("d", "a", "alpha"), row, strict=True)) for row in table]


# Standard DH tables, in degrees.
UR5 = _rows(
    (0.089159, 0, 90),
    (0, -0.425, 0),
    (0, -0.39225, 0),
    (0.10915, 0, 90),
    (0.09465, 0, -90),
    (0.0823, 0, 0),
)
WRIST_ARM = _rows((0.4, 0, 90), (0, 0.4, 0), (0, 0, 90), (0.4, 0, -90), (0, 0, 90), (0.1, 0, 0))
FIVE_JOINTS = _rows((0.1, 0, 90), (0, 0.2, 0), (0, 0.2, 0), (0, 0, 90), (0.1, 0, 0))

PYBULLET_ARMS = {
    "iiwa": (PYBULLET_DATA / "kuka_iiwa/model.urdf", "lbr_iiwa_link_7"),
    "panda": (PYBULLET_DATA / "franka_panda/panda.urdf", "panda_link8"),
    "xarm6": (PYBULLET_DATA / "xarm/xarm6_robot.urdf", "link6"),
}


def dh_chain(rows, **options):
    return lk.Chain(lk.from_dh(rows, degrees=True), **options)


@cache
def real_chain(name):
    if name == "ur5":
        return dh_chain([row | {"lower": -360, "upper": 360} for row in UR5])
    path, tip = PYBULLET_ARMS.get(name) or (
        name,
        {"a1": "FR_toe", "quadruped": "FL_foot"}.get(name),
    )
    return lk.Chain(lk.load(path), tip)


def dh_product(rows, q, convention="standard"):
    """The textbook's product of matrices, for a table in degrees and (N, n) joints."""
    pose = np.eye(4)
    for row, value in zip(rows, np.transpose(q), strict=True):
        slides = row.get("type") == "prismatic"
        theta = np.radians(row.get("theta", 0)) + value * (not slides)
        screw_z, screw_x = np.tile(np.eye(4), (len(value), 1, 1)), np.eye(4)
        screw_z[:, :3, :3] = Rotation.from_rotvec(np.outer(theta, [0, 0, 1])).as_matrix()
        screw_z[:, 2, 3] = row.get("d", 0) + value * slides
        screw_x[:3, :3] = Rotation.from_euler("x", row.get("alpha", 0), degrees=True).as_matrix()
        screw_x[0, 3] = row.get("a", 0)
        pose = pose @ (screw_z @ screw_x if convention == "standard" else screw_x @ screw_z)
    return pose


def pose_errors(reached, wanted):
    """Distances and angles between two stacks of poses."""
    turns = Rotation.from_matrix(reached[:, :3, :3].transpose(0, 2, 1) @ wanted[:, :3, :3])
    return np.linalg.norm((reached - wanted)[:, :3, 3], axis=1), turns.magnitude()
