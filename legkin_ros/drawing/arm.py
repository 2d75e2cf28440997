"""A robot as a pen arm: how it puts its pen on the paper, and how it lifts it."""

from dataclasses import replace

import numpy as np

from legkin_ros.drawing.elbow import ELBOWS, find_elbow
from legkin_ros.drawing.posture import REACHED, UprightPosture
from legkin_ros.drawing.sheet import Sheet, paper_of
from legkin_ros.errors import JobError, LegkinError, UnknownNameError
from legkin_ros.kinematics.chain import Chain
from legkin_ros.kinematics.result import Status
from legkin_ros.model.parts import Joint
from legkin_ros.model.profile.paper import Lift
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array, frozen, transform

LEAST_LIFT = 5e-4  # m
STEEP = float(np.radians(30))  # a tilt of the pen that is worth a warning

_BENT = 0.1  # rad that an elbow keeps from straight where a wrist can make up for it
_STARTS = 24  # postures from which a reference is looked for
_GRID = 13  # points along each side of the paper, between which a joint must not flip
_AS_UPRIGHT = np.radians(10)  # more tilt than the least, which is worth a posture nearer home


class OutOfReachError(JobError):
    """A `point` of the drawing, in paper coordinates, that the pen cannot get to."""

    def __init__(self, point: Array, status: Status, why: str) -> None:
        self.point, self.status = point, status
        above = f", {point[2] * 1e3:.0f} mm above the paper," if point[2] > 1e-9 else ""
        super().__init__(
            f"the point ({point[0]:.4f}, {point[1]:.4f}){above} is out of reach: {why}; "
            "nothing was drawn"
        )


