"""`hobby_dog`, with no IMU, through the text driver and emulated servos that lag and have play."""

import sys
from dataclasses import astuple

from benchmarks.report import report
from support.walk_cases import HOBBY_CASES, hobby_walk, judge_hobby

SECONDS = 10.0


def main() -> int:
    rows = [
        judge_hobby(f"{kind}: {astuple(twist)}", hobby_walk(kind, twist, SECONDS))
        for kind, twist in HOBBY_CASES
    ]
    return report(f"hobby_dog, {SECONDS:.0f} s each (forward, sideways in m/s; rad/s)", rows)


if __name__ == "__main__":
    sys.exit(main())
