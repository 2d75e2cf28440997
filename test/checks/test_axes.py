from dataclasses import replace

import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.checks.axes import axis_findings
from support.faults import QUADRUPEDS, Model, sound
from support.models import PYBULLET_DATA

CODES = ("axis", "mixed", "leg")
SETTLED = ("quadruped", "a1", "aliengo", "mini_cheetah")  # by a servo table, or as four copies
RIGHT_LEGS = [f"{leg}_{job}" for leg in ("FR", "RR") for job in ("hip_roll", "hip_pitch", "knee")]


def reversed_(robot, name):
    joint = robot.joints[name]
    return replace(robot, joints={**robot.joints, name: replace(joint, axis=-joint.axis)})


@pytest.mark.parametrize("name", QUADRUPEDS)
def test_each_reversed_joint_is_named(name):
    robot = sound(name)
    assert axis_findings(robot) == []
    for corner, leg in enumerate(robot.legs):
        for level, joint in enumerate(leg.joints):
            (finding,) = axis_findings(reversed_(robot, joint))
            assert (finding.severity, finding.code) == ("error", "axis-sign")
            if level == 0 and leg.corner[1] == "R" and name not in SETTLED:
                assert set(finding.where.split(" or ")) == {joint, robot.legs[4 - corner].joints[0]}
            else:
                assert finding.where == joint


@pytest.mark.parametrize("name", ["quadruped", "laikago"])
def test_the_stance_that_load_works_out_does_not_hide_it(name, tmp_path):
    for leg, joint in (0, 0), (1, 1), (2, 2), (3, 2):
        model = Model(name, tmp_path)
        planted = model.robot.legs[leg].joints[joint]
        model.reverse(planted)
        assert model.found(*CODES) == {("error", "axis-sign", planted)}


def test_one_file_can_be_either_of_two_mistakes(tmp_path):
    """Why a right roll joint cannot always be singled out."""
    mirrored, alike = Model("quadruped", tmp_path), Model("quadruped", tmp_path)
    alike.reverse("FR_hip_roll", "RR_hip_roll")
    assert alike.found() == set()
    mirrored.reverse("RR_hip_roll")
    alike.reverse("FR_hip_roll")
    assert mirrored.save().read_bytes() == alike.save().read_bytes()
    assert alike.found() == {("error", "axis-sign", "FR_hip_roll or RR_hip_roll")}


@pytest.mark.parametrize("planted", ["FR_hip_roll", "RR_hip_roll"])
def test_uneven_roll_limits_single_it_out(planted, tmp_path):
    model = Model("quadruped", tmp_path)
    for leg in model.robot.legs:
        model.joint(leg.joints[0], "limit").set("lower", "-0.3")
    model.reverse(planted)
    assert model.found(*CODES) == {("error", "axis-sign", planted)}


def test_following_the_advice_mends_it(tmp_path):
    model = Model("a1", tmp_path)
    model.reverse("RR_lower_joint")
    model.mirror_limits("RR_lower_joint")
    (finding,) = axis_findings(lk.load(model.save()))
    assert finding.where == "RR_lower_joint"
    assert '<axis xyz="0 1 0"/> and limits -2.69653 to -0.916298' in finding.mend


def test_shaft_axes_in_one_leg(tmp_path):
    model = Model("quadruped", tmp_path)
    model.reverse(*RIGHT_LEGS[3:])
    assert model.found(*CODES) == {("error", "axis-sign", name) for name in RIGHT_LEGS[3:]}


def test_shaft_axes_in_both_right_legs(tmp_path):
    model = Model("quadruped", tmp_path)
    model.reverse(*RIGHT_LEGS)
    swinging = [name for name in RIGHT_LEGS if "roll" not in name]
    assert model.found(*CODES) == {("error", "axis-sign", name) for name in swinging}
    model.mirror_limits(*RIGHT_LEGS)
    assert model.found() == set()


def test_opposed_sides_with_no_limits_are_a_warning(tmp_path):
    model = Model("mini_cheetah", tmp_path)
    knees = [model.robot.legs[corner].joints[2] for corner in (1, 3)]
    model.reverse(*knees)
    assert model.found(*CODES) == {("warning", "axis-sign", " and ".join(knees))}


@pytest.mark.parametrize("legs", [["FL"], ["FR"], ["RL"], ["RR"], ["FR", "RR"], ["FL", "RL"]])
def test_legs_turned_as_well_as_mirrored(legs, tmp_path):
    model = Model("quadruped", tmp_path)
    hips = [f"{leg}_hip_roll" for leg in legs]
    model.turn(*hips)
    assert model.found(*CODES) == {("error", "mixed-mirroring", hip) for hip in hips}


def test_a_turned_leg_with_a_sideways_offset(tmp_path):
    model = Model("a1", tmp_path)
    model.turn("RR_hip_joint")
    assert model.found(*CODES) == {
        ("error", "mixed-mirroring", "RR_hip_joint"),
        ("warning", "leg-asymmetry", "RL_toe and RR_toe"),
    }


def test_turning_is_a_sound_way_to_mirror(tmp_path):
    model = Model("quadruped", tmp_path)
    model.turn("FR_hip_roll")
    model.reverse(*RIGHT_LEGS[:3])
    assert model.found() == {("warning", "mixed-mirroring", "FR_hip_roll")}
    model.turn("RR_hip_roll")
    model.reverse(*RIGHT_LEGS[3:])
    assert model.found() == set()
    model.reverse("RR_knee")
    assert model.found(*CODES) == {("error", "axis-sign", "RR_knee")}


def test_rear_knees_may_bend_the_other_way(tmp_path):
    model = Model("quadruped", tmp_path)
    model.reverse("RL_hip_pitch", "RL_knee", "RR_hip_pitch", "RR_knee")
    assert model.found() == set()


@pytest.mark.parametrize("joint", ["RL_knee", "FR_hip_pitch"])
def test_a_forgotten_axis(joint, tmp_path):
    model = Model("quadruped", tmp_path)
    model.remove(model.joint(joint, "axis"))
    assert model.found(*CODES) == {("error", "axis-direction", joint)}


def test_a_robot_drawn_with_y_up():
    robot = lk.load(PYBULLET_DATA / "laikago/laikago_toes.urdf")
    assert axis_findings(robot) == []
    for name in (name for leg in robot.legs for name in leg.joints[1:]):
        assert [finding.where for finding in axis_findings(reversed_(robot, name))] == [name]


def test_a_robot_that_faces_backwards_has_the_same_joint_blamed():
    robot = sound("a1")
    turned = replace(robot, base_pose=np.diag([-1.0, -1, 1, 1]), legs=robot.legs[::-1])
    assert axis_findings(turned) == []
    for leg in robot.legs:
        (finding,) = axis_findings(reversed_(turned, leg.joints[0]))
        assert leg.joints[0] in finding.where.split(" or ")
