"""The path of the joints on which several tips go along straight lines, side by side."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from legkin_ros.model.transforms import Array
from legkin_ros.motion.knees import MARGIN, find_knees
from legkin_ros.motion.limb import Limb
from legkin_ros.motion.line import STRAY_ANGLE, CartesianLine, LimbPath
from legkin_ros.motion.route import JointPath
from legkin_ros.motion.solver import Solver
from legkin_ros.motion.targets import Outcome, Pointing, RefusedError, Target


class LineSolver:
    """For the robot of `solver`. Poses hold all its joints, and targets are in the base frame."""

    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self.knees = find_knees(solver.robot)

    def path(self, start: Array, targets: Sequence[Target], step: float) -> JointPath:
        """From the pose `start` to `targets`, with knots at most `step` radians apart.

        Raises:
            RefusedError: if a limb cannot follow its lines, saying where.
        """
        solver = self._solver
        targets = solver.in_base("", targets)
        # A target that is itself out of reach is better told so than where its line gives out.
        solved = solver.solve(targets, start)
        if solved.status:
            raise RefusedError(solved.status, solved.message)
        end = start.copy()
        end[[solver.robot.index(name) for name in solved.joint_names]] = solved.q
        paths: list[LimbPath] = []
        lines: dict[int, CartesianLine] = {}
        for limb, members in solver.limbs(tuple(target.tip for target in targets)):
            path = _limb_path(limb, start, end, [targets[i] for i in members], step)
            self._check_knees(path)
            paths.append(path)
            lines.update(zip(members, path.lines, strict=True))
        return JointPath.along_lines(paths, [lines[i] for i in range(len(targets))])

    def lines(self, start: Array, end: Array, targets: Sequence[Target]) -> list[CartesianLine]:
        """The straight line of each of `targets`, between two poses of which `end` reaches them."""
        chains = [self._solver.chain(target.tip) for target in targets]
        return [
            CartesianLine.between(chain, start[chain.indices], end[chain.indices], target)
            for chain, target in zip(chains, targets, strict=True)
        ]

    def _check_knees(self, path: LimbPath) -> None:
        for j, name in enumerate(path.limb.joint_names):
            if name in self.knees:
                i = self.knees[name].first_straightening(np.append(path.start[j], path.q[:, j]))
                if i is not None:
                    raise RefusedError(
                        Outcome.SINGULAR,
                        f"{path.lines[0].place(path.s[i - 1])}, "
                        f"{name} would straighten to within {MARGIN} rad",
                    )


def _limb_path(
    limb: Limb, start: Array, end: Array, targets: Sequence[Target], step: float
) -> LimbPath:
    def solved(in_plane: bool) -> LimbPath:
        lines = [
            CartesianLine.between(chain, start[chain.indices], end[chain.indices], target, in_plane)
            for chain, target in zip(limb.chains, targets, strict=True)
        ]
        return LimbPath(limb, lines, start[limb.indices], step)

    chain, goal = limb.chains[0], targets[0].goal
    points = isinstance(goal, Pointing)
    turns = isinstance(goal, Pointing) or goal.ndim == 2
    if len(targets) > 1 or len(limb.indices) > 5 or not turns:
        return solved(False)
    if chain.method_for(directions=True, axis=getattr(goal, "axis", None)) != "planar_arm":
        return solved(False)
    if not points:
        with suppress(RefusedError):
            return solved(False)
    path = solved(True)
    if path.lines[0].miss(chain.fk(path.q[-1]))[1] > STRAY_ANGLE:
        raise RefusedError(
            Outcome.SINGULAR,
            f"{chain.tip} can be turned that way only on another branch, which no straight line "
            "leads to; go there by any path",
        )
    return path
