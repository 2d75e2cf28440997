"""For programs that drive a `Controller` themselves, in their own process."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager

from legkin_ros.connection.connection import Connection
from legkin_ros.connection.recording import SETTLING, Recorder, Recording
from legkin_ros.control.controller import Controller
from legkin_ros.control.local import LocalLoop
from legkin_ros.control.plant import State
from legkin_ros.drawing.ink import Ink
from legkin_ros.drawing.plan import Plan
from legkin_ros.hardware.calibration.fit_lag import record_sweep
from legkin_ros.hardware.plant import HardwarePlant
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.motion.planner import Move
from legkin_ros.sim.dynamics import InverseDynamics
from legkin_ros.sim.simulator import Simulator


@contextmanager
def open_rig(
    robot: Robot, engine: str, ports: Sequence[str] | None, feed_forward: bool = True
) -> Iterator[Controller]:
    """An enabled `robot` at home: on `ports` if there are any, or else in `engine`.

    However the block ends, the servos are stopped. Unlike with `connect`, the loop runs only while
    the program calls it. `feed_forward` is as for `Controller`.
    """
    with closing(HardwarePlant(robot, ports) if ports else Simulator(robot, engine)) as plant:
        controller = Controller(robot, plant, InverseDynamics(robot), feed_forward=feed_forward)
        controller.enable()
        if ports:
            controller.home()
            controller.run()
        yield controller


def run_move(
    controller: Controller,
    move: Move,
    locate: Callable[[State], Array],
    progress: Callable[[float], None] = lambda _: None,
) -> Recording:
    """Follow `move` and let it settle. `locate` gives the tip's pose at a reading.

    `progress` is told the fraction done. Raises a JobError if a fault stops the robot.
    """
    total = move.trajectory.duration + SETTLING
    recorder = Recorder(controller.plant.clock.now(), locate)

    def observe(state: State) -> None:
        recorder(state)
        progress((state.time - recorder.start) / total)

    controller.submit(move.trajectory, "move")
    controller.run(total, observe)
    return recorder.recording()


def run_sweep(controller: Controller, joints: Sequence[str]) -> tuple[Array, Array]:
    """`record_sweep` of the named `joints`, on `controller`."""
    return record_sweep(Connection(LocalLoop(controller)), joints)


def run_drawing(
    controller: Controller, plan: Plan, progress: Callable[[float], None] = lambda _: None
) -> Ink | None:
    """`Connection.draw` of `plan` on `controller`. `progress` is told the fraction done."""
    return Connection(LocalLoop(controller)).draw(plan, wait=False).wait(progress).result.ink
