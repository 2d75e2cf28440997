"""The two records that the kernels share: a chain's constants, and one solve's scratch space."""

from typing import Any

import numpy as np

from legkin_ros.kinematics.result import Status

MAX_JOINTS = 128
MAX_POSITION = 1e6  # of a joint; beyond this, an angle has too few digits left
MAX_BRANCHES = 9  # eight from a closed form, and the seed

ANGLE_WEIGHT = 0.2  # a radian of error counts as this fraction of the chain's size

# The kinds of target: a position; a 4x4 pose; a position and a direction for the tip's z axis; and
# a position and a pitch of that axis, which is only for an arm that moves in a plane.
POSITIONS, POSES, DIRECTION, PITCH = range(4)
POLISH, SEARCH = range(2)  # what the numeric solver is asked to do
OK, UNREACHABLE, JOINT_LIMIT, NOT_CONVERGED, INVALID_TARGET = map(int, Status)

# Inside a kernel these are Numba records, whose fields read as attributes.
Model = Any
Work = Any

_JOINTS = (MAX_JOINTS,)

MODEL = np.dtype(
    [
        # The moving joints, mimics included. Each turns about, or slides along, its own z.
        ("moving", "i8"),
        ("frames", "f8", (MAX_JOINTS + 1, 4, 3)),  # x, y, z, origin in the joint before; then tip
        ("slides", "i8", _JOINTS),
        ("driver", "u4", _JOINTS),  # position = ratio * q[driver] + offset
        ("ratio", "f8", _JOINTS),
        ("offset", "f8", _JOINTS),
        # The joints that take commands.
        ("n", "i8"),
        ("lower", "f8", _JOINTS),
        ("upper", "f8", _JOINTS),
        ("home", "f8", _JOINTS),
        ("periodic", "i8", _JOINTS),  # a full turn changes nothing
        ("unit", "f8", _JOINTS),  # a step that counts as much as one radian
        ("size", "f8"),  # a typical length, never zero
        ("reach", "f8"),  # the tip is never farther than this from the first joint; or infinite
        ("tips", "i8"),  # how many records, from this one on, are solved together
        ("numeric", "i8"),  # the address of the numeric solver, or 0 until it is first needed
        ("read_orientation", "i8"),  # likewise, the two kernels for targets with an orientation
        ("measure_orientation", "i8"),
        # One entry for each kind of target.
        ("closed_form", "i8", (4,)),  # the address of a family's kernel, or 0
        ("tolerances", "f8", (4, 2)),  # m and rad: what counts as reached
        ("aims", "f8", (4, 2)),  # the same or less: where there is no need to go on
        # What a closed form reads: the axes as lines in the base frame, with every joint at zero.
        ("axes", "f8", (6, 3)),
        ("points", "f8", (6, 3)),
        ("order", "i8", (3,)),  # which joint each of the first three lines belongs to
        ("backwards", "i8"),  # those three are listed from the tip to the base
        ("arm_axes", "f8", (3, 3)),  # their directions in the chain's own order
        ("end", "f8", (3,)),  # the point that they place: the tip, or the centre of a wrist
        ("rest", "f8", (4, 3)),  # the inverse of the tip's pose
        ("tool", "f8", (3,)),  # the tip's z axis
        ("up", "f8", (3,)),  # what a pitch is measured from
        ("positioner", "i8"),  # the address of the kernel that places a wrist's centre
        ("flaw", "f8"),  # how far the lines are from meeting, or from parallel; 0 if only rounding
    ],
    align=True,
)

WORK = np.dtype(
    [
        ("given", "f8", (16,)),  # a target with an orientation, as the caller wrote it
        ("width", "i8"),  # how many numbers a target has
        ("target", "f8", (4, 3)),  # x, y, z, origin
        ("kind", "i8"),
        ("too_far", "i8"),
        ("planar", "i8"),  # only the turn about the second joint's axis is mended
        ("tolerance", "f8"),
        ("angle_tolerance", "f8"),
        ("aim", "f8"),
        ("angle_aim", "f8"),
        ("seed", "f8", _JOINTS),  # within the limits
        # Closed forms.
        ("goal", "f8", (3,)),  # where `end` has to go
        ("rows", "f8", (MAX_BRANCHES, 6)),
        ("moves", "f8", (MAX_BRANCHES,)),
        ("free", "i8"),  # some joint could take any angle: the solutions form a continuum
        ("doubtful", "i8"),  # so nearly so, or the lines so flawed, that the rows may be far out
        ("spread", "f8"),  # the least squared sine between a pair of roots and their middle
        ("fineness", "f8"),  # the fraction of the aims that a row is polished to
        # Descent.
        ("task", "i8"),
        ("weight", "f8"),  # the metres that a radian of error counts as
        ("trades", "i8"),  # some tip has an angle to trade against its position
        ("pivot", "f8", (3,)),  # the axis of the free roll or, if `planar`, of the only turn
        ("bounded", "i8"),  # the limits apply
        ("q", "f8", _JOINTS),
        ("trial", "f8", _JOINTS),
        ("kept", "f8", _JOINTS),
        ("best", "f8", _JOINTS),
        ("miss", "f8", _JOINTS),
        ("gradients", "f8", (3, MAX_JOINTS)),
        ("mobility", "f8", _JOINTS),
        ("lines", "f8", (MAX_JOINTS + 1, 2, 3)),  # each joint's axis and origin; then the tip's
        ("jacobian", "f8", (MAX_JOINTS, 2, 3)),  # each column, as linear and angular parts
        ("turned", "f8", (3, 3)),  # the tip's axes, for `measure_orientation`
        ("residual", "f8", (2, 3)),  # of the pose that was measured last, like the two below
        ("error", "f8"),
        ("angle_error", "f8"),
        ("wanted", "f8", (2, 3)),  # the residual at q
    ],
    align=True,
)
