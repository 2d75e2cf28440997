"""The walks that a robot has to manage, judged by the simulators' ground truth."""

import math
import tempfile
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pybullet_data

import legkin_ros as lk
from legkin_ros.connection.walk_rig import WalkRig, simulate_walk
from legkin_ros.model.files import read_xml
from legkin_ros.sim.dynamics import InverseDynamics
from legkin_ros.sim.simulator import ENGINES, Simulator
from legkin_ros.sim.walk_record import Walk
from legkin_ros.walking.gait import Twist
from legkin_ros.walking.walker import Walker
from support.row import Row

TARGET = "speed ±10 %, tilt < 10°, drift < 5 %"
# Forward, sideways, turning, shove.
FIGURES = {"a1": (1.5, 0.7, 2.0, 1.0), "quadruped": (1.0, 0.5, 2.0, 0.4)}
BARE = {
    "aliengo": "aliengo/aliengo.urdf",
    "mini_cheetah": "mini_cheetah/mini_cheetah.urdf",
    "laikago": "laikago/laikago_toes_zup.urdf",
}
FLIPPED = "flipped a1"


@dataclass(frozen=True)
class Case:
    robot: str
    engine: str
    twist: Twist
    shove: float = 0.0

    def __str__(self) -> str:
        names = "forward", "sideways", "turning", "shoved"
        values = zip(names, (*astuple(self.twist), self.shove), strict=True)
        return f"{self.robot}, {self.engine}: " + ", ".join(f"{n} {v:g}" for n, v in values if v)

    def walk(self, seconds: float, seed: int = 0) -> Walk:
        walker = Walker(load(self.robot), InverseDynamics(load(self.robot)))
        return simulate_walk(walker, self.twist, seconds, self.engine, shove=self.shove, seed=seed)


def top_cases() -> Iterator[Case]:
    for engine in ENGINES:
        for robot, (forward, sideways, turning, shove) in FIGURES.items():
            yield Case(robot, engine, Twist(forward))
            yield Case(robot, engine, Twist(sideways=sideways))
            yield Case(robot, engine, Twist(yaw_rate=turning))
            yield Case(robot, engine, Twist(0.5), shove)


def slower_cases() -> Iterator[Case]:
    for engine in ENGINES:
        for robot, (forward, sideways, turning, _) in FIGURES.items():
            for speed in (-forward / 2, 0.1, forward / 2):
                yield Case(robot, engine, Twist(speed))
            yield Case(robot, engine, Twist(sideways=-sideways / 2))
            yield Case(robot, engine, Twist(yaw_rate=-turning / 4))


def untuned_cases() -> Iterator[Case]:
    return (Case(robot, engine, Twist(0.5)) for engine in ENGINES for robot in (*BARE, FLIPPED))


@cache
def load(name: str) -> lk.Robot:
    data = Path(pybullet_data.getDataPath())
    if name != FLIPPED:
        return lk.load(data / BARE[name] if name in BARE else name)
    urdf = read_xml(data / "a1/a1.urdf")
    for mesh in urdf.iter("mesh"):
        mesh.set("filename", str(data / "a1/meshes" / Path(mesh.get("filename")).name))
    random = np.random.default_rng(1)
    for joint in urdf.findall("joint[@type='revolute']"):
        if random.random() < 0.5:
            axis, limit = joint.find("axis"), joint.find("limit")
            axis.set("xyz", " ".join(str(-float(v)) for v in axis.get("xyz").split()))
            lower, upper = float(limit.get("lower")), float(limit.get("upper"))
            limit.attrib.update({"lower": str(-upper), "upper": str(-lower)})
    with tempfile.TemporaryDirectory() as folder:
        urdf.getroottree().write(f"{folder}/flipped.urdf")
        return lk.load(f"{folder}/flipped.urdf")


def judge(what: str, walk: Walk) -> Row:
    """Turning on the spot covers no distance, so there speed and drift are those of the yaw."""
    asked = np.array(astuple(walk.asked))
    errors = walk.mean_velocity - asked
    if asked[:2].any():
        speed = np.linalg.norm(errors[:2]) / np.linalg.norm(asked[:2])
        drift = walk.drift / walk.distance
    else:
        speed = abs(errors[2] / asked[2])
        drift = walk.yaw_drift / abs(walk.poses[-1, 5] - walk.poses[0, 5])
    tilt = math.degrees(walk.max_tilt)
    measured = f"speed off {speed:.1%}, tilt {tilt:.1f}°, drift {drift:.1%}"
    if walk.fell:
        return Row(what, f"fell after {walk.times[-1]:.1f} s", TARGET, False)
    return Row(what, measured, TARGET, bool(speed < 0.1 and tilt < 10 and drift < 0.05))


def falls_when_halted(robot: str, twist: Twist, moment: float) -> bool:
    """The walker stops dead at this share of a stride."""
    with Simulator(load(robot)) as simulator:
        rig = WalkRig(Walker(simulator.robot, simulator.dynamics), simulator)
        rig.run(0.5)
        rig.run(2.0 + moment * rig.walker.gait.period, twist)
        rig.controller.run(1.5)
        return bool(np.abs(rig.body_pose()[3:5]).max() > 0.5)


def sprint(engine: str, seconds: float) -> Row:
    """The A1 at 2.5 m/s, which its gait's settings have to allow."""
    walker = Walker(load("a1"), InverseDynamics(load("a1")))
    walker.set_gait(max_forward=2.5)
    return judge(f"a1, {engine}: forward 2.5", simulate_walk(walker, Twist(2.5), seconds, engine))


HOBBY_CASES = [
    ("crawl", Twist(0.08)),
    ("trot", Twist(0.2)),
    ("trot", Twist(sideways=0.06)),
    ("trot", Twist(yaw_rate=0.5)),
    ("crawl", Twist(sideways=0.025)),
    ("crawl", Twist(yaw_rate=0.2)),
]


def hobby_walk(kind: str, twist: Twist, seconds: float) -> Walk:
    with lk.connect(load("hobby_dog"), emulate=True) as dog:
        dog.home()
        return dog.walk(*astuple(twist), seconds, gait=kind).result


def judge_hobby(what: str, walk: Walk) -> Row:
    """Forward it is to make its speed within a tenth, and otherwise within three tenths."""
    asked = np.array(astuple(walk.asked))
    axis, tilt = int(np.abs(asked).argmax()), math.degrees(walk.max_tilt)
    speed, slack = walk.mean_velocity[axis], 0.3 if axis else 0.1
    met = abs(speed / asked[axis] - 1) < slack and tilt < 10
    return Row(what, f"{speed:.3f}, tilt {tilt:.1f}°", f"±{slack:.0%}, tilt < 10°", bool(met))
