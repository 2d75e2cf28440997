"""A serial chain of a robot: forward and inverse kinematics, Jacobian and statics."""

import math
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from legkin_ros.errors import LegkinError
from legkin_ros.kinematics.arguments import FLAGS, FLOAT, as_floats, as_spatial, as_targets
from legkin_ros.kinematics.branches import all_branches
from legkin_ros.kinematics.compiled import CompiledChain
from legkin_ros.kinematics.directions import (
    Direction,
    as_axis,
    known,
    named_direction,
    outward,
    upward,
)
from legkin_ros.kinematics.kernels.forward import jacobians_kernel, poses_kernel
from legkin_ros.kinematics.kernels.jit import Kernel
from legkin_ros.kinematics.kernels.records import (
    DIRECTION,
    MAX_JOINTS,
    MAX_POSITION,
    PITCH,
    POSES,
    POSITIONS,
)
from legkin_ros.kinematics.kernels.solve import PATH
from legkin_ros.kinematics.packing import drive, link_frames
from legkin_ros.kinematics.parallel import in_slices
from legkin_ros.kinematics.result import IkBatch, IkResult, Status
from legkin_ros.model.parts import Vector
from legkin_ros.model.robot import Robot
from legkin_ros.model.tools import tool_axis
from legkin_ros.model.transforms import Array, frozen

FINEST_TOLERANCE = 1e-12  # below this, rounding would pass for a miss
NEAR_SINGULAR = 0.02  # the least singular value of the Jacobian, as a fraction of the greatest

_STATUSES = tuple(Status)
_MAX_AXES = 64  # whose packed chains are kept
_NO_REPORTS = np.empty(0)
_BAD_JOINTS = f"joint positions must be finite, and no larger than {MAX_POSITION:g}"


