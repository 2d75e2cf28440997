import numpy as np
import pytest
from matplotlib.image import imread

from legkin_ros.model.transforms import transform
from support.arms import UR5, dh_product
from support.cli import legkin
from support.models import write


def test_the_a1s_toe():
    done = legkin("ik", "a1", "--tip", "FR_toe", "--xyz", "0.1684,-0.1320,-0.2923", "--json")
    assert (done.code, done.json["status"]) == (0, "OK")
    joints = {"FR_hip_joint": 0, "FR_upper_joint": 0.8, "FR_lower_joint": -1.5}
    assert done.json["joints"] == pytest.approx(joints, abs=1e-3)


def test_every_branch_of_a_pose(tmp_path):
    profile = write(tmp_path / "ur5.yaml", f"version: 1\ndh: {{degrees: true, rows: {UR5}}}")
    pose = ["--xyz", "0.4,0.2,0.3", "--rpy", "170,10,20", "--degrees"]
    done = legkin("ik", profile, *pose, "--all", "--json", "--plot", tmp_path / "all.png")
    rows = [list(joints.values()) for joints in done.json["solutions"]]
    target = transform([0.4, 0.2, 0.3], np.radians([170, 10, 20]))
    assert len(rows) == 8
    assert np.abs(dh_product(UR5, rows) - target).max() < 1e-9
    assert done.json["joints"] == done.json["solutions"][0]
    assert imread(tmp_path / "all.png").std() > 0.02


def test_the_seed_picks_the_elbow_for_the_numeric_solver():
    done = legkin(
        "ik",
        "pen_arm",
        "--xyz",
        "0.3,-0.25,0",
        "--seed",
        "10,-60",
        "--degrees",
        "--numeric",
        "--tolerance",
        "1e-11",
    )
    assert "numeric" in done.out
    assert done.out.split()[-3:] == ["elbow", "-90.000000", "deg"]


def test_out_of_reach():
    done = legkin("ik", "pen_arm", "--xyz", "1,0,0", "--all", "--json")
    assert (done.code, done.json["status"], done.json["solutions"]) == (1, "UNREACHABLE", [])
    assert done.json["error_m"] == pytest.approx(0.45)
    assert done.err == "legkin: pen: the target is out of reach (the nearest is 0.45 m off)\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--xyz 1,2", "--xyz needs 3"),
        ("--xyz 0.3,0,0 --rpy 1", "--rpy needs 3"),
        ("--xyz 0.3,0,0 --seed 1e99,0", "too large"),
        ("--xyz 1.7e308,1.7e308,0", "too large"),
        ("--xyz 0.3,0,0 --tolerance -1", "tolerance"),
    ],
)
def test_bad_input(arguments, message):
    done = legkin("ik", "pen_arm", "--json", *arguments.split())
    assert (done.code, done.out) == (2, "")
    assert message in done.err


def test_it_names_the_solver_that_ran():
    target = ["pen_arm", "--xyz", "0.3,0.25,0", "--json"]
    assert legkin("ik", *target).json["method"] == "two_parallel"
    posed = legkin("ik", *target, "--rpy", "0,0,90", "--degrees").json
    assert (posed["status"], posed["method"]) == ("OK", "numeric")
