import re
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.image import imread

import legkin_ros as lk
from legkin_ros.model.transforms import transform
from support.arms import UR5, dh_product
from support.cli import legkin
from support.models import ARM, edited, write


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


def test_a_direction_and_a_pitch_point_the_tool():
    robot = lk.load("so101")
    for aim in ["--direction", "down"], ["--direction", "0,0,-3"], ["--pitch", "90", "--degrees"]:
        done = legkin("ik", "so101", "--xyz", "0.2,0.05,0.03", *aim, "--json").json
        assert (done["status"], done["tip"], done["method"]) == ("OK", "grasp", "planar_arm")
        pose = robot.link_poses([*done["joints"].values(), 0])["grasp"]
        assert pose[:3, 3] == pytest.approx([0.2, 0.05, 0.03], abs=1e-6)
        assert pose[:3, :3] @ done["axis"] == pytest.approx([0, 0, -1], abs=1e-4)


def test_a_refusal_offers_a_direction_and_a_pitch_that_work():
    target = ["ik", "so101", "--xyz", "0.25,0.05,0.1"]
    refused = legkin(*target, "--direction", "1,1,-1")
    offers = re.findall(r"(--direction|--pitch) (\S*\d)", refused.err)
    assert (refused.code, len(offers)) == (1, 2)
    assert [legkin(*target, *offer).code for offer in offers] == [0, 0]


def test_a_pose_within_the_angle_tolerance_is_ok(tmp_path):
    rows = "[{d: 0.1, alpha: -90}, {a: 0.13}, {a: 0.12}, {a: 0.1}]"
    profile = write(tmp_path / "four.yaml", f"version: 1\ndh: {{degrees: true, rows: {rows}}}")
    pose = ["--xyz", "0.15,0.1,0.05", "--rpy", "-90,90,0", "--degrees", "--json"]
    done = legkin("ik", profile, *pose, "--angle-tolerance", "40").json
    assert (done["status"], done["error_m"] <= 1e-6) == ("OK", True)
    assert np.degrees(done["joints"]["joint1"]) % 180 == pytest.approx(33.690, abs=1e-3)
    assert legkin("ik", profile, *pose, "--angle-tolerance", "30").code == 1


def test_every_branch_of_a_nearly_ideal_arm_on_its_limits(tmp_path):
    turn = f'lower="{-np.pi}" upper="{np.pi}"'
    text = edited(ARM, ('xyz="0.3 0 0"', 'xyz="0.3 0 0" rpy="3.14 0 0"'), ("0 0 2", "0 0 -1"))
    arm = write(tmp_path / "a.urdf", text.replace('lower="-2" upper="2"', turn))
    done = legkin("ik", arm, "--xyz", "-0.5,0,0.1", "--seed", f"{np.pi / 2},1", "--all", "--json")
    (branch,) = done.json["solutions"]
    assert list(branch.values()) == pytest.approx([np.pi, 0], abs=1e-3)


def test_it_starts_without_what_it_does_not_need():
    program = (
        "import sys; from legkin_ros.cli.main import run\n"
        "assert run(['ik', 'a1', '--tip', 'FR_toe', '--xyz', '0.17,-0.13,-0.29']) == 0\n"
        "assert run(['ik', 'so101', '--xyz', '0.2,0.05,0.03', '--direction', 'down']) == 0\n"
        "print(*sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    loaded = set(printed.stdout.decode().splitlines()[-1].split())
    slow = {"mujoco", "pybullet", "trimesh", "matplotlib", "shapely", "rclpy", "serial", "rich"}
    assert not loaded & (slow | {"scipy.linalg", "scipy.spatial", "scipy.optimize"})
    ours = {name.split(".")[1] for name in loaded if name.startswith("legkin_ros.")}
    assert ours == {"cli", "derive", "errors", "exports", "kinematics", "model", "moved"}
