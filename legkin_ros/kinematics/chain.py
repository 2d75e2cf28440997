"""A serial chain of a robot: forward and inverse kinematics, Jacobian and statics."""

import math
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from legkin_ros.errors import LegkinError
from legkin_ros.kinematics.arguments import FLAGS, FLOAT, as_floats, as_spatial, as_targets
from legkin_ros.kinematics.frames import link_frames
from legkin_ros.kinematics.kernels.forward import jacobians_kernel, poses_kernel
from legkin_ros.kinematics.kernels.jit import Kernel
from legkin_ros.kinematics.kernels.records import MAX_BRANCHES, MAX_JOINTS, MAX_POSITION
from legkin_ros.kinematics.kernels.solve import EVERY_BRANCH, PATH, POSES, ik_kernel
from legkin_ros.kinematics.packing import drive, find_closed_form, pack, pack_closed_form
from legkin_ros.kinematics.parallel import in_slices
from legkin_ros.kinematics.result import IkBatch, IkResult, Status
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array, frozen

CLOSED_FORM_TOLERANCE = 1e-9  # m and rad
NUMERIC_TOLERANCE = 1e-6  # m
NUMERIC_ANGLE_TOLERANCE = 1e-5  # rad
FINEST_TOLERANCE = 1e-12  # below this, rounding would pass for a miss
NEAR_SINGULAR = 0.02  # the least singular value of the Jacobian, as a fraction of the greatest

_STATUSES = tuple(Status)
_NO_REPORTS = np.empty(0)
_BAD_JOINTS = f"joint positions must be finite, and no larger than {MAX_POSITION:g}"


