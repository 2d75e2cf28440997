import numpy as np
import pytest
from scipy.signal import lsim

from legkin_ros.errors import JobError, LegkinError
from legkin_ros.hardware.calibration.fit_lag import fit_lags, sweep
from support.drawing import bundled

JOINTS = ["shoulder", "elbow"]


def filmed(lags, noise=0.0, dead=(0.0, 0.0), rate=60):
    """Servos of a known lag, as a camera that was started early would see them, in degrees."""
    robot = bundled("plotter")
    goals, fine = sweep(robot, JOINTS), np.arange(-3.217, 18, 0.002)
    times, columns = np.arange(-3, 17, 1 / rate), []
    for j, lag in enumerate(lags):
        goal = np.interp(fine - dead[j], goals.times, goals.positions[:, j]) - robot.home_q[j]
        _, angle, _ = lsim(([1], [0.2 * lag**2, lag, 1]), goal, fine - fine[0])
        homing = np.clip(-fine - 1, 0, None) / 2
        columns.append(np.interp(times, fine, np.degrees(angle + homing)) * (-1) ** j + 90)
    angles = np.array(columns).T + np.random.default_rng(0).normal(0, noise, (len(times), 2))
    return times + 1234.5, angles


def lags_of(times, angles):
    lags = fit_lags(JOINTS, times, angles, 0.001, synchronised=False)
    return [lag.seconds for lag in lags.values()]


@pytest.mark.parametrize("lags", [(0.05, 0.05), (0.03, 0.12)])
def test_a_recording_needs_no_common_clock_unit_sign_or_zero(lags):
    assert lags_of(*filmed(lags)) == pytest.approx(lags, abs=5e-4)


def test_noise_blurs_the_common_part_but_hardly_the_difference():
    shoulder, elbow = lags_of(*filmed((0.05, 0.08), noise=0.05))
    assert shoulder == pytest.approx(0.05, abs=0.008)
    assert elbow - shoulder == pytest.approx(0.03, abs=5e-4)


def test_a_dead_time_of_one_joint_counts():
    shoulder, elbow = lags_of(*filmed((0.05, 0.05), dead=(0.0, 0.02)))
    assert elbow - shoulder == pytest.approx(0.02, abs=1e-3)


def test_refusals():
    times, angles = filmed((0.05, 0.05))
    with pytest.raises(JobError, match="elbow did not move"):
        lags_of(times, angles * (1, 0))
    with pytest.raises(JobError, match="elbow does not follow"):
        lags_of(times, np.column_stack([angles[:, 0], np.sin(times)]))
    with pytest.raises(JobError, match="only to ±"):
        lags_of(*filmed((0.03, 0.03), noise=0.6, rate=10))
    with pytest.raises(LegkinError, match="whole sweep"):
        lags_of(times[:400], angles[:400])
    with pytest.raises(LegkinError, match="in seconds"):
        lags_of(times * 1000, angles)


def test_the_sweep_keeps_the_pen_off_the_paper_and_ends_at_home():
    robot = bundled("plotter")
    positions = sweep(robot, robot.joint_names).positions
    assert positions[:, 2].min() >= 0.0025 - 1e-12
    np.testing.assert_array_equal(positions[-1], robot.home_q)
