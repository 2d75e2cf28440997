"""The servos' armature in PyBullet, which has none: a flywheel that is geared to each joint."""

from collections.abc import Mapping

from legkin_ros.sim.quiet import silenced

with silenced():
    import pybullet as pb

UNLIMITED = 1e9  # N or N·m, for a constraint that never gives


class PybulletRotors:
    """Flywheels on a fixed body of their own, which has no shape and so touches nothing.

    Args:
        client: of the simulation.
        robot_id: the body whose joints they are geared to.
        inertias: in kg·m², or kg for a slide, by the index of the joint in that body.

    Attributes:
        axles: the body and the joint of each flywheel, by the index of the robot's joint.
    """

    def __init__(self, client: int, robot_id: int, inertias: Mapping[int, float]) -> None:
        self._client = client
        body = _hub(client, list(inertias.values())) if inertias else -1
        self.axles = {joint: (body, axle) for axle, joint in enumerate(inertias)}
        for axle, joint in enumerate(inertias):
            gear = pb.createConstraint(
                *(robot_id, joint, body, axle),
                *(pb.JOINT_GEAR, (0, 0, 1), (0, 0, 0), (0, 0, 0)),
                physicsClientId=client,
            )
            pb.changeConstraint(gear, gearRatio=-1, maxForce=UNLIMITED, physicsClientId=client)

    def rest(self) -> None:
        """Stop every flywheel."""
        for body, axle in self.axles.values():
            pb.resetJointState(body, axle, 0.0, 0.0, self._client)


def _hub(client: int, inertias: list[float]) -> int:
    """Each flywheel is a point mass 1 m from an upright axle, where gravity does not turn it."""
    count = len(inertias)
    origins, upright = [(0, 0, 0)] * count, [(0, 0, 0, 1)] * count
    body: int = pb.createMultiBody(
        baseMass=0,
        linkMasses=inertias,
        linkCollisionShapeIndices=[-1] * count,
        linkVisualShapeIndices=[-1] * count,
        linkPositions=origins,
        linkOrientations=upright,
        linkInertialFramePositions=[(1, 0, 0)] * count,
        linkInertialFrameOrientations=upright,
        linkParentIndices=[0] * count,
        linkJointTypes=[pb.JOINT_REVOLUTE] * count,
        linkJointAxis=[(0, 0, 1)] * count,
        physicsClientId=client,
    )
    pb.changeDynamics(body, -1, linearDamping=0, angularDamping=0, physicsClientId=client)
    return body
