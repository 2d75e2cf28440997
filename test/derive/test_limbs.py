import re

import pytest

import legkin_ros as lk
from support.models import ARM, extended, joint, standing, walker, write


def test_a_missing_foot_link_is_taken_from_the_calfs_shape(tmp_path, caplog):
    robot = lk.load(write(tmp_path / "w.urdf", walker(seed=1, feet=False)))
    assert robot.legs[0].foot_radius == pytest.approx(0.02, abs=1e-5)
    assert standing(robot)["calf1_tip"] == pytest.approx([0.2, 0.11, 0.02], abs=1e-5)
    assert "has no foot link" in caplog.text


def test_the_profile_gives_the_feet_as_offsets(tmp_path, caplog):
    write(tmp_path / "w.urdf", walker(feet=False))
    tips = ", ".join(f"{{link: calf{n}, offset: [0, 0, -0.24], name: toe{n}}}" for n in range(4))
    robot = lk.load(write(tmp_path / "w.yaml", f"version: 1\nurdf: w.urdf\ntips: [{tips}]"))
    assert [leg.tip for leg in robot.legs] == ["toe1", "toe0", "toe3", "toe2"]
    assert robot.joints["toe0_joint"].origin[:3, 3].tolist() == [0, 0, -0.24]
    assert robot.floating
    assert not caplog.text


def test_naming_one_tip_leaves_the_legs(tmp_path):
    write(tmp_path / "w.urdf", walker())
    robot = lk.load(write(tmp_path / "w.yaml", "version: 1\nurdf: w.urdf\ntips: [foot2]"))
    assert (robot.tips, len(robot.legs)) == (("foot2",), 4)


def test_an_arm_on_the_back_and_a_linkage_are_no_legs(tmp_path):
    parts = '<link name="a0"/><link name="a1"/><link name="a2"/><link name="rod"/>'
    for parent, child in ("trunk", "a0"), ("a0", "a1"), ("a1", "a2"):
        parts += joint(f"to_{child}", "continuous", parent, child, '<origin xyz="0 0 0.05"/>')
    parts += joint("to_rod", "continuous", "thigh0", "rod", '<mimic joint="to_calf0"/>')
    robot = lk.load(write(tmp_path / "w.urdf", extended(walker(), parts)))
    assert robot.tips == ("foot0", "foot1", "foot2", "foot3", "a2")
    assert [leg.tip for leg in robot.legs] == ["foot1", "foot0", "foot3", "foot2"]


def test_the_base_type(tmp_path):
    def floats(text, **options):
        return lk.load(write(tmp_path / "w.urdf", text), **options).floating

    hung = extended(walker(), joint("rope", "fixed", "world", "trunk"))
    assert floats(walker())
    assert floats(hung, base="floating")
    assert not floats(hung)
    assert not floats(walker(), base="fixed")
    assert not floats(walker(xs=(0.2,)))
    assert not floats(ARM)


@pytest.mark.parametrize("part", ["thigh0", "calf0"])
def test_a_leg_with_a_wrong_axis_is_still_a_leg(tmp_path, part):
    text, count = re.subn(rf'(<child link="{part}"/>.*?<axis xyz=")[^"]*', r"\g<1>0 0 1", walker())
    robot = lk.load(write(tmp_path / "w.urdf", text))
    assert count == 1
    assert [leg.tip for leg in robot.legs] == ["foot1", "foot0", "foot3", "foot2"]


WHEEL = '<collision><geometry><cylinder radius="0.05" length="0.02"/></geometry></collision>'


def limbs(places, parent="base", last=""):
    """Limbs of two joints about z, each of which ends in the shape `last` or else in a frame."""
    parts = ""
    for n, place in enumerate(places):
        parts += f'<link name="a{n}"/><link name="b{n}">{last}</link>'
        step = '<origin xyz="0.03 0 0"/><axis xyz="0 0 1"/>'
        parts += joint(f"a{n}", "continuous", parent, f"a{n}", step.replace("0.03 0 0", place))
        parts += joint(f"b{n}", "continuous", f"a{n}", f"b{n}", step)
        if not last:
            parts += f'<link name="c{n}"/>' + joint(f"c{n}", "fixed", f"b{n}", f"c{n}", step)
    return parts


CORNERS = ["0 .1 .1", "0 .1 -.1", "0 -.1 .1", "0 -.1 -.1"]
WRIST = '<link name="palm"/>' + joint("wrist", "continuous", "tool", "palm")


@pytest.mark.parametrize(
    ("parts", "legs"),
    [
        (limbs(CORNERS), 4),
        (limbs(CORNERS, last=WHEEL), 0),
        (limbs(["0 .03 0", "0 -.03 0", ".01 .01 0", ".01 -.01 0"]), 0),
        (limbs([f"0 0 {z}" for z in (0, 0.02, 0.04, 0.06)]), 0),
        (WRIST + limbs(CORNERS, "palm"), 0),
        (re.sub(r'"a(\d)"', r'"finger\1"', limbs(CORNERS)), 0),
    ],
    ids=["legs", "casters", "a gripper's linkage", "fingers in a row", "on an arm", "named"],
)
def test_casters_and_fingers_are_no_legs(tmp_path, parts, legs):
    robot = lk.load(write(tmp_path / "r.urdf", extended(ARM, parts)))
    assert (len(robot.legs), robot.floating) == (legs, bool(legs))
