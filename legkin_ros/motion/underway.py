"""The trajectories that were sent to the follower, for as long as they drive a joint."""

from collections.abc import Mapping

import numpy as np

from legkin_ros.motion.trajectory import Trajectory

_TAKEN_WITHIN = 1.0  # s; until then the follower may not have reported a trajectory yet


class Underway:
    """The trajectories that were sent, so that a later move can be checked against them."""

    def __init__(self) -> None:
        self._sent: dict[str, tuple[Trajectory, float]] = {}

    def note(self, tag: str, trajectory: Trajectory, began: float) -> None:
        """The goal `tag` began `trajectory` at `began`, in seconds on the loop's clock."""
        self._sent[tag] = trajectory, began

    def velocities(self, tag: str, now: float) -> dict[str, float]:
        """Each joint's, as the goal `tag` last planned it for `now`; empty if it gave none."""
        trajectory, began = self._sent.get(tag, (None, 0.0))
        if trajectory is None or trajectory.velocities is None:
            return {}
        columns = zip(trajectory.joint_names, trajectory.velocities.T, strict=True)
        return {name: float(np.interp(now - began, trajectory.times, v)) for name, v in columns}

    def running(self, drivers: Mapping[str, str], now: float) -> list[tuple[Trajectory, float]]:
        """Each on the joints that it still has, with the seconds since it began.

        `drivers` gives, for each joint under way, the tag of the trajectory that has it.
        """
        running = []
        for tag, (trajectory, began) in list(self._sent.items()):
            names = trajectory.joint_names
            kept = [j for j, name in enumerate(names) if drivers.get(name) == tag]
            if kept:
                joints, positions = tuple(names[j] for j in kept), trajectory.positions[:, kept]
                running.append((Trajectory(joints, trajectory.times, positions), now - began))
            elif now > began + _TAKEN_WITHIN:
                del self._sent[tag]
        return running
