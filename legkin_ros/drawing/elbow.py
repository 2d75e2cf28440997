"""An arm's elbow, and the limits that keep it bent to one side."""

import math
from dataclasses import dataclass

import numpy as np

from legkin_ros.errors import JobError
from legkin_ros.kinematics.chain import Chain
from legkin_ros.model.transforms import Array

ELBOWS = ("positive", "negative")


@dataclass(frozen=True)
class ElbowJoint:
    """The second of the first two hinges in a row that are parallel."""

    name: str
    index: int  # among the chain's joints
    straight: float  # rad: its position with the forearm in line with the upper arm
    lower: float
    upper: float

    def side(self, q: Array) -> str:
        """To which of ELBOWS it is bent at the chain's joints `q`."""
        return ELBOWS[math.remainder(q[self.index] - self.straight, math.tau) < -1e-9]

    def limits(self, side: str, margin: float = 0.0) -> tuple[float, float]:
        """Its limits narrowed to one `side`, and to `margin` radians short of straight."""
        first = self.straight - (0 if side == "positive" else math.pi)
        spans = [
            (max(low + margin, self.lower), min(low + math.pi - margin, self.upper))
            for low in (first, first - math.tau, first + math.tau)
        ]
        lower, upper = max(spans, key=lambda span: round(span[1] - span[0], 9))
        if upper <= lower:
            raise JobError(f"the limits of {self.name} do not let it bend {side}")
        return lower, upper


def find_elbow(chain: Chain) -> ElbowJoint | None:
    """The elbow of `chain`, if it has one."""
    jacobian = chain.jacobian(chain.home).T
    speeds, axes = jacobian[:, :3], jacobian[:, 3:]
    parallel = np.abs((axes[:-1] * axes[1:]).sum(axis=1)) > 0.999
    spokes = np.cross(speeds, axes)  # from each hinge's axis to the tip
    for index in (np.nonzero(parallel)[0] + 1).tolist():
        upper, forearm = spokes[index - 1] - spokes[index], spokes[index]
        # The forearm ends at the wrist: the next hinge that is parallel to these, if any is.
        if wrists := [i for i in range(index + 1, len(axes)) if abs(axes[i] @ axes[index]) > 0.999]:
            forearm = forearm - spokes[wrists[0]]
        if min(np.linalg.norm(upper), np.linalg.norm(forearm)) > 1e-3 * chain.size:
            bend = math.atan2(axes[index] @ np.cross(upper, forearm), upper @ forearm)
            straight, limits = chain.home[index] - bend, (chain.lower[index], chain.upper[index])
            return ElbowJoint(chain.joint_names[index], index, straight, *limits)
    return None
