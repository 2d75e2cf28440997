"""Blind walks over slopes, steps, stairs and blocks, judged by the simulators' ground truth.

`python -m benchmarks.walking_terrain 2` makes two tries a cell, in place of ten.
"""

import sys

from benchmarks.report import Row, report
from support.courses import cross
from support.walk_cases import load

TRIES = 10
NEEDED = 0.9  # of the tries
KINDS = "slope", "slope", "side", "step", "step", "stairs", "stairs", "rough"
_MIDDLING = 15, -20, 15, 0.10, -0.12, 0.08, -0.10, 0.08
_UNTUNED = 15, -15, 10, 0.08, -0.08, 0.06, -0.06, 0.06
TABLE = {
    ("a1", "mujoco"): (25, -25, 15, 0.12, -0.12, 0.10, -0.10, 0.08),
    ("a1", "pybullet"): _MIDDLING,
    ("quadruped", "mujoco"): _MIDDLING,
    ("quadruped", "pybullet"): _MIDDLING,
    ("aliengo", "mujoco"): _UNTUNED,
    ("mini_cheetah", "mujoco"): _UNTUNED,
}


def measure(robot: str, engine: str, kind: str, size: float, tries: int) -> Row:
    outcomes = [cross(load(robot), engine, kind, size, seed) for seed in range(tries)]
    passed = outcomes.count("")
    measured = ", ".join([f"{passed} of {tries}", *sorted(set(outcomes) - {""})])
    what = f"{robot}, {engine}: {kind} {size:g}"
    return Row(what, measured, f"{NEEDED:.0%}", passed >= NEEDED * tries)


def main() -> int:
    tries = int(sys.argv[1]) if sys.argv[1:] else TRIES
    rows = [
        measure(robot, engine, kind, size, tries)
        for (robot, engine), sizes in TABLE.items()
        for kind, size in zip(KINDS, sizes, strict=True)
    ]
    return report("Crossing ground at 0.5 m/s (degrees or metres; negative is down)", rows)


if __name__ == "__main__":
    sys.exit(main())
