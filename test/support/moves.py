"""Moves as the real follower runs them, judged by the robot's own slow forward kinematics."""

from dataclasses import replace
from functools import cache

import numpy as np
import pybullet_data

import legkin_ros as lk
from legkin_ros.control.follower import Follower
from legkin_ros.model.parts import Box, Joint
from legkin_ros.model.scene import SceneObject
from legkin_ros.model.transforms import transform
from legkin_ros.motion.targets import Target
from support.arms import robot_of

load = cache(lk.load)


def target(tip, *xyz):
    return Target(tip, np.array(xyz, dtype=float))


def played(robot, start, trajectory, count=400):
    """(count, 4, joints): position, velocity, acceleration and effort, evenly over its time."""
    follower = Follower(robot, start)
    follower.submit(trajectory, 0.0, "", None)
    return np.array([follower.sample(t) for t in np.linspace(0, trajectory.duration, count)])


def peaks(robot, start, trajectory):
    """Speed and acceleration over their limits, by differences of the follower's positions."""
    q, step = played(robot, start, trajectory, 2001)[:, 0], trajectory.duration / 2000
    speed = np.abs(np.diff(q, axis=0)) / step / robot.max_speed
    return speed.max(), (np.abs(np.diff(q, 2, axis=0)) / step**2 / robot.max_acceleration).max()


def box(name, size, xyz, mass=0.0):
    return SceneObject(name, Box(size), transform(xyz), mass)


def poses_of(robot, tip, rows):
    return np.array([robot.link_poses(q)[tip] for q in rows])


def off_line(points, start, end):
    """The greatest distance of the points from the segment."""
    way = np.subtract(end, start)
    along = np.clip((points - start) @ way / max(way @ way, 1e-30), 0, 1)
    return np.linalg.norm(points - start - along[:, None] * way, axis=1).max()


def hinge(name, parent, child, xyz, axis, lower=-2.8, upper=2.8, rpy=(0, 0, 0)):
    origin = transform(xyz, rpy)
    return Joint(name, "revolute", parent, child, origin, np.array(axis, float), lower, upper)


def fixed(parent, child, xyz, rpy=(0, 0, 0)):
    return Joint(f"{child}_mount", "fixed", parent, child, transform(xyz, rpy))


def torso():
    """Two planar arms on one waist, and a camera that is fixed to the base."""
    joints = [hinge("waist", "base", "chest", (0, 0, 0.3), (0, 0, 1))]
    for side, y in (("left", 0.15), ("right", -0.15)):
        joints += [
            hinge(f"{side}_shoulder", "chest", f"{side}_arm", (0, y, 0), (0, 0, 1)),
            hinge(f"{side}_elbow", f"{side}_arm", f"{side}_forearm", (0.2, 0, 0), (0, 0, 1)),
            fixed(f"{side}_forearm", side, (0.2, 0, 0)),
        ]
    joints.append(fixed("base", "camera", (0.1, 0.2, 0.3), (0, 0, np.pi / 2)))
    home = {"left_shoulder": 0.8, "left_elbow": -1.4, "right_shoulder": -0.8, "right_elbow": 1.4}
    return replace(robot_of(joints), tips=("left", "right"), home=home)


@cache
def ur5():
    half = np.pi / 2
    columns = (
        (0, -0.425, -0.39225, 0, 0, 0),
        (half, 0, 0, half, -half, 0),
        (0.089159, 0, 0, 0.10915, 0.09465, 0.0823),
    )
    return lk.from_dh([{"a": a, "alpha": al, "d": d} for a, al, d in zip(*columns, strict=True)])


@cache
def iiwa():
    return lk.load(f"{pybullet_data.getDataPath()}/kuka_iiwa/model.urdf")
