"""A home pose for arms: away from the limits, and bent enough to move in every direction."""

import numpy as np

from legkin_ros.derive.mechanics import jacobian, sample_poses
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

BEND = 0.8  # rad
MAX_JOINTS, MAX_ARMS = 12, 4  # longer chains and further limbs are left straight


def rest_pose(robot: Robot) -> dict[str, float]:
    """Every joint's home position: the profile's where it gives one."""
    given = robot.profile.home
    q = np.zeros(len(robot.actuated))
    for i, joint in enumerate(robot.actuated):
        span = joint.upper - joint.lower
        if joint.name in given:
            q[i] = given[joint.name]
        elif np.isfinite(span) and not joint.lower + span / 10 < 0 < joint.upper - span / 10:
            q[i] = (joint.lower + joint.upper) / 2
    q = np.clip(q, robot.lower, robot.upper)
    if not robot.legs:
        for tip in robot.tips[:MAX_ARMS]:
            path = [j for j in robot.path(tip) if j in robot.actuated and j.type != "prismatic"]
            free = [robot.index(j.name) for j in path if j.name not in given]
            if free and 1 < len(path) <= MAX_JOINTS:
                q = _bent(robot, tip, q, free)
    return dict(zip(robot.joint_names, q.tolist(), strict=True))


def _bent(robot: Robot, tip: str, q: Array, free: list[int]) -> Array:
    """Bend one joint after another until the pose is no longer singular."""
    # Up to three joints place a point; more also turn it.
    rows = 3 if sum(joint.moves for joint in robot.path(tip)) <= 3 else 6

    def measure(pose: Array) -> tuple[Array, float]:
        poses = robot.link_poses(pose)
        matrix = jacobian(robot, poses, tip, poses[tip][:3, 3])[:rows]
        heights = [poses[joint.child][2, 3] for joint in robot.path(tip)]
        return np.linalg.svd(matrix, compute_uv=False).astype(float), min(0.0, *heights)

    usual = np.max([measure(pose)[0] for pose in sample_poses(robot, 4)], axis=0)
    possible = usual > 1e-4

    def merit(pose: Array) -> tuple[int, float, float]:
        """In how many directions the tip moves well; how little is under the floor; how well."""
        values, lowest = measure(pose)
        shares = values[possible] / usual[possible]
        return int(np.sum(shares > 0.1)), round(lowest, 6), round(np.minimum(shares, 1).sum(), 6)

    free, kept, idle = list(free), q, 0
    # Where two singularities cost the same direction, the first bend gains nothing by itself.
    while free and idle < 2 and merit(kept)[0] < possible.sum():
        trials = []
        for i in free:
            for sign in (1, -1):
                trial = q.copy()
                trial[i] += sign * min(BEND, (robot.upper[i] - robot.lower[i]) / 4)
                trials.append((i, np.clip(trial, robot.lower, robot.upper)))
        joint, q = max(trials, key=lambda trial: merit(trial[1]))
        free.remove(joint)
        kept, idle = (q, 0) if merit(q)[0] > merit(kept)[0] else (kept, idle + 1)
    return kept
