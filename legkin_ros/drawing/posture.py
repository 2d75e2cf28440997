"""What an arm does with its spare joints: it holds the pen as near upright as it can.

`Chain.ik` finds some solution near its seed, so along a path the spare joints would drift. Here
the posture is the minimum of one cost, and so depends on the pen's place alone: first the pen's
position, then its tilt, and last the distance from a reference posture.
"""

import numpy as np

from legkin_ros.kinematics.chain import Chain
from legkin_ros.model.transforms import Array

REACHED = 1e-6  # m

# Weights of squared errors, beside 1 for the tilt in radians. Lengths are in chain sizes.
_POSITION, _POSTURE, _AT_LIMIT = 1e7, 1e-4, 1e10
_LARGEST_STEP = 0.3  # rad
_FLIP = 0.8  # rad from one point of a fine grid to the next
_SETTLED = 1e-8  # rad
_ITERATIONS = 80
_ROUGH = 30, 1e-4  # in place of those two
_BATCH = 10_000  # points, which bounds the memory


class UprightPosture:
    """For a `chain` whose pen lies along `axis` in its tip's frame, and should be along `aim`."""

    def __init__(self, chain: Chain, axis: Array, aim: Array) -> None:
        self._chain, self._axis, self._aim = chain, axis, aim
        samples = chain.sample(8)
        hinges = chain.jacobian(samples)[:, 3:]
        self._units = np.where(np.abs(hinges).max(axis=(0, 1)) > 1e-9, 1.0, chain.size)
        tilting = np.cross(hinges, (chain.fk(samples)[:, :3, :3] @ axis)[..., None], axis=1)
        # A joint that only spins the pen stays put. If the pen is off its axis, it would
        # otherwise swing far to win a fraction of a degree.
        self._weights = np.where(np.abs(tilting).max(axis=(0, 1)) < 0.02, 1.0, _POSTURE)

    def solve(
        self,
        targets: Array,
        reference: Array,
        limits: Array,
        seeds: Array | None = None,
        *,
        rough: bool = False,
    ) -> Array:
        """The joints for each of the (n, 3) `targets`, in metres, or the nearest to it.

        Args:
            targets: where the pen should be, in the base frame.
            reference: the posture to stay near: one, or one for each target.
            limits: the lower and the upper limits of the joints, as two rows.
            seeds: where to start from, if not from the reference.
            rough: stop early, for postures that are only compared.
        """
        references = np.broadcast_to(reference, (len(targets), len(self._units)))
        q = np.clip(references if seeds is None else seeds, *limits)
        iterations, settled = _ROUGH if rough else (_ITERATIONS, _SETTLED)
        for first in range(0, len(q), _BATCH):
            rows = np.arange(first, min(first + _BATCH, len(q)))
            for _ in range(iterations):
                step = self._step(q[rows], targets[rows], references[rows], limits)
                q[rows] = np.clip(q[rows] + step * self._units, *limits)
                if not len(rows := rows[np.abs(step).max(axis=1) > settled]):
                    break
        return q

    def hold_if_it_flips(self, grid: Array, reference: Array, limits: Array) -> None:
        """Give up some tilt to hold a joint that would have to flip somewhere on the paper.

        A wrist's first roll does, where the pen comes into line with the forearm. `grid` has
        (n, n, 3) targets across the paper, and the rest is as for `solve`.
        """
        targets = grid.reshape(-1, 3)
        q = self.solve(targets, reference, limits)
        missed = np.linalg.norm(self._chain.fk(q)[:, :3, 3] - targets, axis=1) > REACHED
        q = np.where(missed[:, None], np.nan, q / self._units).reshape(*grid.shape[:2], -1)
        jumps = np.nan_to_num(
            [np.abs(np.diff(q, axis=axis)).reshape(-1, q.shape[2]) for axis in (0, 1)]
        )
        largest = jumps.max(axis=(0, 1))
        if largest.max() > _FLIP:
            self._weights[largest.argmax()] = 1.0

    def tilts(self, q: Array) -> Array:
        """The angle in radians between the pen and its aim, for each row of `q`."""
        return np.arccos(np.clip(self._chain.fk(q)[:, :3, :3] @ self._axis @ self._aim, -1, 1))

    def _step(self, q: Array, targets: Array, references: Array, limits: Array) -> Array:
        """Gauss-Newton, damped by the tilt that is left, whose curvature it cannot see."""
        chain, scale = self._chain, np.sqrt(_POSITION) / self._chain.size
        poses, jacobian = chain.fk(q), chain.jacobian(q) * self._units
        pen = poses[:, :3, :3] @ self._axis
        jacobian[:, :3] *= scale
        jacobian[:, 3:] = np.cross(jacobian[:, 3:], pen[..., None], axis=1)
        errors = np.hstack([scale * (targets - poses[:, :3, 3]), self._aim - pen])
        across = np.ascontiguousarray(jacobian.transpose(0, 2, 1))
        normal = across @ jacobian
        pull = (across @ errors[..., None])[..., 0] + self._weights * (references - q) / self._units
        diagonal = np.einsum("nii->ni", normal)
        diagonal += self._weights + 0.5 * np.linalg.norm(errors[:, 3:], axis=1, keepdims=True)
        # Far from the target, the position's own curvature matters as well.
        diagonal += 0.1 * (errors[:, :3] ** 2).sum(axis=1, keepdims=True)
        step = np.linalg.solve(normal, pull[..., None])[..., 0]
        lowest, highest = ((limit - q) / self._units for limit in limits)
        for _ in range(3):  # the other joints make up for those that a limit stops
            allowed = np.clip(step, lowest, highest)
            stopped = np.abs(allowed - step) > 1e-6
            if not (rows := stopped.any(axis=1)).any():
                break
            diagonal += _AT_LIMIT * stopped
            pull += _AT_LIMIT * stopped * allowed
            step[rows] = np.linalg.solve(normal[rows], pull[rows, :, None])[..., 0]
        step = np.clip(step, lowest, highest)
        return step / np.maximum(np.abs(step).max(axis=1, keepdims=True) / _LARGEST_STEP, 1.0)
