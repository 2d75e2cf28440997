"""What worked in the simulator works as well, or as badly, on emulated servos."""

import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.hardware.layout import with_protocol
from legkin_ros.model.profile.families import FAMILIES
from support.drawing import own_profile

MODELS = {
    "feetech": "sts3215",
    "feetech_scs": "ax12a",  # the table has no SCS servo; this one has the same steps
    "dynamixel": "xl430_w250",
    "dynamixel1": "ax12a",
    "hiwonder": "lx16a",
    "text": "mg996r",
    "unitree_go": "go_m8010_6",
}


def errors(robot, emulate):
    """Of the true pen, in mm: at the end of a move, and in a small square with no lag made up."""
    with lk.connect(robot, emulate=emulate, feed_forward=False) as arm:
        arm.move_line([0.31, 0.09, 0.0])
        arm.sleep(0.2)
        miss = np.linalg.norm(arm.true_pose("pen")[:2, 3] - [0.31, 0.09])
        return np.array([miss, arm.draw("square").result.figures.rms_error]) * 1e3


@pytest.mark.parametrize("protocol", FAMILIES)
def test_the_simulators_error_is_that_of_the_emulated_servos(protocol, tmp_path):
    profile = own_profile(
        tmp_path / "arm.yaml",
        "pen_arm",
        xacro_args={"upper_arm_mass": 0.04, "forearm_mass": 0.03, "joint_damping": 0},
        servos={
            "model": MODELS[protocol],
            "input": "impedance" if protocol == "unitree_go" else "position",
            "joints": {},
        },
        paper={"size": [0.04, 0.04], "speed": 0.08, "tolerance": 0.02},
    )
    robot = with_protocol(lk.load(profile), protocol)
    simulated, emulated = errors(robot, False), errors(robot, True)
    assert simulated == pytest.approx(emulated, abs=1.0, rel=0.2)
    assert protocol == "unitree_go" or simulated[1] > 1.0  # or ideal servos would pass too
