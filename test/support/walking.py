"""A walker on a simulated robot, standing."""

from contextlib import contextmanager

from benchmarks.walking import load
from legkin_ros.sim.simulator import Simulator
from legkin_ros.sim.walk_run import WalkRig
from legkin_ros.walking.walker import Walker


@contextmanager
def standing(robot="a1", seconds=0.5):
    robot = load(robot) if isinstance(robot, str) else robot
    with Simulator(robot) as simulator:
        rig = WalkRig(Walker(robot), simulator)
        rig.run(seconds)
        yield rig


def feet_on_floor(rig):
    return len({contact.link for contact in rig.simulator.contacts()})