class PenArm:
    """The `robot` with its paper. `elbow` is "positive" or "negative", or None for the best.

    Attributes:
        lift: the joint that lifts the pen by itself, if there is one.
        chain: the joints that carry the pen about, with such a lift fixed down. That leaves a
            planar arm its closed-form solver.
        joint_names: those of the chain, and then the lift's.
        flat: whether no joint but the lift's takes the pen out of one plane.
        planar: whether the chain cannot take the pen out of the paper's plane. A flat arm's chain
            can if the paper is tilted or at another height, since it then includes the lift.
        rise: metres by which the chain lifts the pen; zero if it is planar or has a `lift`.
        depth: metres below the surface at which the pen is aimed.
    """

    def __init__(self, robot: Robot, elbow: str | None = None) -> None:
        self.robot, self.paper = robot, paper_of(robot)
        if self.paper.pen is None and len(robot.tips) != 1:
            raise LegkinError(f"{robot.name} has {len(robot.tips)} tips; name one as paper.pen")
        if elbow not in (None, *ELBOWS):
            raise UnknownNameError("elbow", str(elbow), robot.name, ELBOWS)
        self.pen = self.paper.pen or robot.tips[0]
        self.lifting = self.paper.lift or Lift()
        self.lift = self.lifting if self.lifting.joint else None
        self.lowered = self._with_pen_down()
        self.chain, self._whole = Chain(self.lowered, self.pen), Chain(robot, self.pen)
        given = self.paper.height
        self.height = float(self.chain.fk(self.chain.home)[2, 3]) if given is None else given
        pose = transform((*self.paper.center, self.height), self.paper.rpy)
        self.sheet = Sheet(frozen(pose), self.paper.size)
        self.axis = self._pen_axis()
        self.flat = _rank(self.chain) < 3
        self.rise = 0.0 if self.lift or self.flat else self.lifting.height
        if self.lift and self.flat:
            clearance = self._clearance(self.chain.home)
            if not self._paper_is_in_its_plane():  # the lift has to follow the paper
                self.lift, self.rise, self.chain = None, clearance, self._whole
        if self.paper.lift and not self.lifts:
            raise LegkinError(
                f"{robot.name} cannot move its pen away from the paper; drop paper.lift, or name "
                "the joint that lifts it"
            )
        self.planar = _rank(self.chain) < 3
        self.depth = 0.0 if self.planar else self.paper.press
        self.joint_names = (*self.chain.joint_names, *([str(self.lift.joint)] if self.lift else []))
        self.indices = [robot.index(name) for name in self.joint_names]
        self.home = robot.home_q[self.indices[: len(self.chain.joint_names)]]
        self._choose_branch(elbow)
        if self.lift and not self.planar:
            self._clearance(self.reach(self.sheet.middle[None])[0][0])

    @property
    def lifts(self) -> bool:
        """Whether it can take the pen off the paper."""
        return bool(self.lift or self.rise)

    def _with_pen_down(self) -> Robot:
        if self.lift is None:
            return self.robot
        joint = self.robot.actuated[self.robot.index(str(self.lift.joint))]
        if not all(joint.lower <= end <= joint.upper for end in (self.lift.up, self.lift.down)):
            raise LegkinError(
                f"{self.robot.name}: paper.lift's up and down must be within the limits of "
                f"{joint.name}, {joint.lower:g} to {joint.upper:g}"
            )
        fixed = replace(joint, type="fixed", origin=frozen(joint.pose(self.lift.down)))
        return _with_joint(self.robot, fixed)

    def _clearance(self, q: Array) -> float:
        """How far the lift joint raises the pen, with the chain at `q`."""
        lift, named = self.lifting, dict(zip(self.chain.joint_names, q, strict=True))
        ends = [
            [named.get(j, end) for j in self._whole.joint_names] for end in (lift.down, lift.up)
        ]
        down, up = self._whole.fk(ends)[:, :3, 3] @ self.sheet.normal
        if up - down < LEAST_LIFT:
            what = f"moves it only {abs(up - down) * 1e3:.1f} mm; is it the right joint?"
            if down - up >= LEAST_LIFT:
                what = f"pushes it {(down - up) * 1e3:.1f} mm into the paper; swap up and down"
            raise LegkinError(
                f"{self.robot.name}: paper.lift does not lift the pen: {lift.joint} going from "
                f"{lift.down:g} to {lift.up:g} {what}"
            )
        return float(up - down)

    def _paper_is_in_its_plane(self) -> bool:
        pen = self.chain.fk(self.chain.sample(8))[:, :3, 3]
        return bool(np.abs(self.sheet.from_base(pen)[:, 2] + self.paper.press).max() < 1e-9)

    def _pen_axis(self) -> Array:
        """The way the pen points, in its tip's frame."""
        chain, down = self.chain, -self.sheet.normal
        hinges = [axis for axis in chain.jacobian(chain.home)[3:].T if axis.any()] or [down]
        stated = self.pen in self.robot.tip_axes
        if (
            stated
            or np.abs(np.array(hinges) @ hinges[0]).min() < 0.999
            or abs(hinges[0] @ down) < 0.9
        ):
            return self._whole.axis
        # No joint can tilt it, so whoever built the arm stood the pen upright.
        return chain.fk(chain.home)[:3, :3].T @ (hinges[0] * np.sign(hinges[0] @ down))

    def _choose_branch(self, side: str | None) -> None:
        """Keep the whole drawing on one side of the elbow, and about one reference posture."""
        chain, elbow = self.chain, find_elbow(self.chain)
        if side and elbow is None:
            raise LegkinError(f"{self.robot.name} has no elbow whose side could be chosen")
        self.elbow = side  # stays None for an arm that has none, such as a gantry
        self._branch, self._limits = chain, np.array([chain.lower, chain.upper])
        self._upright = None
        if len(self.home) > _rank(chain):
            self._upright = UprightPosture(chain, self.axis, -self.sheet.normal)
            if elbow and side:
                self._limits[:, elbow.index] = elbow.limits(side, _BENT)
            self._reference = self._find_reference(self._upright)
            if elbow:
                self.elbow = elbow.side(self._reference)
                self._limits[:, elbow.index] = elbow.limits(self.elbow, _BENT)
            grid = self.sheet.to_base(self.sheet.grid(_GRID)).reshape(_GRID, _GRID, 3)
            self._upright.hold_if_it_flips(grid, self._reference, self._limits)
        elif elbow:
            self.elbow = side or elbow.side(self.home)
            lower, upper = elbow.limits(self.elbow)
            narrowed = replace(
                chain.robot.joints[elbow.name], type="revolute", lower=lower, upper=upper
            )
            self._branch = Chain(_with_joint(chain.robot, narrowed), self.pen)

    def _find_reference(self, upright: UprightPosture) -> Array:
        """Of the postures at the paper's middle, the one that serves all of it best."""
        chain, sheet = self.chain, self.sheet
        seeds = np.vstack([self.home, chain.sample(_STARTS)])
        middles = np.tile(sheet.pose[:3, 3], (len(seeds), 1))
        postures = upright.solve(middles, self.home, self._limits, seeds, rough=True)
        postures = postures[np.unique(postures.round(2), axis=0, return_index=True)[1]]
        targets = np.tile(sheet.to_base(sheet.grid(3)), (len(postures), 1))
        q = upright.solve(targets, np.repeat(postures, 9, axis=0), self._limits, rough=True)
        missed = np.linalg.norm(chain.fk(q)[:, :3, 3] - targets, axis=1) > 1e-4 * chain.size
        links = sheet.from_base(chain.frames(postures)[:, :, :3, 3])[..., 2]
        # Links that all postures have behind the paper, as a base may be, do not count.
        behind = (np.minimum(links.max(axis=0), 0.0) - links > 1e-3).any(axis=1)
        tilts = np.where(missed, 0.0, upright.tilts(q)).reshape(-1, 9).max(axis=1)
        faults = missed.reshape(-1, 9).sum(axis=1) + 2.5 * behind
        best = faults == faults.min()
        best &= tilts <= tilts[best].min() + _AS_UPRIGHT
        return postures[best][np.linalg.norm(postures[best] - self.home, axis=1).argmin()]

    def reach(self, points: Array, seeds: Array | None = None) -> tuple[Array, np.ndarray]:
        """The chain's joints for each of the `points`, and whether they get the pen there.

        Args:
            points: (n, 3) in paper coordinates, or (n, 2) on the paper.
            seeds: joints near the answers, one row for each point; by default, the home pose.
        """
        targets = self.sheet.to_base(points)
        if self._upright is None:
            batch = self._branch.ik_batch(targets, seeds)
            return batch.q, batch.ok
        q = self._upright.solve(targets, self._reference, self._limits)
        return q, np.linalg.norm(self.chain.fk(q)[:, :3, 3] - targets, axis=1) <= REACHED

    def solve(self, points: Array, seed: Array) -> Array:
        """As `reach`, from one `seed` for each point; or from one in all, for points in a row.

        Raises:
            OutOfReachError: for the first point that the pen cannot get to.
        """
        if self._upright is None and seed.ndim == 1:
            path = self._branch.ik_path(self.sheet.to_base(points), seed)
            q, ok = path.q, path.ok
        else:
            q, ok = self.reach(points, seed)
        if not ok.all():
            raise self._refusal(np.append(points[ok.argmin()], 0.0)[:3])
        return q

    def _refusal(self, point: Array) -> OutOfReachError:
        target = self.sheet.to_base(point)
        free, status = self.chain.ik(target), self._branch.ik(target).status
        if free.ok and self.elbow:
            why = f"a joint limit is in the way with the elbow {self.elbow}; try the other elbow"
        elif free.ok or free.status == Status.JOINT_LIMIT:
            why = "a joint limit is in the way"
        else:
            why = f"the pen stays {free.error * 1e3:.1f} mm from it"
        return OutOfReachError(point, status or Status.JOINT_LIMIT, why)

    def pen_poses(self, q: Array) -> Array:
        """The pen's 4×4 pose, lifted or not, for each row of `q` over `joint_names`."""
        return self._whole.fk(q[:, [self.joint_names.index(j) for j in self._whole.joint_names]])

    def tilts(self, q: Array) -> Array:
        """Radians between the pen and the paper's normal, for each row of `q` over the joints."""
        along = -self.pen_poses(q)[:, :3, :3] @ self.axis @ self.sheet.normal
        return np.arccos(np.clip(along, -1, 1))

    def pen_positions(self, q: Array) -> Array:
        """As `pen_poses`, but only where the pen is, in metres in the base frame."""
        return self.pen_poses(q)[:, :3, 3].copy()


def _rank(chain: Chain) -> int:
    """In how many directions the chain can move its tip."""
    if not chain.joint_names:
        raise LegkinError(f"{chain.robot.name}: no joint is left to move {chain.tip} about")
    values = np.linalg.svd(chain.jacobian(chain.sample(8))[:, :3], compute_uv=False)
    return int((values > 1e-3 * values.max()).sum(axis=1).max())


def _with_joint(robot: Robot, joint: Joint) -> Robot:
    return replace(robot, joints={**robot.joints, joint.name: joint})
