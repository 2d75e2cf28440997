"""An SO-101 picks up a cube, carries it over a wall, and puts it down."""

import argparse
from pathlib import Path

import legkin_ros as lk

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--robot", default="so101", help="your calibrated profile, with --port")
parser.add_argument("--engine", default="mujoco")
parser.add_argument("--emulate", action="store_true", help="drive emulated servos")
parser.add_argument("--viewer", action="store_true")
parser.add_argument("--port", help="drive the real arm")

with lk.connect(scene=Path(__file__).with_name("desk.yaml"), **vars(parser.parse_args())) as arm:
    arm.release()
    arm.move_to([0.20, 0.05, 0.06], direction="down")
    arm.move_line([0.20, 0.05, 0.015], direction="down")
    if not arm.grip().holding:
        raise SystemExit("the jaws closed on nothing")
    arm.move_line([0.20, 0.05, 0.06], direction="down")
    arm.move_to([0.17, -0.13, 0.06], direction="down")  # the cube now counts as part of the hand
    # Closing has pushed the cube 5.5 mm along the tip's x, onto the fixed jaw.
    arm.move_line([0.17, -0.13, 0.015] - 0.0055 * arm.pose()[:3, 0], direction="down")
    arm.release()
    arm.move_line([0.17, -0.13, 0.06], direction="down")
    arm.home()
    if arm.simulator:
        print("the cube is at {:.3f}, {:.3f}, {:.3f}".format(*arm.true_pose("cube")[:3, 3]))
