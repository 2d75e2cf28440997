"""What real servos cost in accuracy, how much is won back, and whether the simulator knows it.

Everything here is on simulated time, so the figures do not depend on the computer.
"""

import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml

import legkin_ros as lk
from benchmarks.report import Row, report
from legkin_ros.connection.connection import Connection
from legkin_ros.control.local import LocalLoop
from legkin_ros.control.plant import Command
from legkin_ros.hardware.calibration.fit_curve import measure_curve, unmeasured
from legkin_ros.hardware.emulator.lockstep import rehearse
from legkin_ros.hardware.layout import lay_out, with_protocol
from legkin_ros.model.profile.calibration import update_calibration
from legkin_ros.model.profile.calibration_file import Calibration
from legkin_ros.model.resources import bundled_robots
from legkin_ros.sim.collision import CollisionChecker
from legkin_ros.sim.simulator import Simulator

# Stiffness in N·m/rad, and the tip's drop in mm as computed by statics from the maker's model.
DROPS = {6.0: 56, 8.9: 38, 17.8: 19, 22.0: 15, 44.0: 7}
TARGETS = 50
MODELS = {
    "feetech": "sts3215",
    "feetech_scs": "ax12a",  # the table has no SCS servo; this one has the same steps
    "dynamixel": "xm430_w350",
    "dynamixel1": "ax12a",
    "hiwonder": "lx16a",
    "text": "ds3218",
    "unitree_go": "go_m8010_6",
}


def own_copy(path: Path, name: str, **sections: Any) -> lk.Robot:
    """A bundled robot with these sections in place of its own."""
    profile = yaml.safe_load(bundled_robots()[name].read_text("utf-8"))
    path.write_text(yaml.safe_dump(profile | sections), "utf-8")
    return lk.load(path)


def with_figures(robot: lk.Robot, **figures: float) -> lk.Robot:
    return replace(robot, servos={n: replace(s, **figures) for n, s in robot.servos.items()})


@contextmanager
def emulated(robot: lk.Robot, machine: lk.Robot) -> Iterator[Connection]:
    """`robot`'s profile, driving emulated servos that are really `machine`'s.

    Links pass through each other in the physics, so motions need no check for collisions.
    """
    with rehearse(robot, emulated=machine) as rig:
        arm = Connection(LocalLoop(rig.controller), rig.emulator.simulator, check_collisions=False)
        arm.enable()
        yield arm


def sag(_: Path) -> Iterator[Row]:
    robot, zero = lk.load("so101"), np.zeros(6)
    for kp, computed in DROPS.items():
        spring = with_figures(robot, kp=kp, friction=0.0, backlash=0.0, dead_band=0.0)
        with Simulator(spring) as simulator:
            simulator.reset(zero)
            height = simulator.link_pose("gripper_frame_link")[2, 3]
            simulator.write(Command(zero, zero, zero))
            simulator.sleep_until(1.5)
            drop = (height - simulator.link_pose("gripper_frame_link")[2, 3]) * 1e3
        what = f"so101 at zero, uncompensated, {kp:g} N·m/rad"
        yield Row(what, f"sags {drop:.1f} mm", f"{computed} mm", abs(drop - computed) <= 1)


def targets(robot: lk.Robot) -> Iterator[np.ndarray]:
    """Seeded poses from all over the joints' ranges in which no links collide, nearest first."""
    rng, collides, poses = np.random.default_rng(0), CollisionChecker(robot), []
    while len(poses) < TARGETS:
        if not collides(q := rng.uniform(robot.lower + 0.15, robot.upper - 0.15)):
            poses.append(q)
    q = robot.home_q
    while poses:
        yield (q := poses.pop(np.abs(poses - q).max(axis=1).argmin()))


