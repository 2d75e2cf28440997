"""A chain as the kernels see it: its record, its closed form and its tolerances."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from legkin_ros.kinematics.geometry import ClosedForm, planar_arm, recognise
from legkin_ros.kinematics.kernels.jit import Kernel
from legkin_ros.kinematics.kernels.orientation import measure_orientation, read_orientation
from legkin_ros.kinematics.kernels.records import DIRECTION, PITCH, POSES, POSITIONS
from legkin_ros.kinematics.kernels.solve import NEEDS_NUMERIC, NEEDS_ORIENTATION, ik_kernel
from legkin_ros.kinematics.packing import axis_lines, pack, pack_closed_form
from legkin_ros.model.parts import Joint, Vector
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

CLOSED_FORM_TOLERANCE = 1e-9  # m and rad
NUMERIC_TOLERANCE = 1e-6  # m
NUMERIC_ANGLE_TOLERANCE = 1e-5  # rad


class CompiledChain:
    """The joints of `path`, commanded by the joints `names` of `robot`.

    Given the tool's `axis` in the tip's frame, it is for directions, and for pitches from `up`.
    Without, it is for positions and poses. The other arguments are those of `Chain`.
    """

    def __init__(
        self,
        robot: Robot,
        path: Sequence[Joint],
        names: Sequence[str],
        numeric: bool,
        tolerance: float | None,
        angle_tolerance: float | None,
        axis: Vector | None = None,
        up: Array | None = None,
    ) -> None:
        self._path = path
        self.models = pack(robot, path, names, axis)
        self.size = float(self.models["size"][0])
        self.form: ClosedForm | None = None
        self.pitches = False  # whether the arm moves in an upright plane, and takes a pitch as such
        rounding = 0.0
        if (axis or not numeric) and not any(joint.mimic for joint in path):
            lines, tip = axis_lines(path, self.size)
            if axis is None:
                self.form = recognise(lines, tip[:3, 3], self.size)
            elif form := planar_arm(lines, tip[:3, 3], tip[:3, :3] @ axis, self.size):
                # No joint can take out a lean that comes of an `rpy` rounded to 1.57.
                self.form, rounding = None if numeric else form, 4 * form.flaw
                if up is not None and np.linalg.norm(np.cross(lines[0].axis, up)) < 1e-2:
                    self.pitches = True
                    self.models["up"] = lines[0].axis * np.sign(lines[0].axis @ up)
        for kind in (POSITIONS, POSES, DIRECTION, PITCH):
            usual = NUMERIC_TOLERANCE, NUMERIC_ANGLE_TOLERANCE + rounding
            if kind < DIRECTION and self.closed(kind):
                usual = CLOSED_FORM_TOLERANCE, CLOSED_FORM_TOLERANCE
            asked = tolerance or usual[0], angle_tolerance or usual[1]
            self.models["tolerances"][0, kind] = asked
            self.models["aims"][0, kind] = np.minimum(asked, usual)

    def closed(self, kind: int) -> bool:
        """Whether targets of this `kind` have a closed form."""
        return self.form is not None and kind in self.form.kinds

    @cached_property
    def kernel(self) -> Kernel:
        """`ik_kernel`, for `models`. If its status is negative, go through `solve`."""
        if self.form:
            pack_closed_form(self.models, self._path, self.form)
        return ik_kernel()

    def link_numeric_solver(self) -> None:
        """Makes the numeric solver ready, compiling it if need be."""
        from legkin_ros.kinematics.kernels.numeric import numeric_solver

        self.models["numeric"] = numeric_solver().address

    def link_orientation(self) -> None:
        """Makes the kernels for poses, directions and pitches ready, compiling them if need be."""
        # In this order, since another thread takes the second to mean that both are there.
        self.models["measure_orientation"] = measure_orientation().address
        self.models["read_orientation"] = read_orientation().address

    def solve(
        self, targets: Array, seeds: Array, qs: Array, reports: Array, flags: int
    ) -> tuple[int, float, float, int]:
        """Runs `ik_kernel`, whose arguments these are, on contiguous arrays of any shape."""
        arrays = targets.ravel(), seeds.ravel(), qs.ravel(), reports.ravel()
        outcome = self.kernel(self.models, *arrays, flags)
        if outcome[0] == NEEDS_ORIENTATION:
            self.link_orientation()
            outcome = self.kernel(self.models, *arrays, flags)
        if outcome[0] == NEEDS_NUMERIC:
            self.link_numeric_solver()
            outcome = self.kernel(self.models, *arrays, flags)
        return outcome