class Chain:
    """The joints of `robot` from `base` (the root link by default) to `tip`, which may be any link.

    Joint positions `q` follow `joint_names`, in radians, or in metres for a slide. Poses, forces
    and velocities are in the base's frame. Collisions are ignored. `numeric` forces the numeric
    solver; `tolerance` (m) and `angle_tolerance` (rad) say what counts as reached.
    A chain may be used from several threads at once.
    """

    def __init__(
        self,
        robot: Robot,
        tip: str | None = None,
        base: str | None = None,
        *,
        numeric: bool = False,
        tolerance: float | None = None,
        angle_tolerance: float | None = None,
    ) -> None:
        if not isinstance(robot, Robot):
            raise LegkinError(f"a Chain needs a robot from lk.load or lk.from_dh, not {robot!r}")
        if not tip and len(robot.tips) != 1:
            tips = ", ".join(robot.tips) or "any link"
            raise LegkinError(f"{robot.name} has {len(robot.tips)} tips; name one: {tips}")
        for value in (tolerance, angle_tolerance):
            if value is not None and not FINEST_TOLERANCE <= value < math.inf:
                raise LegkinError(f"a tolerance must be {FINEST_TOLERANCE:g} or more, not {value}")
        self.robot, self.tip, self.base = robot, tip or robot.tips[0], base or robot.root
        self._path = robot.path(self.tip, self.base)
        drivers = [drive(joint).joint for joint in self._path if joint.moves]
        if len(drivers) > MAX_JOINTS:
            raise LegkinError(
                f"{robot.name}: {len(drivers)} joints move {self.tip!r}; the limit is {MAX_JOINTS}"
            )
        self.joint_names = tuple(dict.fromkeys(drivers))  # a mimic's leader stands in for it
        self.link_names = (self.base, *(joint.child for joint in self._path))
        # Where the chain's joints stand in `robot.joint_names`.
        self.indices = np.array([robot.index(name) for name in self.joint_names], dtype=np.intp)
        self.indices.setflags(write=False)
        self.lower = frozen(robot.lower[self.indices])
        self.upper = frozen(robot.upper[self.indices])
        self.home = frozen(robot.home_q[self.indices])

        self.tolerance, self.angle_tolerance = tolerance, angle_tolerance
        self._options = numeric, tolerance, angle_tolerance
        self._shape = self.home.shape
        self._compiled = CompiledChain(robot, self._path, self.joint_names, *self._options)
        self._model = self._compiled.models
        self._by_axis: dict[Vector, CompiledChain] = {}
        self._words: dict[str, Array] = {}
        self.size = self._compiled.size  # m, the links laid end to end
        self.method = self._compiled.form.method if self._compiled.form else "numeric"

    def __reduce__(self) -> tuple[Any, ...]:
        """For worker processes: the addresses of the kernels mean nothing there."""
        numeric, metres, radians = self._options
        make = partial(Chain, numeric=numeric, tolerance=metres, angle_tolerance=radians)
        return make, (self.robot, self.tip, self.base)

    def __repr__(self) -> str:
        return f"<Chain {self.base} to {self.tip}: {len(self.joint_names)} joints, {self.method}>"

    @cached_property
    def axis(self) -> Array:
        """The unit vector in the tip's frame along which the tool points, unless a call says."""
        return tool_axis(self.robot, self.tip)

    def fk(self, q: ArrayLike) -> Array:
        """The tip's pose: `q` of shape (n,) gives (4, 4), and (N, n) gives (N, 4, 4)."""
        try:
            joints = np.ascontiguousarray(q, FLOAT)
        except (TypeError, ValueError, OverflowError):
            joints = as_floats(q, "q")
        if joints.shape == self._shape:
            pose = np.empty((4, 4))
            if self._poses(self._model, joints, pose):
                return pose
        return self._evaluate(self._poses, joints, (4, 4))

    @property
    def record(self) -> np.void:
        """The chain as kernels take it, for one that works on several chains at once."""
        record: np.void = self._model[0]
        return record

    def frames(self, q: ArrayLike) -> Array:
        """The pose at `q` of each link in `link_names`: (links, 4, 4) or (N, links, 4, 4)."""
        joints = self._joints(q, "q")
        if not (abs(joints) <= MAX_POSITION).all():
            raise LegkinError(_BAD_JOINTS)
        return link_frames(self._path, self.joint_names, joints)

    def direction(self, q: ArrayLike, axis: Direction | None = None) -> Array:
        """The unit vector, (3,) or (N, 3), along which the tool's `axis` points at `q`."""
        return self.fk(q)[..., :3, :3] @ self.tool_axis(axis)

    def pitch(self, q: ArrayLike, axis: Direction | None = None) -> float | Array:
        """The pitch of the tool's `axis` at `q`, in radians, as `ik` takes it."""
        compiled, up = self._aimed(axis), known(self._up)
        offset = self.fk(q)[..., :3, 3] - self._model["frames"][0, 0, 3]
        if compiled.pitches:
            up = compiled.models["up"][0]
            level = np.cross(up, self.jacobian(q)[..., 3:, 1])
            offset = level * np.copysign(1.0, (level * offset).sum(axis=-1, keepdims=True))
        pointing = self.direction(q, axis)
        return np.arctan2(-(pointing @ up), (pointing * outward(offset, up)).sum(axis=-1))

    def jacobian(self, q: ArrayLike) -> Array:
        """The tip's linear, then angular, velocity for unit joint speeds: (6, n) or (N, 6, n)."""
        return self._evaluate(jacobians_kernel(), q, (6, *self._shape))

    def torques(self, q: ArrayLike, force: ArrayLike) -> Array:
        """Jᵀ·F: the joint efforts with which the tip exerts a force (3,) or force and moment (6,).

        The joints hold an outside load on the tip with the opposite efforts.
        """
        wrench = as_spatial(force, "force", self._joints(q, "q"))
        rows = self.jacobian(q)[..., : wrench.shape[-1], :]
        return (wrench[..., None, :] @ rows)[..., 0, :]

    def manipulability(self, q: ArrayLike) -> float | Array:
        """Yoshikawa's measure: of the pose from six joints on, and of the position below that."""
        rows = self.jacobian(q)[..., : self._task_rows, :]
        rank = self._ranks[self._task_rows]
        return np.linalg.svd(rows, compute_uv=False)[..., :rank].prod(-1) * (rank > 0)

    def near_singular(self, q: ArrayLike) -> bool | np.ndarray:
        """Whether the tip has nearly lost a direction that it can move in elsewhere."""
        rank = self._ranks[self._task_rows]
        values = np.linalg.svd(self._scaled(q, self._task_rows), compute_uv=False)[..., :rank]
        near = np.asarray((values <= NEAR_SINGULAR * values[..., :1]).any(axis=-1))
        return near if near.ndim else bool(near)

    def joint_speeds(self, q: ArrayLike, velocity: ArrayLike) -> Array:
        """The least joint speeds for a tip velocity (3,), or linear and angular velocity (6,).

        Exact away from singularities. Near one it is damped: the speeds stay bounded, and the
        tip falls short in the direction that is being lost.
        """
        twist = as_spatial(velocity, "velocity", self._joints(q, "q"))
        rows = twist.shape[-1]
        u, values, vt = np.linalg.svd(self._scaled(q, rows), full_matrices=False)
        floor = np.maximum(NEAR_SINGULAR * values[..., :1], 1e-9)
        gains = values / np.maximum(values, floor) ** 2
        along = gains[..., None, :] * ((twist * self._row_scale[:rows])[..., None, :] @ u)
        return (along @ vt)[..., 0, :] * self._units

    def ik(
        self,
        target: ArrayLike,
        seed: ArrayLike | None = None,
        *,
        direction: Direction | None = None,
        pitch: ArrayLike | None = None,
        axis: Direction | None = None,
    ) -> IkResult:
        """The joint positions that bring the tip to a target.

        Args:
            target: a position (3,) in metres, or a pose (4, 4).
            seed: the joint positions to stay near; by default the home pose.
            direction: with a position, where the tool's axis has to point: "down", "up", "+x" to
                "-z", or a vector. The roll about the axis is free.
            pitch: in place of a direction, the angle in radians by which the axis dips below the
                level, in the upright plane of the arm: 0 is outwards and π/2 is down.
            axis: the tool's axis in the tip's frame, as "+x" to "-z" or a vector; by default
                `Chain.axis`.
        """
        if direction is None and pitch is None and axis is None:
            # Spelt out, because each call to a helper would add a tenth to a leg's solve.
            try:
                goal = np.ascontiguousarray(target, FLOAT)
                start = self.home if seed is None else np.ascontiguousarray(seed, FLOAT)
                kind = FLAGS[goal.shape]
            except (TypeError, ValueError, OverflowError, KeyError):
                pass
            else:
                if start.shape == self._shape:
                    q = np.empty(self._shape)
                    status, error, angle_error, _ = self._solve(
                        self._model, goal.ravel() if kind else goal, start, q, _NO_REPORTS, kind
                    )
                    if status >= 0:
                        return tuple.__new__(IkResult, (_STATUSES[status], q, error, angle_error))
        compiled, goal, kind = self._request(_as_target(target), direction, pitch, axis)
        q = np.empty(self._shape)
        status, error, angle_error, _ = compiled.solve(goal, self._seed(seed), q, _NO_REPORTS, kind)
        return tuple.__new__(IkResult, (_STATUSES[status], q, error, angle_error))

    def ik_all(
        self,
        target: ArrayLike,
        seed: ArrayLike | None = None,
        *,
        direction: Direction | None = None,
        pitch: ArrayLike | None = None,
        axis: Direction | None = None,
    ) -> Array:
        """(k, n): a row for each branch within the limits, at its nearest turn; nearest first.

        The arguments are those of `ik`. Without a closed form, these are the branches that a search
        from many starts finds. Where joints are to spare there is no end of solutions, and the one
        row is that of `ik`.
        """
        compiled, goal, kind = self._request(_as_target(target), direction, pitch, axis)
        return all_branches(compiled, kind, goal, self._seed(seed), self.sample)

    def ik_batch(
        self,
        targets: ArrayLike,
        seeds: ArrayLike | None = None,
        *,
        direction: Direction | None = None,
        pitch: ArrayLike | None = None,
        axis: Direction | None = None,
    ) -> IkBatch:
        """`ik` for (N, 3) or (N, 4, 4) `targets`, on every core.

        `seeds`, `direction` and `pitch` are each one for all the targets, or one for each.
        """
        compiled, goals, kind = self._request(as_targets(targets), direction, pitch, axis)
        starts = self.home if seeds is None else self._joints(seeds, "seeds")
        if starts.ndim == 2 and len(starts) != len(goals):
            raise LegkinError(f"{len(goals)} targets need one seed or as many, not {len(starts)}")
        q, reports = np.empty((len(goals), *self._shape)), np.empty((len(goals), 3))
        compiled.solve(goals[:0], self.home, q, reports, kind)  # so that no two threads compile

        def job(part: slice) -> None:
            near = starts[part] if starts.ndim == 2 else starts
            compiled.solve(goals[part], near, q[part], reports[part], kind)

        in_slices(job, len(goals), grain=2048 if compiled.closed(kind) else 128)
        return IkBatch(reports[:, 0].astype(np.int8), q, reports[:, 1], reports[:, 2])

    def ik_path(
        self,
        targets: ArrayLike,
        seed: ArrayLike | None = None,
        *,
        direction: Direction | None = None,
        pitch: ArrayLike | None = None,
        axis: Direction | None = None,
    ) -> IkBatch:
        """`ik` for `targets` in turn, each seeded by the one before. A failure is the last row.

        `direction` and `pitch` are one for all the targets, or one for each.
        """
        compiled, goals, kind = self._request(as_targets(targets), direction, pitch, axis)
        q, reports = np.empty((len(goals), *self._shape)), np.empty((len(goals), 3))
        *_, solved = compiled.solve(goals, self._seed(seed), q, reports, kind | PATH)
        reports = reports[: solved + 1]
        return IkBatch(reports[:, 0].astype(np.int8), q[: solved + 1], reports[:, 1], reports[:, 2])

    def method_for(
        self, *, poses: bool = False, directions: bool = False, axis: Direction | None = None
    ) -> str:
        """The solver for positions, for `poses`, or for `directions` of the tool's `axis`."""
        compiled = self._aimed(axis) if directions else self._compiled
        kind = DIRECTION if directions else POSES if poses else POSITIONS
        return compiled.form.method if compiled.form and compiled.closed(kind) else "numeric"

    def prepare(self) -> None:
        """Compiles now what a later call might otherwise stop to compile, as in a control loop."""
        for compiled in (self._compiled, self._aimed(None)):
            compiled.link_numeric_solver()
            compiled.link_orientation()
            compiled.solve(_NO_REPORTS, self.home, _NO_REPORTS, _NO_REPORTS, POSITIONS)
        self.fk(self.home)
        self.jacobian(self.home)

    def tool_axis(self, axis: Direction | None) -> Vector:
        """The unit vector in the tip's frame that `axis`, an argument of `ik`, stands for."""
        return self._own_axis if axis is None else as_axis(axis)

    def direction_vector(self, direction: Direction) -> Array:
        """The vector or vectors in the base's frame that `direction`, as `ik` takes it, means."""
        if not isinstance(direction, str):
            vector = as_floats(direction, "direction")
            if vector.ndim > 2 or vector.shape[-1] != 3:
                raise LegkinError(f"a direction needs 3 numbers, not an array of {vector.shape}")
            return vector
        if direction not in self._words:
            self._words[direction] = named_direction(direction, self._up)
        return self._words[direction]

    def with_directions(self, positions: Array, direction: Direction) -> Array:
        """`positions` (..., 3) and their `direction` side by side, as the kernels read them."""
        return _beside(positions, self.direction_vector(direction), "direction")

    def sample(self, count: int, seed: int = 0) -> Array:
        """(count, n) joint positions, uniform within the limits; the same for the same `seed`."""
        span = 2 * math.pi * self._units  # for joints without limits
        lower = np.where(
            np.isfinite(self.lower), self.lower, np.minimum(self.upper, span / 2) - span
        )
        upper = np.where(np.isfinite(self.upper), self.upper, lower + span)
        return np.random.default_rng(seed).uniform(lower, upper, (count, *self._shape))

    @cached_property
    def _poses(self) -> Kernel:
        return poses_kernel()

    @cached_property
    def _solve(self) -> Kernel:
        return self._compiled.kernel

    @cached_property
    def _own_axis(self) -> Vector:
        return as_axis(self.axis)

    @cached_property
    def _up(self) -> Array | None:
        return upward(self.robot, self.base)

    @cached_property
    def _units(self) -> Array:
        return self._model["unit"][0, : len(self.home)]

    @cached_property
    def _row_scale(self) -> Array:
        return np.repeat([1 / self.size, 0.2], 3)

    @cached_property
    def _ranks(self) -> dict[int, int]:
        """In how many of the first 3, and of all 6, directions the tip moves at a general pose."""
        scaled = self._scaled(self.sample(8), 6)
        values = {rows: np.linalg.svd(scaled[:, :rows], compute_uv=False) for rows in (3, 6)}
        return {rows: int((values[rows] > 1e-4).sum(axis=1).max()) for rows in values}

    @property
    def _task_rows(self) -> int:
        return 6 if len(self.home) >= 6 else 3

    def _scaled(self, q: ArrayLike, rows: int) -> Array:
        """The Jacobian's first rows without units, so that its singular values compare."""
        return (self.jacobian(q) * self._row_scale[:, None] * self._units)[..., :rows, :]

    def _joints(self, values: ArrayLike, what: str) -> Array:
        q = as_floats(values, what)
        if q.ndim > 2 or q.shape[-1:] != self._shape:
            raise LegkinError(
                f"{what} needs {len(self.home)} values ({', '.join(self.joint_names)}), "
                f"not an array of shape {q.shape}"
            )
        return q

    def _seed(self, seed: ArrayLike | None) -> Array:
        start = self.home if seed is None else as_floats(seed, "seed")
        if start.shape != self._shape:
            self._joints(start, "seed")
            raise LegkinError(f"seed must be one row of joints, not {start.shape}; see ik_batch")
        return start

    def _aimed(self, axis: Direction | None) -> CompiledChain:
        """The chain for directions of this axis."""
        tool = self._own_axis if axis is None else as_axis(axis)
        if (compiled := self._by_axis.get(tool)) is None:
            if len(self._by_axis) >= _MAX_AXES:
                self._by_axis.clear()
            compiled = self._by_axis[tool] = CompiledChain(
                self.robot, self._path, self.joint_names, *self._options, tool, self._up
            )
        return compiled

    def _request(
        self,
        targets: tuple[Array, int],
        direction: Direction | None,
        pitch: ArrayLike | None,
        axis: Direction | None,
    ) -> tuple[CompiledChain, Array, int]:
        """What solves a call's targets, the targets as it reads them, and their kind."""
        goals, kind = targets
        if direction is None and pitch is None:
            if axis is not None:
                raise LegkinError("an axis needs a direction or a pitch to point along")
            return self._compiled, goals, kind
        if kind == POSES or (direction is not None and pitch is not None):
            raise LegkinError("give a pose, or a position with either a direction or a pitch")
        compiled = self._aimed(axis)
        if direction is not None:
            return (
                compiled,
                _beside(goals, self.direction_vector(direction), "direction"),
                DIRECTION,
            )
        assert pitch is not None
        angles = as_floats(pitch, "pitch")
        goals = _beside(goals, angles if angles.shape == (1,) else angles[..., None], "pitch")
        if compiled.pitches:
            return compiled, goals, PITCH
        up, points, dips = known(self._up), goals[..., :3], goals[..., 3:]
        with np.errstate(all="ignore"):  # the kernel reports a target that is not finite
            level = outward(points - self._model["frames"][0, 0, 3], up)
            ways = np.cos(dips) * level - np.sin(dips) * up
        return compiled, _beside(points, ways, "pitch"), DIRECTION

    def _evaluate(self, kernel: Kernel, q: ArrayLike, shape: tuple[int, ...]) -> Array:
        joints = self._joints(q, "q")
        qs = np.atleast_2d(joints)
        out = np.empty((len(qs), *shape))

        def job(part: slice) -> bool:
            block = out[part]
            return kernel(
                self._model, qs[part].ravel(), block.reshape(len(block) * shape[0], shape[1])
            )

        if not all(in_slices(job, len(qs), grain=8192)):
            raise LegkinError(_BAD_JOINTS)
        return out if joints.ndim == 2 else out[0]


def _as_target(target: ArrayLike) -> tuple[Array, int]:
    goal = as_floats(target, "target")
    if goal.shape not in FLAGS:
        raise LegkinError(f"target must have shape (3,) or (4, 4), not {goal.shape}")
    return goal, FLAGS[goal.shape]


def _beside(positions: Array, extra: Array, what: str) -> Array:
    """Each position followed by its row of `extra`, or by the only one."""
    if positions.ndim == 2 and extra.ndim == 1:
        extra = np.broadcast_to(extra, (len(positions), len(extra)))
    try:
        return np.ascontiguousarray(np.concatenate((positions, extra), -1))
    except ValueError:
        raise LegkinError(f"give one {what}, or one for each target") from None