def settling(_: Path) -> Iterator[Row]:
    robot = lk.load("so101")
    for share in 0.75, 1.25, 1.0:
        misses = []
        with emulated(robot, with_figures(robot, kp=robot.servos["elbow_flex"].kp * share)) as arm:
            for q in targets(robot):
                arm.move_joints(q, duration=1.0)
                way = arm.true_pose("grasp") - robot.link_poses(q)["grasp"]
                misses.append(np.linalg.norm(way[:3, 3]) * 1e3)
        yield Row(
            f"so101 at {TARGETS} targets, {share:.0%} of the stated stiffness",
            f"{np.median(misses):.2f} mm in the median, {max(misses):.2f} mm at worst",
            "3 mm",
            max(misses) <= 3,
        )


def errors(robot: lk.Robot, emulate: bool) -> np.ndarray:
    """In mm: the miss at the end of a move, and the rms and worst error of the square."""
    with lk.connect(robot, emulate=emulate) as arm:
        tip = robot.tips[0]
        target = arm.pose(tip)[:3, 3] + (0.03, 0.06, 0.0)
        arm.move_line(target, tip)
        arm.sleep(0.3)
        miss = np.linalg.norm(arm.true_pose(tip)[:3, 3] - target)
        figures = arm.draw("square").result.figures
    return np.array([miss, figures.rms_error, figures.max_error]) * 1e3


def agreement(folder: Path) -> Iterator[Row]:
    for protocol, model in MODELS.items():
        robot = own_copy(folder / f"{protocol}.yaml", "so101", servos={"model": model})
        simulated, real = (errors(with_protocol(robot, protocol), flag) for flag in (False, True))
        pairs = [f"{a:.2f} / {b:.2f}" for a, b in zip(simulated, real, strict=True)]
        yield Row(
            f"so101 on {protocol}, {model}: simulated / emulated",
            "move {}, square {} rms, {} worst".format(*pairs),
            "1 mm or 20 %",
            bool((np.abs(simulated - real) <= np.maximum(1.0, 0.2 * real)).all()),
        )


def worn(robot: lk.Robot) -> lk.Robot:
    """Its hinges have 1.5° of backlash, and turn 5 % too far at one end, 5 % short at the other."""
    angles, curves, servos = np.linspace(-np.pi / 2, np.pi / 2, 91), {}, dict(robot.servos)
    for channel in lay_out(robot)[0].channels[:2]:
        reached = channel.zero + (angles + 0.05 * angles**2 / (np.pi / 2)) / channel.ratio
        curves[channel.name] = {"curve": np.array([angles, reached]).T.tolist()}
        servos[channel.name] = replace(channel.servo, backlash=np.radians(1.5))
    return replace(robot, servos=servos, calibration=Calibration(version=1, joints=curves))


def hobby(folder: Path) -> Iterator[Row]:
    hinge, path = {"model": "mg996r"}, folder / "hobby.yaml"
    light = {"upper_arm_mass": 0.04, "forearm_mass": 0.03, "joint_damping": 0, "lift_travel": 0.01}
    joints = {"shoulder": hinge, "elbow": hinge, "lift": {"kp": 3000, "kd": 25}}
    robot = own_copy(
        path, "plotter", xacro_args=light, servos={"input": "position", "joints": joints}
    )
    machine = worn(robot)
    with emulated(unmeasured(robot), machine) as arm:

        def protractor(prompt: str) -> str:
            """The true angle, to a quarter of a degree."""
            asked = re.match(r"(\w+) should be at", prompt)
            angle = arm.simulator.true_positions()[robot.index(asked[1])] if asked else 0.0
            return str(round(np.degrees(angle) * 4) / 4)

        for name in "shoulder", "elbow":
            fit = measure_curve(arm, name, protractor)
            update_calibration(robot, {name: {"curve": fit.points, "backlash": fit.backlash}})
    figures = []
    for believed in robot, lk.load(path):
        with emulated(believed, machine) as arm:
            figures.append(arm.draw("square").result.figures)
    for kind in "rms", "max":
        before, after = (getattr(each, f"{kind}_error") * 1e3 for each in figures)
        measured = f"{before:.2f} mm, calibrated {after:.2f} mm: {before / after:.1f} times less"
        yield Row(f"square on worn hobby servos, {kind}", measured, "4 times", before >= 4 * after)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        rows = [row for part in (sag, settling, agreement, hobby) for row in part(Path(name))]
    sys.exit(report("Servo models", rows))
