import math
import re
from dataclasses import replace

import numpy as np
import pytest

from legkin_ros.errors import JobError
from legkin_ros.hardware.calibration.find_zeros import find_zeros
from legkin_ros.hardware.emulator.bench import Emulator
from legkin_ros.hardware.emulator.links import link_paths
from legkin_ros.hardware.emulator.lockstep import Lockstep, rehearse
from support.hardware import BINARY, TABLES, arm, load, torques, with_entry

VIEWS = {"the front": 0, "the left": 1, "above": 2, "behind": 3, "the right": 4, "below": 5}


class Person:
    """Follows the prompts by looking at the simulated robot, and knows nothing of its servos."""

    def __init__(self, emulator):
        self.emulator, self.clock, self.prompts = emulator, Lockstep(emulator), []
        self.reach = 0.3  # rad

    @property
    def q(self):
        return self.emulator.simulator.read().position

    def anticlockwise(self, name, prompt):
        view = VIEWS[re.search("seen from (the )?\\w+", prompt)[0].removeprefix("seen from ")]
        joint = self.emulator.robot.joints[name]
        axis = self.emulator.simulator.link_pose(joint.child)[:3, :3] @ joint.axis
        return np.sign(axis[view % 3]) * (1 if view < 3 else -1)

    def __call__(self, prompt):
        self.prompts.append(prompt)
        robot = self.emulator.robot
        if prompt.startswith(("Watch", "Did", "Bring")):
            self.clock.sleep_until(self.clock.now() + 0.6)
        if "move it less" in prompt:
            self.emulator.place(self.before)
            self.reach /= 2
        if match := re.search(r"(?:Hold|Watch) (\w+)( clear|,)", prompt):
            self.joint, self.before = match[1], self.q
        elif prompt.startswith("The servos are slack"):
            self.emulator.place(np.radians(list(map(float, re.findall(r"(\S+) degrees", prompt)))))
        elif prompt.startswith("Now move"):
            q = self.q
            q[robot.index(self.joint)] += self.reach * self.anticlockwise(self.joint, prompt)
            self.emulator.place(q)
        elif prompt.startswith("Did"):
            moved = (self.q - self.before)[robot.index(self.joint)]
            return "Y" if moved * self.anticlockwise(self.joint, prompt) > 0 else "no "
        elif match := re.match(r"Bring \w+ to (\S+) degrees", prompt):
            step = float(match[1]) - math.degrees(self.q[robot.index(self.joint)])
            return f"{step:.2f}".replace(".", ",") if abs(step) > 0.05 else ""
        return ""


def calibrate(described, machine, folder):
    links = link_paths(machine, [folder / "port"])
    with Emulator(machine, links) as emulator:
        person = Person(emulator)
        ports, clock = list(map(str, links)), person.clock
        return find_zeros(described, ports, person, clock=clock, wait=clock.wait)


@pytest.mark.parametrize("protocol", BINARY)
def test_signs_and_zeros_are_found_by_hand(tmp_path, protocol):
    machine = with_entry(
        with_entry(arm(protocol), "elbow", sign=-1, zero=0.15), "shoulder", zero=-0.1
    )
    described = with_entry(arm(protocol), "elbow", zero=2.0)  # not even a table that could run
    assert calibrate(described, machine, tmp_path) == {
        "shoulder": {"sign": 1, "zero": pytest.approx(-0.1, abs=0.002)},
        "elbow": {"sign": -1, "zero": pytest.approx(0.15, abs=0.002)},
    }


@pytest.mark.parametrize("protocol", TABLES)
def test_a_holding_arm_is_let_go_only_once_the_user_supports_it(protocol):
    with rehearse(arm(protocol)) as rig:
        rig.plant.enable()
        rig.plant.close()
        seen, clock = [], rig.plant.clock

        def ask(prompt):
            seen.append(("Support it" in prompt, torques(rig)))
            if "are slack" in prompt:
                raise JobError("enough")

        ports = [str(rig.emulator.lines[0].path)]
        for _ in "holding", "slack already":
            with pytest.raises(JobError, match="enough"):
                find_zeros(arm(protocol), ports, ask, clock=clock, wait=clock.wait)
    assert seen == [(True, [1, 1]), (False, [0, 0]), (False, [0, 0])]


def test_the_quadrupeds_mirrored_motors_are_found(tmp_path):
    machine = described = load("quadruped", base="fixed")
    for name in machine.joint_names:
        described = with_entry(described, name, sign=1, zero=0.3)
    found = calibrate(described, machine, tmp_path)
    assert [joint["sign"] for joint in found.values()] == ([1] * 3 + [-1] * 3) * 2
    for joint in found.values():
        assert math.remainder(joint["zero"], math.tau / 6.33) == pytest.approx(0, abs=0.001)


def test_servos_without_feedback_are_nudged(tmp_path):
    described = load("pen_arm")
    machine = with_entry(with_entry(described, "elbow", sign=-1, zero=1.5), "shoulder", zero=-0.3)
    assert calibrate(described, machine, tmp_path) == {
        "shoulder": {"sign": 1, "zero": pytest.approx(-0.3, abs=0.002)},
        "elbow": {"sign": -1, "zero": pytest.approx(1.5, abs=0.002)},
    }


def test_swapped_ids_are_pointed_out(tmp_path):
    machine = with_entry(with_entry(arm("feetech"), "elbow", id=1), "shoulder", id=2)
    with pytest.raises(JobError, match="listed for elbow moved most; are their IDs swapped"):
        calibrate(arm("feetech"), machine, tmp_path)


def test_a_geared_servo_moved_over_half_a_turn_gives_no_wrong_sign(tmp_path):
    robot = arm("feetech")
    short = replace(robot.joints["shoulder"], lower=-0.55, upper=-0.15)
    robot = replace(robot, joints=robot.joints | {"shoulder": short})
    machine = with_entry(robot, "shoulder", gear=14, zero=-0.35)  # 0.3 rad is 240° of the servo
    found = calibrate(machine, machine, tmp_path)["shoulder"]
    assert found == {"sign": 1, "zero": pytest.approx(-0.35, abs=0.002)}
