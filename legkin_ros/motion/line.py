"""Straight lines of tips, solved into a continuous path of joints or refused with the place."""

from collections.abc import Sequence

import numpy as np

from legkin_ros.kinematics.chain import Chain
from legkin_ros.model.transforms import Array
from legkin_ros.motion.curve import interpolate
from legkin_ros.motion.limb import Limb
from legkin_ros.motion.targets import Outcome, Pointing, RefusedError, Target, TipGoal, spell
from legkin_ros.motion.turning import (
    AboutOneAxis,
    AnyWay,
    AxisSwing,
    PitchAndRoll,
    Stations,
    Turning,
)

_STRAY = 1e-4  # m from the line, between two knots
STRAY_ANGLE = 1e-3  # rad
_NARROWEST = 1e-9  # of the line; a step of the joints that is still there is a jump
_SMALL_JUMP = 0.05  # rad; the solver's tolerance leaves this much play at a singularity
_AT_START = 1e-4  # m, and rad
_MOST_PARTS = 16
_MOST_ROUNDS = 100
_MOST_KNOTS = 100_000


class CartesianLine:
    """From the pose `start` of the link `tip` to its `target`, turning on the way.

    By default a turn is about one fixed axis. A target that points needs its direction and its
    axis as unit vectors, which `between` sees to.
    """

    def __init__(
        self, tip: str, start: Array, target: Target, turning: Turning | None = None
    ) -> None:
        self.tip, self.start, self.goal = tip, start, target.goal
        self.end = target.position
        self.shift = self.end - start[:3, 3]
        self.length = float(np.linalg.norm(self.shift))
        self.is_pose = not isinstance(self.goal, Pointing) and self.goal.ndim == 2
        self._turning = turning or _evenly(start, self.goal)
        self.angle = self._turning.angle

    @classmethod
    def between(
        cls, chain: Chain, first: Array, last: Array, target: Target, in_plane: bool = False
    ) -> "CartesianLine":
        """For a `chain` that goes from the joints `first` to `target`, which `last` reach.

        With `in_plane`, pitch and roll change evenly, as they can on an arm of under six joints.
        """
        goal, axis = target.goal, chain.axis
        if isinstance(goal, Pointing):
            axis = np.array(chain.tool_axis(goal.axis))
            way = chain.direction(last, axis) if goal.direction is None else goal.direction
            way = chain.direction_vector(way)
            aim = Pointing(goal.position, way / np.linalg.norm(way), None, axis)
            target = Target(target.tip, aim)
        turning = PitchAndRoll(chain, axis, first, last) if in_plane else None
        return cls(chain.tip, chain.fk(first), target, turning)

    def stations(self, s: Array) -> Stations:
        """The goals at the fractions `s` of the way."""
        return self._turning.stations(s, self._points(s))

    def strays(self, s: Array, q: Array, poses: Array) -> Array:
        """Whether each row of joints `q`, with its pose, is too far from the goal at its `s`."""
        far = ((poses[:, :3, 3] - self._points(s)) ** 2).sum(axis=1) > _STRAY**2
        return far | (self._turning.misses(s, q, poses) > STRAY_ANGLE)

    def miss(self, pose: Array) -> tuple[float, float]:
        """How far a `pose` is from the target: m, and rad if that says how to turn."""
        return float(np.linalg.norm(pose[:3, 3] - self.end)), _evenly(pose, self.goal).angle

    def _points(self, s: Array) -> Array:
        return self.start[:3, 3] + s[:, None] * self.shift

    def distances(self, points: Array) -> Array:
        """Of each point from the nearest on the line."""
        offsets = points - self.start[:3, 3]
        s = np.clip(offsets @ self.shift / (self.length**2 or 1.0), 0, 1)
        return np.linalg.norm(offsets - s[:, None] * self.shift, axis=1)

    def place(self, s: float) -> str:
        """Words for the fraction `s` of the way."""
        point = spell(self.start[:3, 3] + s * self.shift)
        return f"{s * 100:.0f} % of the way, with {self.tip} at {point}"


def _evenly(start: Array, goal: TipGoal) -> Turning:
    if isinstance(goal, Pointing):
        return AxisSwing(start, np.asarray(goal.axis), np.asarray(goal.direction))
    return AboutOneAxis(start, goal) if goal.ndim == 2 else AnyWay()


