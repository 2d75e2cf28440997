import math

import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.sim.joint_loads import LoadMeter, load_table


def test_a_sine_has_its_textbook_peak_rms_power_and_saturation():
    robot = lk.load("a1")
    name, limit = robot.joint_names[0], robot.max_effort[0]
    meter, others = LoadMeter(robot), np.full(11, math.nan)
    for wave in np.sin(np.linspace(0, math.tau, 2500, endpoint=False)):
        meter.add(np.full(12, 2 * wave), np.append(limit * wave, others))
    load, unreported = meter.loads([name, robot.joint_names[1]])
    assert (load.peak_torque, load.rms_torque) == pytest.approx((limit, limit / math.sqrt(2)))
    assert (load.peak_speed, load.rms_speed) == pytest.approx((2, math.sqrt(2)))
    assert (load.peak_power, load.rms_power) == pytest.approx((2 * limit, limit * math.sqrt(1.5)))
    assert load.saturated == pytest.approx(math.acos(0.98) * 2 / math.pi, abs=0.002)
    assert (unreported.peak_torque, unreported.peak_speed) == (None, 2.0)
    assert "not reported" in load_table([unreported])


@pytest.mark.parametrize(("simulated", "share"), [(True, 1.0), (False, 1.5)])
def test_only_a_real_motor_is_believed_to_pass_its_limit(simulated, share):
    robot = lk.load("quadruped")
    meter = LoadMeter(robot, simulated=simulated)
    meter.add(np.full(12, -2.0), -1.5 * robot.max_effort)
    (load,) = meter.loads(robot.joint_names[:1])
    torque = share * robot.max_effort[0]
    assert (load.peak_torque, load.peak_power) == pytest.approx((torque, 2 * torque))
