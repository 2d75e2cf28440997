import re
from pathlib import Path

import numpy as np
import pytest

from legkin_ros.checks.lint import lint
from legkin_ros.checks.report import check_robot
from legkin_ros.derive.load import inspect
from legkin_ros.model.resources import bundled_robots
from support.faults import SOURCES, Model, skip_physics
from support.models import edited, write

# Faults that these files really have; each one's moments can be checked by hand.
TRUE_ERRORS = {
    "mini_cheetah": {"thigh_fl", "thigh_fr", "thigh_hl", "thigh_hr"},
    "xarm6": {"link2", "link3"},
}

# test/derive/test_real_robots.py stands these, and test/cli/test_check.py checks the quadruped.
ONLY_LINTED = ("quadruped", "aliengo", "mini_cheetah", "laikago", "vision60", "xarm6")


def statuses(report):
    return [trial.status for trial in report.acceptance]


def found(report):
    return {(finding.code, finding.where) for finding in report.findings}


@pytest.mark.parametrize("name", SOURCES)
def test_sound_models_draw_no_error(name):
    if name in ONLY_LINTED:
        findings = lint(inspect(SOURCES[name]))
    else:
        report = check_robot(str(SOURCES[name]))
        assert statuses(report)[:3] == ["passed"] * 3
        findings = report.findings
    errors = {(f.code, f.where) for f in findings if f.severity == "error"}
    assert errors == {("inertia-impossible", link) for link in TRUE_ERRORS.get(name, ())}
    if name in bundled_robots():
        assert findings == []


@pytest.mark.parametrize(
    ("thigh", "calf", "foot", "mass"),
    [(0.28, 0.31, 0.035, 20.0), (0.15, 0.13, 0.01, 4.0)],
)
def test_the_quadruped_passes_at_any_size(thigh, calf, foot, mass, tmp_path):
    text = edited(
        bundled_robots()["quadruped"].read_text(encoding="utf-8"),
        ("thigh_length: 0.22", f"thigh_length: {thigh}"),
        ("calf_length: 0.22", f"calf_length: {calf}"),
        ("foot_radius: 0.02", f"foot_radius: {foot}"),
        ("mass: 12.0", f"mass: {mass}"),
    )
    rows = ["tip,RR_hip_roll,RR_hip_pitch,RR_knee,x,y,z"]
    for q1, q2, q3 in (0, 0, 0), (0, 0.5284, 1.0567), (0.3, 1.2, 0.7):
        h = thigh * np.cos(q2) + calf * np.cos(q2 - q3)
        x = thigh * np.sin(q2) + calf * np.sin(q2 - q3)
        rows.append(f"RR_foot,{q1},{q2},{q3},{x - 0.1},{-0.08 - h * np.sin(q1)},{-h * np.cos(q1)}")
    cad = write(tmp_path / "cad.csv", "\n".join(rows))
    report = check_robot(str(write(tmp_path / "robot.yaml", text)), cad=cad)
    assert report.findings == [] and statuses(report) == ["passed"] * 4
    assert min(load.margin for load in report.torques) >= 1  # the larger one meets its limits
    positions, trips, standing, _ = (trial.figures for trial in report.acceptance)
    assert positions["max_mm"] < 1e-9 and trips["trips"] == 100_000
    height = (thigh + calf) * 0.38 / 0.44 + foot
    assert standing["home_height_m"] == pytest.approx(height)
    assert standing["contacts"] == 4 and standing["sag_m"] < 0.005
    assert standing["force_n"] == pytest.approx(mass * 9.81, rel=1e-3)


def test_everything_is_reported_in_one_run_on_a_file_that_cannot_be_loaded(tmp_path):
    model = Model("quadruped", tmp_path)
    model.reverse("RL_knee")
    model.set_inertia("FR_thigh", np.diag([1e-3, 1e-3, 3e-3]))
    model.joint("FL_knee", "limit").set("effort", "0")
    model.joint("RR_ankle").set("name", "RL_ankle")
    text = model.save().read_text().replace("</inertial>", "", 1)
    report = check_robot(str(write(model.path, text)))
    assert found(report) >= {
        ("axis-sign", "RL_knee"),
        ("inertia-impossible", "FR_thigh"),
        ("no-effort-limit", "FL_knee"),
        ("duplicate-name", "RL_ankle"),
    }
    assert report.findings[0].code == "malformed-xml"
    assert not report.ok and statuses(report) == ["skipped"] * 4


def test_feet_with_no_collision_shape(tmp_path):
    model = Model("quadruped", tmp_path)
    for leg in model.robot.legs:
        model.remove(model.link(leg.tip, "collision"))
        model.remove(model.link(f"{leg.corner}_calf", "collision"))
    report = check_robot(str(model.save()))
    assert found(report) == {("does-not-stand", "trunk")}
    assert "FL_foot" in report.findings[0].message


@pytest.mark.parametrize(
    ("name", "joint", "failure"),
    [("quadruped", "FL_knee", "does-not-stand"), ("kuka", "lbr_iiwa_joint_2", "does-not-hold")],
)
def test_a_motor_too_weak_to_hold(name, joint, failure, tmp_path):
    model = Model(name, tmp_path)
    model.joint(joint, "limit").set("effort", "0.5")
    report = check_robot(str(model.save()))
    assert ("torque-margin", joint) in found(report)
    assert failure in dict(found(report)) and statuses(report)[2] == "failed"


def test_a_weight_to_one_side(tmp_path, monkeypatch):
    skip_physics(monkeypatch)
    model = Model("quadruped", tmp_path)
    model.link("trunk", "inertial/origin").set("xyz", "0 0.07 0")
    report = check_robot(str(model.save()))
    assert ("off-balance", "trunk") in found(report)
    assert "+35 left" in report.acceptance[3].findings[0].message


def test_soft_servos(tmp_path):
    Model("a1", tmp_path).save()
    profile = write(tmp_path / "soft.yaml", "version: 1\nurdf: planted.urdf\nservos: {kp: 45}\n")
    assert found(check_robot(str(profile))) == {("sags", "trunk")}


def test_a_mesh_in_millimetres_is_not_simulated(tmp_path):
    model = Model("laikago", tmp_path)
    for mesh in model.link("chassis").iter("mesh"):
        mesh.set("scale", "1000 1000 1000")
    report = check_robot(str(model.save()))
    assert found(report) == {("mesh-units", "chassis")}
    assert statuses(report) == ["passed", "passed", "skipped", "passed"]


def test_every_code_is_in_the_manual():
    root = Path(__file__).parents[2]
    source = "".join(path.read_text("utf-8") for path in root.glob("legkin_ros/**/*.py"))
    codes = set(re.findall(r'(?:Finding\([^,]+,|Problem\()\s*"([a-z-]+)"', source))
    assert len(codes) > 30
    assert {
        code for code in codes if f"`{code}`" not in (root / "docs/check.md").read_text()
    } == set()
