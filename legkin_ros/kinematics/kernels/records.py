"""The two records that the kernels share: a chain's constants, and one solve's scratch space."""

from typing import Any

import numpy as np

MAX_JOINTS = 128
MAX_POSITION = 1e6  # of a joint; beyond this, an angle has too few digits left
MAX_BRANCHES = 9  # eight from a closed form, and the seed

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
        ("reach", "f8"),  # the tip is never farther than this from the first joint
        # One entry for position targets and one for poses.
        ("closed_form", "i8", (2,)),  # the address of a family's kernel, or 0
        ("tolerance", "f8", (2,)),
        ("angle_tolerance", "f8"),
        # What a closed form reads: the axes as lines in the base frame, with every joint at zero.
        ("axes", "f8", (6, 3)),
        ("points", "f8", (6, 3)),
        ("order", "u4", (3,)),  # which joint each of the first three lines belongs to
        ("backwards", "i8"),  # those three are listed from the tip to the base
        ("arm_axes", "f8", (3, 3)),  # their directions in the chain's own order
        ("end", "f8", (3,)),  # the point that they place: the tip, or the centre of a wrist
        ("rest", "f8", (4, 3)),  # the inverse of the tip's pose
        ("positioner", "i8"),  # the address of the kernel that places a wrist's centre
        ("flaw", "f8"),  # how far the lines are from meeting, or from parallel; 0 if only rounding
    ],
    align=True,
)

WORK = np.dtype(
    [
        ("target", "f8", (4, 3)),  # x, y, z, origin
        ("is_pose", "i8"),
        ("tolerance", "f8"),
        ("seed", "f8", _JOINTS),  # within the limits
        # Closed forms.
        ("goal", "f8", (3,)),  # where `end` has to go
        ("rows", "f8", (MAX_BRANCHES, 6)),
        ("moves", "f8", (MAX_BRANCHES,)),
        ("free", "i8"),  # some joint could take any angle: the solutions form a continuum
        ("doubtful", "i8"),  # so nearly so, or the lines so flawed, that the rows may be far out
        ("spread", "f8"),  # the least squared sine between a pair of roots and their middle
        # Descent.
        ("bounded", "i8"),  # the limits apply
        ("q", "f8", _JOINTS),
        ("trial", "f8", _JOINTS),
        ("kept", "f8", _JOINTS),
        ("best", "f8", _JOINTS),
        ("mobility", "f8", _JOINTS),
        ("lines", "f8", (MAX_JOINTS + 1, 2, 3)),  # each joint's axis and origin; then the tip's
        ("jacobian", "f8", (MAX_JOINTS, 2, 3)),  # each column, as linear and angular parts
        ("residual", "f8", (2, 3)),  # of the pose that was measured last, like the two below
        ("error", "f8"),
        ("angle_error", "f8"),
        ("wanted", "f8", (2, 3)),  # the residual at q
    ],
    align=True,
)
