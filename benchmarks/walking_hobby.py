"""`hobby_dog`, with no IMU, through the text driver and emulated servos that lag and have play."""

import math
import sys
from dataclasses import astuple

import numpy as np

import legkin_ros as lk
from benchmarks.report import Row, report
from benchmarks.walking import load
from legkin_ros.sim.walk_record import Walk
from legkin_ros.walking.gait import Twist

SECONDS = 10.0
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


def main() -> int:
    rows = [
        judge_hobby(f"{kind}: {astuple(twist)}", hobby_walk(kind, twist, SECONDS))
        for kind, twist in HOBBY_CASES
    ]
    return report(f"hobby_dog, {SECONDS:.0f} s each (forward, sideways in m/s; rad/s)", rows)


if __name__ == "__main__":
    sys.exit(main())
