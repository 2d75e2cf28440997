"""Touching the paper with the pen, to find where it is: by hand, or by jogging the arm."""

from collections.abc import Callable

import numpy as np

from legkin_ros.connection.connection import Connection
from legkin_ros.drawing.arm import PenArm
from legkin_ros.drawing.clearance import way_in
from legkin_ros.errors import JobError, LegkinError
from legkin_ros.hardware.calibration.prompts import typed_number
from legkin_ros.kinematics.chain import Chain
from legkin_ros.model.transforms import Array

Ask = Callable[[str], str]

# In the order of touching, each as a share of the paper's size from its middle.
PLACES = {
    "lower left corner": (-0.45, -0.45),
    "lower right corner": (0.45, -0.45),
    "upper right corner": (0.45, 0.45),
    "upper left corner": (-0.45, 0.45),
    "middle": (0.0, 0.0),
    "middle of the lower edge": (0.0, -0.45),
    "middle of the right edge": (0.45, 0.0),
    "middle of the upper edge": (0.0, 0.45),
    "middle of the left edge": (-0.45, 0.0),
}

_HEIGHT = 0.02  # m above the paper at which a jog begins, since the paper may be elsewhere
_MOST_JOG = 30.0  # mm at a time
_HOLD = 0.1  # s for which a pen in the hand must be still
_STILL = 1e-3  # m


def touch_by_hand(connection: Connection, arm: PenArm, count: int, ask: Ask) -> Array:
    """The pen's 4×4 poses in the base frame at `count` of PLACES, with the torque off.

    `connection` has the robot of `arm` open. `ask` shows a prompt, and returns what is typed.
    """
    ask("Hold the arm, so that it cannot fall, and press Enter to take its torque off.")
    connection.relax()
    poses = []
    for place in list(PLACES)[:count]:
        ask(f"Put the pen lightly on the paper's {place}, and press Enter.")
        while (pose := _held_still(connection, arm)) is None:
            ask("The pen moved. Hold it still, and press Enter.")
        poses.append(pose)
    return np.array(poses)


def _held_still(connection: Connection, arm: PenArm) -> Array | None:
    connection.sleep(_HOLD)  # so that the reading is from after the key
    first = connection.pose(arm.pen)
    connection.sleep(_HOLD)
    second = connection.pose(arm.pen)
    return second if np.linalg.norm((second - first)[:3, 3]) < _STILL else None


def touch_by_jog(connection: Connection, arm: PenArm, count: int, ask: Ask) -> Array:
    """As `touch_by_hand`, but the enabled arm goes above each place, and moves as it is told."""
    if not arm.lifts:
        raise LegkinError(f"{arm.robot.name} cannot lift its pen, so it has no paper to look for")
    poses = []
    for place, share in list(PLACES.items())[:count]:
        above = _go_above(
            connection, arm, arm.sheet.middle[:2] + np.multiply(share, arm.sheet.size)
        )
        spot, prompt = above, f"The pen is above the {place}."
        while typed := ask(
            f"{prompt} Move it in mm, as with `z -2` or `x 5`, or press Enter once it just touches:"
        ).strip():
            step = _step(typed)
            prompt = f"Type x, y or z, and then a number from {-_MOST_JOG:g} to {_MOST_JOG:g}."
            if step is not None:
                try:
                    _move(connection, arm, spot + step)
                    spot = spot + step
                    prompt = f"It is at z {spot[2] * 1e3:+.1f} mm."
                except JobError as error:
                    prompt = f"It did not get there: {error}."
        poses.append(connection.pose(arm.pen))
        _move(connection, arm, np.append(spot[:2], max(above[2], spot[2])))
    return np.array(poses)


def _step(typed: str) -> Array | None:
    axis, number = "xyz".find(typed[0].lower()), typed_number(typed[1:])
    if axis < 0 or number is None or abs(number) > _MOST_JOG:
        return None
    return np.eye(3)[axis] * number / 1e3


def _go_above(connection: Connection, arm: PenArm, xy: Array) -> Array:
    """To as high above `xy` as the arm gets, up to _HEIGHT. Returns that, in paper coordinates."""
    if arm.lift:
        connection.move_joints({str(arm.lift.joint): arm.lift.up})
    spots = np.array([(*xy, z) for z in np.linspace(_HEIGHT, 0, 11)]) if arm.rise else xy[None]
    goal = arm.solve(spots[None, arm.reach(spots)[1].argmax()], arm.home)[0]
    for q in (*way_in(arm, connection.loop.status.position, goal, None), goal):
        connection.move_joints(dict(zip(arm.chain.joint_names, q.tolist(), strict=True)))
    commanded = connection.loop.status.position[None, arm.indices]
    return arm.sheet.from_base(arm.pen_positions(commanded))[0]


def _move(connection: Connection, arm: PenArm, spot: Array) -> None:
    """In the posture in which it would draw, so that errors of the model are the same."""
    chain = arm.chain if arm.rise else Chain(arm.robot, arm.pen)
    seed = connection.loop.status.position[chain.indices]
    if arm.rise:
        (q,), (ok,) = arm.reach(spot[None], seed[None])
    else:
        found = chain.ik(arm.sheet.to_base(spot), seed)
        q, ok = found.q, found.ok
    if not ok:
        raise JobError("that is out of reach")
    connection.move_joints(dict(zip(chain.joint_names, q.tolist(), strict=True)))
