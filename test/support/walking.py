"""A walker on a simulated robot, standing."""

from contextlib import contextmanager

import yaml

from legkin_ros.connection.walk_rig import WalkRig
from legkin_ros.model.resources import bundled_robots
from legkin_ros.sim.simulator import Simulator
from legkin_ros.walking.walker import Walker
from support.walk_cases import load


@contextmanager
def standing(robot="a1", seconds=0.5):
    robot = load(robot) if isinstance(robot, str) else robot
    with Simulator(robot) as simulator:
        rig = WalkRig(Walker(robot, simulator.dynamics), simulator)
        rig.run(seconds)
        yield rig


def feet_on_floor(rig):
    return len({contact.link for contact in rig.simulator.contacts()})


def variant(name, folder, **keys):
    """The path of a copy of a bundled profile, with these keys replaced."""
    profile = yaml.safe_load(bundled_robots()[name].read_text(encoding="utf-8")) | keys
    path = folder / f"{name}_variant.yaml"
    path.write_text(yaml.safe_dump(profile, sort_keys=False))
    return path
