"""Several tips that have to be solved as one, because they share joints."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from legkin_ros.errors import LegkinError
from legkin_ros.kinematics.arguments import as_floats, as_targets
from legkin_ros.kinematics.chain import Chain
from legkin_ros.kinematics.compiled import CompiledChain
from legkin_ros.kinematics.directions import Direction
from legkin_ros.kinematics.kernels.records import DIRECTION, MAX_JOINTS, WORK
from legkin_ros.kinematics.kernels.together import together_kernel
from legkin_ros.kinematics.result import IkBatch
from legkin_ros.model.parts import Vector


class ChainGroup:
    """`chains` of one robot, from one base. Its joint arrays follow `joint_names`."""

    def __init__(self, chains: Sequence[Chain]) -> None:
        self.chains = tuple(chains)
        self.joint_names = tuple(dict.fromkeys(n for chain in chains for n in chain.joint_names))
        if len(self.joint_names) > MAX_JOINTS:
            count = len(self.joint_names)
            raise LegkinError(f"{count} joints move these tips; the limit is {MAX_JOINTS}")
        self._models: dict[tuple[int, Vector | None], CompiledChain] = {}

    def ik_path(
        self,
        targets: Sequence[ArrayLike],
        seed: ArrayLike,
        directions: Sequence[Direction | None] | None = None,
        axes: Sequence[Direction | None] | None = None,
    ) -> IkBatch:
        """Joints for N rows of targets in turn, each seeded by the one before.

        A failure is the last row. `error` and `angle_error` have a column for each chain.

        Args:
            targets: for each chain, N positions (N, 3) in metres, or N poses (N, 4, 4).
            seed: the joint positions to start from, in rad or m.
            directions: for each chain, None or the `direction` that `Chain.ik_path` takes.
            axes: for each chain, None or the `axis` that `Chain.ik_path` takes.
        """
        start, tips = as_floats(seed, "seed"), len(self.chains)
        if start.shape != (len(self.joint_names),):
            raise LegkinError(f"seed needs a value for each of {', '.join(self.joint_names)}")
        rows, models, works = [], [], np.zeros(tips, WORK)
        requests = zip(targets, directions or [None] * tips, axes or [None] * tips, strict=True)
        for k, (chain, (target, direction, axis)) in enumerate(
            zip(self.chains, requests, strict=True)
        ):
            (goals, kind), tool = as_targets(target), None
            if direction is not None:
                goals, kind = chain.with_directions(goals, direction), DIRECTION
                tool = chain.tool_axis(axis)
            rows.append(goals.reshape(len(goals), int(np.prod(goals.shape[1:]))))
            models.append(self._compiled(k, tool).models)
            works["kind"][k] = kind
        packed = np.concatenate(models, dtype=models[0].dtype)
        packed["tips"], packed["size"] = tips, packed["size"].max()
        q, reports = np.empty((len(rows[0]), len(start))), np.empty((len(rows[0]), tips, 3))
        goals = np.hstack(rows).ravel()
        tried = together_kernel()(packed, works, goals, start, q.ravel(), reports.ravel())
        status, error, angle_error = reports[:tried].transpose(2, 0, 1)
        return IkBatch(status[:, 0].astype(np.int8), q[:tried], error, angle_error)

    def _compiled(self, k: int, axis: Vector | None) -> CompiledChain:
        if (k, axis) not in self._models:
            chain = self.chains[k]
            path = chain.robot.path(chain.tip, chain.base)
            tolerances = chain.tolerance, chain.angle_tolerance
            compiled = CompiledChain(chain.robot, path, self.joint_names, True, *tolerances, axis)
            compiled.link_numeric_solver()
            compiled.link_orientation()
            self._models[k, axis] = compiled
        return self._models[k, axis]