class Chain:
    """The joints from `base` (the root link by default) to `tip`, which may be any link.

    Poses, forces and velocities are in the base's frame. Collisions are ignored. `numeric` forces
    the numeric solver; `tolerance` (m) and `angle_tolerance` (rad) say what counts as reached.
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

        self._options = numeric, tolerance, angle_tolerance
        self._shape = self.home.shape
        self._model = pack(robot, self._path, self.joint_names)
        self.size = float(self._model["size"][0])  # m, the links laid end to end
        self._form = None if numeric else find_closed_form(self._path, self.size)
        self.method = self._form.method if self._form else "numeric"
        self._model["tolerance"] = [
            tolerance or (CLOSED_FORM_TOLERANCE if self._closed(flags) else NUMERIC_TOLERANCE)
            for flags in (0, POSES)
        ]
        self._model["angle_tolerance"] = angle_tolerance or (
            CLOSED_FORM_TOLERANCE if self._closed(POSES) else NUMERIC_ANGLE_TOLERANCE
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """For worker processes: the addresses of the kernels mean nothing there."""
        numeric, metres, radians = self._options
        make = partial(Chain, numeric=numeric, tolerance=metres, angle_tolerance=radians)
        return make, (self.robot, self.tip, self.base)

    def __repr__(self) -> str:
        return f"<Chain {self.base} to {self.tip}: {len(self.joint_names)} joints, {self.method}>"

    def fk(self, q: ArrayLike) -> Array:
        """The tip's pose: (n,) gives (4, 4), and (N, n) gives (N, 4, 4)."""
        try:
            joints = np.ascontiguousarray(q, FLOAT)
        except (TypeError, ValueError, OverflowError):
            joints = as_floats(q, "q")
        if joints.shape == self._shape:
            pose = np.empty((4, 4))
            if self._poses(self._model, joints, pose):
                return pose
        return self._evaluate(self._poses, joints, (4, 4))

    def frames(self, q: ArrayLike) -> Array:
        """The pose of each link in `link_names`, base first: (links, 4, 4) or (N, links, 4, 4)."""
        joints = self._joints(q, "q")
        if not (abs(joints) <= MAX_POSITION).all():
            raise LegkinError(_BAD_JOINTS)
        return link_frames(self._path, self.joint_names, joints)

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

    def ik(self, target: ArrayLike, seed: ArrayLike | None = None) -> IkResult:
        """Joints for a position (3,) or a pose (4, 4), near `seed` (by default the home pose)."""
        # Spelt out, because each call to a helper would add a tenth to the time of a leg's solve.
        try:
            goal = np.ascontiguousarray(target, FLOAT)
            start = self.home if seed is None else np.ascontiguousarray(seed, FLOAT)
            flags = FLAGS[goal.shape]
        except (TypeError, ValueError, OverflowError, KeyError):
            goal, start, flags = self._request(target, seed)
        if start.shape != self._shape:
            goal, start, flags = self._request(target, seed)
        q = np.empty(self._shape)
        status, error, angle_error, _ = self._solve(
            self._model, goal.ravel() if flags else goal, start, q, _NO_REPORTS, flags
        )
        return tuple.__new__(IkResult, (_STATUSES[status], q, error, angle_error))

    def ik_all(self, target: ArrayLike, seed: ArrayLike | None = None) -> Array:
        """(k, n): a row for each branch within the limits, at its nearest turn; nearest first.

        Without a closed form, these are the branches that a search from many starts finds. Where
        joints are to spare there is no end of solutions, and the one row is that of `ik`.
        """
        goal, start, flags = self._request(target, seed)
        rows = np.empty((MAX_BRANCHES, *self._shape))
        *_, found = self._solve(
            self._model, goal.ravel(), start, rows.ravel(), _NO_REPORTS, flags | EVERY_BRANCH
        )
        rows, closed = rows[:found], self._closed(flags)
        exact = closed and not self._model["flaw"][0]
        if len(rows) and len(start) and not exact and self._ranks[6 if flags else 3] == len(start):
            rows = np.vstack([rows, self._searched_branches(goal, start)])
        branches: list[Array] = []
        while len(rows):
            moves = abs(rows - start)
            branches.append(rows[np.argmin(moves.max(1, initial=0) + 1e-10 * moves.sum(1))])
            gaps = self._nearest_turns(rows, branches[-1]) - branches[-1]
            apart = abs(gaps).max(1, initial=0) > 1e-5
            if not closed:  # near a singularity, all of a long valley is within the tolerance
                halfway = self.fk(branches[-1] + gaps / 2)[:, :3]
                miss = halfway - goal[:3] if flags else halfway[..., 3:] - goal[:, None]
                apart &= abs(miss).max(axis=(1, 2)) > 2 * self._loosest
            rows = rows[apart]
        return np.array(branches).reshape(len(branches), len(start))

    def ik_batch(self, targets: ArrayLike, seeds: ArrayLike | None = None) -> IkBatch:
        """`ik` for (N, 3) or (N, 4, 4) targets, on every core, from one seed or one for each."""
        goals, flags = as_targets(targets)
        starts = self.home if seeds is None else self._joints(seeds, "seeds")
        if starts.ndim == 2 and len(starts) != len(goals):
            raise LegkinError(f"{len(goals)} targets need one seed or as many, not {len(starts)}")
        q, reports = np.empty((len(goals), *self._shape)), np.empty((len(goals), 3))
        solve = self._solve

        def job(part: slice) -> None:
            arrays = (
                goals[part],
                starts[part] if starts.ndim == 2 else starts,
                q[part],
                reports[part],
            )
            solve(self._model, *(array.ravel() for array in arrays), flags)

        in_slices(job, len(goals), grain=2048 if self._closed(flags) else 128)
        return IkBatch(reports[:, 0].astype(np.int8), q, reports[:, 1], reports[:, 2])

    def ik_path(self, targets: ArrayLike, seed: ArrayLike | None = None) -> IkBatch:
        """`ik` for targets in turn, each seeded by the one before. A failure is the last row."""
        goals, flags = as_targets(targets)
        q, reports = np.empty((len(goals), *self._shape)), np.empty((len(goals), 3))
        *_, solved = self._solve(
            self._model, goals.ravel(), self._seed(seed), q.ravel(), reports.ravel(), flags | PATH
        )
        reports = reports[: solved + 1]
        return IkBatch(reports[:, 0].astype(np.int8), q[: solved + 1], reports[:, 1], reports[:, 2])

    def method_for(self, *, poses: bool) -> str:
        """`method`, or "numeric" if the closed form is for the other kind of target."""
        return self.method if self._closed(POSES * poses) else "numeric"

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
        if self._form:
            pack_closed_form(self._model, self._path, self._form)
        return ik_kernel()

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
    def _loosest(self) -> float:
        return max(self._model["tolerance"].max(), self._model["angle_tolerance"].max())

    @property
    def _task_rows(self) -> int:
        return 6 if len(self.home) >= 6 else 3

    def _closed(self, flags: int) -> bool:
        return self._form is not None and self._form.for_poses == bool(flags)

    def _scaled(self, q: ArrayLike, rows: int) -> Array:
        """The Jacobian's first rows without units, so that its singular values compare."""
        return (self.jacobian(q) * self._row_scale[:, None] * self._units)[..., :rows, :]

    def _searched_branches(self, goal: Array, start: Array) -> Array:
        """Solutions from many starts. Of those in a continuum, only the nearest to `start`."""
        searched = self.ik_batch(np.broadcast_to(goal, (256, *goal.shape)), self.sample(256))
        rows = self._nearest_turns(searched.q[searched.ok], start)
        rows = rows[np.argsort(np.linalg.norm(rows - start, axis=1))]
        jacobians = self._scaled(rows, 6 if goal.ndim == 2 else 3)
        singular = np.linalg.svd(jacobians, compute_uv=False)[:, -1] < 1e-5
        return rows[~singular | (np.cumsum(singular) == 1)]

    def _nearest_turns(self, q: Array, near: Array) -> Array:
        turn = 2 * math.pi
        least, most = np.ceil((self.lower - q) / turn), np.floor((self.upper - q) / turn)
        turns = np.clip(np.round((near - q) / turn), least, most)
        return q + turn * turns * self._model["periodic"][0, : len(near)]

    def _joints(self, values: ArrayLike, what: str) -> Array:
        q = as_floats(values, what)
        if q.ndim > 2 or q.shape[-1:] != self._shape:
            raise LegkinError(
                f"{what} needs {len(self.home)} values ({', '.join(self.joint_names)}), "
                f"not an array of shape {q.shape}"
            )
        return q

    def _seed(self, seed: ArrayLike | None) -> Array:
        start = self.home if seed is None else self._joints(seed, "seed")
        if start.ndim != 1:
            raise LegkinError(f"seed must be one row of joints, not {start.shape}; see ik_batch")
        return start

    def _request(self, target: ArrayLike, seed: ArrayLike | None) -> tuple[Array, Array, int]:
        goal = as_floats(target, "target")
        if goal.shape not in FLAGS:
            raise LegkinError(f"target must have shape (3,) or (4, 4), not {goal.shape}")
        return goal, self._seed(seed), FLAGS[goal.shape]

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
