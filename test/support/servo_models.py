"""Robots whose servos are not as their profiles say, and a person with a protractor."""

import re
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

import legkin_ros as lk
from legkin_ros.connection.connection import Connection
from legkin_ros.control.local import LocalLoop
from legkin_ros.hardware.emulator.lockstep import rehearse
from legkin_ros.hardware.layout import lay_out
from legkin_ros.model.profile.calibration_file import Calibration
from support.drawing import own_profile


def with_figures(robot, scale=1.0, **figures):
    """Every servo with these figures, and its stiffness scaled."""
    servos = {n: replace(s, **({"kp": s.kp * scale} | figures)) for n, s in robot.servos.items()}
    return replace(robot, servos=servos)


@contextmanager
def connected(robot, machine=None, **options):
    """An enabled connection to emulated servos, which are really `machine`'s, and the emulator."""
    with rehearse(robot, emulated=machine, **options) as rig:
        arm = Connection(LocalLoop(rig.controller), rig.emulator.simulator)
        arm.enable()
        yield arm, rig.emulator


def hobby_arm(folder):
    """A light pen arm whose profile knows no more of its servos than their name."""
    hinge, lift = {"model": "mg996r"}, {"kp": 3000, "kd": 25}
    path = own_profile(
        folder / "hobby.yaml",
        xacro_args={"upper_arm_mass": 0.04, "forearm_mass": 0.03, "joint_damping": 0},
        servos={"joints": {"shoulder": hinge, "elbow": hinge, "lift": lift}},
    )
    return lk.load(path)


def worn(robot, backlash=1.5, bend=0.05):
    """Its hinges' servos have this backlash in degrees, and turn too far by the share `bend` at
    one end of their travel, and as much too little at the other."""
    angles, curves, servos = np.linspace(-np.pi / 2, np.pi / 2, 91), {}, dict(robot.servos)
    for channel in lay_out(robot)[0].channels[:2]:
        reached = channel.zero + (angles + bend * angles**2 / (np.pi / 2)) / channel.ratio
        curves[channel.name] = {"curve": np.array([angles, reached]).T.tolist()}
        servos[channel.name] = replace(channel.servo, backlash=np.radians(backlash))
    return replace(robot, servos=servos, calibration=Calibration(version=1, joints=curves))


def protractor(emulator, step=0.25):
    """Answers the prompts of `measure_curve` with the true angle, to the nearest `step` degrees."""

    def ask(prompt):
        if not (asked := re.search(r"(\w+) should be at", prompt)):
            return ""
        angle = emulator.simulator.engine.motion()[0][emulator.robot.index(asked[1])]
        return f"{round(np.degrees(angle) / step) * step:g}"

    return ask
