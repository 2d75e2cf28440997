from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from legkin_ros.control.imu import Imu
from legkin_ros.errors import LegkinError
from legkin_ros.model.transforms import transform
from legkin_ros.walking.imu_mount import ImuMount
from support.walk_cases import load


def test_a_turned_imu_far_from_the_origin_reads_as_one_at_the_origin():
    a1, place = load("a1"), transform((0.2, -0.05, 0.08), (np.pi, 0.3, 1.0))
    joints = {
        n: replace(j, origin=place) if j.child == "imu_link" else j for n, j in a1.joints.items()
    }
    mount = ImuMount(replace(a1, joints=joints), "imu_link")

    def trunk(t):
        return Rotation.from_rotvec([0.2 * np.sin(9 * t), 0.1 * np.cos(7 * t), 2 * t])

    def reading(t, pose, h=1e-4):
        before, now, after = (trunk(t + step) for step in (-h, 0, h))
        path = [turn.apply(pose[:3, 3]) for turn in (before, now, after)]
        accel = (path[0] - 2 * path[1] + path[2]) / h**2 + (0, 0, 9.81)
        gyro = (before.inv() * after).as_rotvec() / (2 * h)
        return Imu(t, gyro @ pose[:3, :3], now.inv().apply(accel) @ pose[:3, :3])

    mount.at_root(reading(0.0, place))
    for t in np.arange(1, 100) * 0.002:
        moved, truth = mount.at_root(reading(t, place)), reading(t, np.eye(4))
        assert moved.gyro == pytest.approx(truth.gyro)
        assert moved.accel == pytest.approx(truth.accel, abs=0.03)


@pytest.mark.parametrize(("link", "why"), [("FR_toe", "not on the trunk"), ("razor", "no link")])
def test_an_imu_that_is_not_on_the_trunk_is_refused(link, why):
    with pytest.raises(LegkinError, match=why):
        ImuMount(load("a1"), link)
