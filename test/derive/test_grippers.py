import math

import pytest

import legkin_ros as lk
from support.models import PYBULLET_DATA, write


def arm(*extra, last="grip", jaw="moving"):
    """Pan, lift and elbow, and then a hinge 0.1 m out along the hand."""
    parts = [("pan", "base", "l1", "0 0 .05", "0 0 1"), ("lift", "l1", "l2", "0 0 .05", "0 1 0")]
    parts += [("elbow", "l2", "hand", "0 0 .15", "0 1 0"), (last, "hand", jaw, ".1 0 .02", "0 1 0")]
    text = "".join(
        f'<joint name="{name}" type="revolute"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{xyz}"/><axis xyz="{axis}"/>'
        f'<limit lower="{-1.5 if name == last else -2.8}" upper="{0.1 if name == last else 2.8}" '
        'effort="2" velocity="5"/></joint>'
        for name, parent, child, xyz, axis in parts
    )
    text += f"""<link name="base"/><link name="l1"/><link name="l2"/>
    <link name="hand"><collision><origin xyz=".09 0 0"/><geometry><box size=".18 .01 .01"/>
    </geometry></collision></link><link name="{jaw}"><collision><origin xyz=".04 0 0"/>
    <geometry><box size=".08 .01 .01"/></geometry></collision></link>"""
    for name, xyz in extra:
        text += f"""<link name="{name}"/><joint name="to_{name}" type="fixed"><origin xyz="{xyz}"/>
        <parent link="hand"/><child link="{name}"/></joint>"""
    return f'<robot name="r">{text}</robot>'


TOOL = ("tool0", ".18 0 0")


@pytest.fixture
def loaded(tmp_path):
    def load(urdf, profile=""):
        write(tmp_path / "r.urdf", urdf)
        return lk.load(write(tmp_path / "r.yaml", f"version: 1\nurdf: r.urdf\n{profile}"))

    return load


@pytest.mark.parametrize("last", ["grip", "joint4"])
def test_the_tip_is_the_tools_frame_and_not_a_jaw_or_a_camera(loaded, last):
    robot = loaded(arm(TOOL, ("camera_link", ".2 0 .1"), ("fingertip", ".19 0 0"), last=last))
    assert robot.tips == ("tool0",)
    gripper = robot.gripper
    assert (gripper.joint, gripper.palm, gripper.fingers) == (last, "hand", ("moving",))
    assert (gripper.closed, gripper.open) == pytest.approx((0.1, -1.3))
    assert gripper.effort == pytest.approx(6 * math.hypot(0.08, 0.02), abs=0.01)
    assert list(lk.Chain(robot).axis) == [1, 0, 0]


def test_a_hand_with_no_tool_frame_gets_one_at_its_fixed_jaws_end(loaded, caplog):
    robot = loaded(arm())
    assert robot.path(robot.tips[0])[-1].origin[:3, 3] == pytest.approx([0.18, 0, 0])
    assert "no tool frame" in caplog.text


@pytest.mark.parametrize(("last", "jaw"), [("joint4", "link4"), ("gripper_pitch", "gripper")])
def test_a_wrist_is_no_jaw(loaded, last, jaw):
    robot = loaded(arm(("camera_link", ".2 0 .1"), last=last, jaw=jaw))
    assert (robot.tips, robot.gripper) == ((jaw,), None)


def test_the_profile_says_what_the_model_does_not(loaded):
    robot = loaded(
        arm(last="joint4"),
        "gripper: {joint: joint4, open: -1, effort: 0.3}\n"
        "tips: [{link: hand, offset: [0.17, 0, 0], axis: -z, name: pen}]",
    )
    gripper = robot.gripper
    assert (gripper.open, gripper.closed, gripper.effort, gripper.tip) == (-1, 0.1, 0.3, "pen")
    assert list(lk.Chain(robot).axis) == [0, 0, -1]


@pytest.mark.parametrize(
    ("profile", "words"),
    [
        ("gripper: {joint: grips}", "did you mean 'grip'"),
        ("gripper: {open: 45}", "-1.5 to 0.1 rad"),
        ("gripper: {open: 0, closed: 0}", "open where it is closed"),
        ("gripper: {effort: 3}", "2 N·m"),
        ("gripper: {joint: elbow}", "give both open and closed"),
        ("tips: [{link: hand, axis: down}]", "or a vector"),
        ("tips: [{link: hand, axis: [0, 0, 0]}]", "length"),
    ],
)
def test_settings_that_cannot_be_meant_are_refused(loaded, profile, words):
    with pytest.raises(lk.LegkinError, match=words):
        loaded(arm(TOOL), profile)


@pytest.mark.parametrize(
    ("file", "joint", "closed"),
    [
        ("franka_panda/panda.urdf", "panda_finger_joint1", 0.0),
        ("xarm/xarm6_with_gripper.urdf", "drive_joint", 0.85),
    ],
)
def test_published_hands_close_the_way_their_makers_say(file, joint, closed):
    robot = lk.load(PYBULLET_DATA / file)
    assert (robot.gripper.joint, robot.gripper.closed) == (joint, closed)
    assert list(lk.Chain(robot).axis) == [0, 0, 1]


def test_the_effort_allows_for_the_friction_of_every_finger(loaded):
    rubbing = '<dynamics friction="0.1"/></joint>'
    twin = '<link name="twin"/><joint name="twin" type="continuous"><parent link="hand"/>'
    twin += f'<child link="twin"/><mimic joint="grip" multiplier="-2"/>{rubbing}</robot>'
    urdf = arm(TOOL).replace('velocity="5"/></joint>', f'velocity="5"/>{rubbing}')
    effort = loaded(urdf.replace("</robot>", twin)).gripper.effort
    assert effort == pytest.approx(6 * math.hypot(0.08, 0.02) + 0.1 + 2 * 0.1, abs=0.01)
