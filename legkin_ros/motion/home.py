"""The way home: the straight one if it is free, and otherwise round what is in the way."""

import math
from collections.abc import Collection
from itertools import pairwise

import numpy as np

from legkin_ros.model.scene.scene import FLOOR
from legkin_ros.model.transforms import Array
from legkin_ros.motion.clearance import Clearance
from legkin_ros.motion.curve import SPACING, subdivide
from legkin_ros.motion.detours import Detours
from legkin_ros.motion.legs import Legs, can_walk
from legkin_ros.motion.pace import time_path
from legkin_ros.motion.rest import brake_time, homing, homing_limits
from legkin_ros.motion.route import JointPath, Present
from legkin_ros.motion.solver import Solver
from legkin_ros.motion.targets import Outcome, RefusedError
from legkin_ros.motion.timing import rest_to_rest
from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.motion.weight_shift import feet_down


def way_home(
    solver: Solver,
    clearance: Clearance,
    present: Present,
    kept: Collection[int] = (),
    measured: Array | None = None,
) -> tuple[Trajectory, str]:
    """Slowly home from any pose. A collision at the start, as at rest, is left first.

    Links that would hit each other, with no way round, are sent home all the same: their shapes
    are often too coarse, and homing must work from anywhere. So is an arm that lies on the floor,
    if no way up is found.

    Args:
        solver: of the robot.
        clearance: knows what collides.
        present: the command to take over from.
        kept: the indices of joints that stay as they are, such as jaws that hold something.
        measured: where all the joints really are, if that is known.

    Returns:
        The trajectory, and what will hit what on it, or "".

    Raises:
        RefusedError: if the scene is in the way, and no way round it is found.
    """
    robot, at_rest = solver.robot, not present.velocity.any()
    # On three feet, it would tip over if its trunk went home before the fourth was down.
    via = feet_down(Legs(robot), present.position) if at_rest and can_walk(robot) else None
    plain = homing(robot, present.position, present.velocity, via)
    moved = np.setdiff1d(np.arange(len(robot.actuated)), list(kept))
    corners = np.tile(present.position, (len(plain.times), 1))
    corners[:, moved] = plain.positions[:, moved]
    lead, slow = brake_time(robot, present.velocity), homing_limits(robot, moved)
    names = [robot.joint_names[i] for i in moved]
    direct = rest_to_rest(names, corners[:, moved], slow, lead, np.diff(plain.times))
    way = subdivide(corners, solver.units, SPACING)
    if not (hits := clearance.hits(way)):
        return direct, ""
    of_scene = [hit for hit in hits if not clearance.between_links(hit[1])]
    row, (first, second) = (of_scene or hits)[0]
    collision = f"{100 * row / (len(way) - 1):.0f} % of the way home, {first} would hit {second}"
    if robot.floating:  # it must rise by way of its crouch
        return direct, collision
    detours = Detours(solver, clearance)
    lead_in = [corners[0]]
    out = next((q for q in way[: hits[0][0]] if not clearance.pair(q)), None)
    if out is None:
        out = detours.way_out(way[0], moved)
    if out is None and measured is not None:
        # An arm that an obstacle has stopped is not where its command is, deep inside that.
        lead_in.append(corners[0].copy())
        lead_in[1][moved] = np.clip(measured, robot.lower, robot.upper)[moved]
        out = detours.way_out(lead_in[1], moved)
    if out is None:
        lying = FLOOR in (clearance.pair(way[0]) or ())
        if all(lying and FLOOR in pair for _, pair in of_scene):
            return direct, collision
        stuck = "no way out of what it touches was found; relax it, and free it by hand"
        raise RefusedError(Outcome.COLLISION, f"{collision}, and {stuck}")
    try:
        parts = detours.rounded(next(detours.corners(out, [corners[-1]], moved)))
    except RefusedError as error:
        if of_scene:
            raise RefusedError(Outcome.COLLISION, f"{collision}, and {error}") from None
        return direct, collision
    lines = [np.array(ends) for ends in pairwise([*lead_in, out])]
    path = JointPath.through(solver, moved, [*lines, *parts])
    return time_path(path, lead, 0.0, "smooth", math.inf, slow.speed)[0], ""