class LimbPath:
    """A limb's joints at rising fractions `s` of its lines; between knots they go linearly.

    No step is longer than `step` (rad), and the tips are on their lines between the knots too.
    `start` differs from the first knot only at a singularity, where the joints may have to swing
    round, with the tips standing still, before the line can begin.

    Raises:
        RefusedError: if the limb cannot follow the lines on one branch.
    """

    def __init__(
        self, limb: Limb, lines: Sequence[CartesianLine], start: Array, step: float
    ) -> None:
        self.limb, self.lines, self.start, self._step = limb, lines, start, step
        self._extent = max(max(line.length / limb.size, line.angle) for line in lines)
        count = int(min(self._extent / step, 1000)) + 1
        self.s, self.q = np.arange(count + 1) / count, start[None]
        for _ in range(_MOST_ROUNDS):
            if len(self.s) > _MOST_KNOTS:
                break
            parts = self._extend()
            if parts is None:
                return
            self._refine(parts)
        raise self._refusal(Outcome.NOT_CONVERGED, len(self.q) - 1, "no smooth way on was found")

    def at(self, s: Array) -> Array:
        """The joints at the fractions `s` of the lines."""
        return interpolate(s, self.s, self.q)

    def _extend(self) -> Array | None:
        """Solve the knots that lack joints. Returns how to split each step, if any needs it."""
        limb, done = self.limb, len(self.q)
        # A straight knee could bend either way, and should do so as it does at home.
        seed = self.q[-1] + 1e-7 * (limb.home - self.q[-1])
        rows = limb.follow([line.stations(self.s[done:]) for line in self.lines], seed)
        self.q = q = np.concatenate([self.q, rows])
        s = self.s[: len(q)]
        steps = np.sqrt((((q[1:] - q[:-1]) / limb.units) ** 2).sum(axis=1))
        strays = self._strays((s[1:] + s[:-1]) / 2, (q[1:] + q[:-1]) / 2)
        rough = strays | (steps > self._step)
        if len(q) == len(self.s) and not rough.any():
            return None

        narrow = np.diff(self.s) <= _NARROWEST
        parts = np.ones(len(narrow), dtype=int)
        parts[: len(steps)][rough] = np.clip(1.3 * steps[rough] / self._step + 1, 2, _MOST_PARTS)
        parts[len(steps) : len(q)] = _MOST_PARTS  # the step that failed, if there is one
        for i in np.flatnonzero(parts > 1).tolist():
            if not narrow[i]:
                return np.where(narrow, 1, parts)
            if i == len(steps):
                raise self._dead_end(i)
            if strays[i] or steps[i] > _SMALL_JUMP:
                self._swing_round(i)
                return np.ones(len(self.s) - 1, dtype=int)
            parts[i] = 1
        return None

    def _refine(self, parts: Array) -> None:
        """Split the steps, and forget the joints from the first split on."""
        self.q = self.q[: int(np.argmax(parts > 1)) + 1]
        ends = np.concatenate([[0], np.cumsum(parts)])
        self.s = np.interp(np.arange(ends[-1] + 1), ends, self.s)

    def _swing_round(self, i: int) -> None:
        """Take the jump after knot `i` before the line begins, if that leaves the tips in place."""
        swing = np.linspace(self.start, self.q[i + 1], 65)
        at_start = self.s[i] * self._extent * max(self.limb.size, 1.0) < _AT_START
        if not at_start or self._strays(np.zeros(len(swing)), swing).any():
            raise self._jump(i)
        self.s, self.q = (
            np.concatenate([[0.0], self.s[i + 2 :], [1.0] * (len(self.s) == i + 2)]),
            swing[-1:],
        )

    def _strays(self, s: Array, q: Array) -> Array:
        strays = np.zeros(len(s), dtype=bool)
        for line, chain, columns in zip(
            self.lines, self.limb.chains, self.limb.columns, strict=True
        ):
            strays |= line.strays(s, q[:, columns], chain.fk(q[:, columns]))
        return strays

    def _jump(self, i: int) -> RefusedError:
        moves = (self.q[i + 1] - self.q[i]) / self.limb.units
        joint = self.limb.joint_names[int(np.abs(moves).argmax())]
        flip = f"flip to another branch, with a jump of {np.abs(moves).max():.2f} rad in {joint}"
        if limit := self._limits_at(i):
            return self._refusal(
                Outcome.JOINT_LIMIT, i, f"{limit}; to go on it would have to {flip}"
            )
        if self._cannot_turn(i):
            return self._dead_end(i)
        if self.s[i] >= 1e-3:
            return self._refusal(Outcome.SINGULAR, i, f"it meets a singularity and would {flip}")
        mend = "leave it by a move with no orientation, or " * self.lines[0].is_pose
        mend += "give the profile a `home` with the joints bent"
        return self._refusal(
            Outcome.SINGULAR, i, f"it starts at a singularity and would {flip}; {mend}"
        )

    def _dead_end(self, i: int) -> RefusedError:
        if limit := self._limits_at(i):
            return self._refusal(Outcome.JOINT_LIMIT, i, limit)
        reason = self._cannot_turn(i) or "the line leaves the workspace"
        return self._refusal(Outcome.UNREACHABLE, i, reason)

    def _cannot_turn(self, i: int) -> str:
        """The reason, if it is only for want of joints that a tip cannot go on from knot `i`."""
        for line, chain, columns in zip(
            self.lines, self.limb.chains, self.limb.columns, strict=True
        ):
            q = self.q[i, columns]
            if line.is_pose and len(q) < 6 and not chain.near_singular(q):
                return (
                    f"{len(q)} joints cannot keep {line.tip} turning evenly along this line; "
                    "leave out the orientation"
                )
        return ""

    def _limits_at(self, i: int) -> str:
        limb, q = self.limb, self.q[i]
        room = np.minimum(q - limb.lower, limb.upper - q) / limb.units
        return " and ".join(
            f"{limb.joint_names[j]} reaches its limit of {round(q[j], 3) + 0.0:g}"
            for j in np.flatnonzero(room < 1e-4)
        )

    def _refusal(self, status: Outcome, i: int, reason: str) -> RefusedError:
        return RefusedError(status, f"{self.lines[0].place(self.s[i])}, {reason}")
