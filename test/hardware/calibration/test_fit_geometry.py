from dataclasses import replace

import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.drawing.arm import PenArm
from legkin_ros.errors import JobError
from legkin_ros.hardware.calibration.fit_geometry import Marks, fit_geometry
from legkin_ros.model.profile.calibration import update_calibration
from support.drawing import bundled, own_profile, pen_xy

LENGTHS, ZEROS = (0.303, 0.247), np.radians([2.0, -2.0])
SPREAD = np.array(
    [(shoulder, elbow) for shoulder in (-0.8, -0.5, -0.2) for elbow in (1.2, 1.8, 2.3)]
)


def marks(q=SPREAD):
    return Marks([f"mark {i}" for i in range(len(q))], q, pen_xy(q + ZEROS, LENGTHS))


@pytest.mark.parametrize("name", ["pen_arm", "plotter"])
def test_exact_marks_give_the_arm_and_a_second_fit_changes_nothing(name, tmp_path):
    path = own_profile(tmp_path / "arm.yaml", name)
    for zeros in (ZEROS, (0, 0)):
        robot = lk.load(path)
        fit = fit_geometry(PenArm(robot), marks())
        assert (*fit.lengths, *fit.zero_changes) == pytest.approx((*LENGTHS, *zeros), abs=1e-6)
        update_calibration(robot, fit.changes)
        chain = lk.Chain(lk.load(path))
        q = np.array([0.3, -1.0, 0.0])[: len(chain.joint_names)]
        assert chain.fk(q)[:2, 3] == pytest.approx(pen_xy(q[:2] + ZEROS, LENGTHS), abs=1e-6)


def mistyped():
    good = marks()
    good.measured[4, 0] += 0.01
    return good


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (marks(SPREAD[:2]), "cannot determine"),
        (marks(SPREAD[::3]), "cannot determine"),  # one elbow angle: an arc about the shoulder
        (marks(SPREAD[[0, 0, 0, 0]]), "cannot determine"),
        (marks(SPREAD[4] + 0.02 * SPREAD), "cannot determine"),
        (mistyped(), "on mark 4"),
        (replace(marks(), measured=marks().measured[:, ::-1]), "no arm fits|too far"),
        (replace(marks(), measured=marks().measured / 10), "in millimetres"),
    ],
)
def test_refusals(bad, message):
    with pytest.raises(JobError, match=message):
        fit_geometry(PenArm(bundled("plotter")), bad)
