"""The robot that a command drives: simulated, or real servos."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from legkin_ros.control.controller import Controller
from legkin_ros.model.robot import Robot
from legkin_ros.sim.dynamics import InverseDynamics
from legkin_ros.sim.simulator import Simulator


@contextmanager
def open_rig(
    robot: Robot, engine: str, ports: Sequence[str] | None, feed_forward: bool = True
) -> Iterator[Controller]:
    """An enabled robot at home: on `ports` if there are any, or else in `engine`.

    However the block ends, the servos are stopped.
    """
    if not ports:
        with Simulator(robot, engine) as simulator:
            controller = Controller(robot, simulator, simulator.dynamics, feed_forward=feed_forward)
            controller.enable()
            yield controller
        return
    from legkin_ros.hardware.plant import HardwarePlant

    dynamics = InverseDynamics(robot)
    with closing(HardwarePlant(robot, ports)) as plant:
        controller = Controller(robot, plant, dynamics, feed_forward=feed_forward)
        controller.enable()
        controller.home()
        controller.run()
        yield controller
