import math

import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.derive.load import inspect
from legkin_ros.kinematics.kernels.records import MAX_JOINTS
from legkin_ros.model.parts import Cylinder, Sphere
from legkin_ros.model.tree import MAX_DEPTH
from support.cli import legkin
from support.models import ARM, LIMIT, edited, extended, joint, place, write


@pytest.fixture
def load(tmp_path):
    return lambda text, **options: lk.load(write(tmp_path / "arm.urdf", text), **options)


def test_a_plain_file(load):
    robot = load(ARM)
    assert (robot.joint_names, robot.tips, robot.mass) == (("shoulder", "elbow"), ("tool",), 1)
    assert place(robot, "tool", [0, math.pi / 2]) == pytest.approx([0.3, 0.2, 0.1])
    assert robot.links["tool"].inertial is None


def test_axis_and_origin_have_defaults(load):
    robot = load(edited(ARM, ('<origin xyz="0 0 0.1"/><axis xyz="0 0 1"/>', "")))
    assert place(robot, "tool", [math.pi / 2, math.pi / 2]) == pytest.approx([0.3, 0, 0.2])


def test_extensions_pass_in_silence(load, capfd, caplog):
    text = edited(
        ARM,
        ('name="arm"', 'name="arm" version="1.1" xmlns="http://www.ros.org"'),
        ('<link name="base"/>', '<link name="base" type="x"><contact><a/></contact></link>'),
        (LIMIT, LIMIT + '<safety_controller/><calibration rising="x"/><joint_properties a="1"/>'),
    )
    extras = """<transmission><joint name="elbow"/></transmission><mujoco/><material name="x"/>
        <gazebo><sensor:camera file="$(find gone)"/></gazebo>
        <ros2_control><joint name="elbow"/></ros2_control>"""
    assert load(extended(text, extras)).joint_names == ("shoulder", "elbow")
    assert (*capfd.readouterr(), caplog.text) == ("", "", "")


@pytest.mark.parametrize(
    ("old", "new", "hint"),
    [
        ("<origin", "<orgin", "origin"),
        ("<axis xyz", "<axis xzy", "xyz"),
        ("<axis", "<Axis", "axis"),
    ],
)
def test_a_misspelling_is_a_warning(load, caplog, old, new, hint):
    load(edited(ARM, (old, new)))
    assert f"did you mean {hint!r}" in caplog.text


def test_no_attribute_of_an_origin_is_ignored_in_silence(load, caplog):
    load(edited(ARM, ("<origin", '<origin euler="0 0 1"')))
    assert "'euler' on line 15 is not URDF" in caplog.text


def test_an_origin_as_a_quaternion(load):
    robot = load(edited(ARM, ('xyz="0.3 0 0"', 'xyz="0.3 0 0" quat_xyzw="0 0.7071 0 0.7071"')))
    assert place(robot, "tool", [0, 0]) == pytest.approx([0.3, 0, -0.1])


def test_a_capsule_is_a_cylinder_and_two_balls(load):
    capsule = """<collision><origin xyz="1 0 0" rpy="1.5707963268 0 0"/>
        <geometry><capsule radius="0.1" length="0.6"/></geometry></collision>"""
    robot = load(edited(ARM, ('<link name="base"/>', f'<link name="base">{capsule}</link>')))
    shapes = robot.links["base"].collisions
    assert [shape.geometry for shape in shapes] == [Cylinder(0.1, 0.6), Sphere(0.1), Sphere(0.1)]
    centers = np.array([shape.origin[:3, 3] for shape in shapes])
    assert centers == pytest.approx(np.array([[1, 0, 0], [1, 0.3, 0], [1, -0.3, 0]]), abs=1e-9)


def test_limits(load):
    text = edited(
        ARM,
        ('"revolute"', '"continuous"'),
        (LIMIT, '<limit lower="0" upper="0" effort="0" velocity="0"/>'),
        (LIMIT, '<limit lower="-7" upper="7" effort="5"/>'),
    )
    robot = load(text)
    assert robot.upper.tolist() == [math.inf, 7]
    assert robot.max_effort.tolist() == [math.inf, 5]
    assert [joint.velocity for joint in robot.actuated] == [math.inf, math.inf]


@pytest.mark.parametrize("huge", ["1e16", "1.79769e+308"])
def test_a_converters_huge_limit_is_none(load, huge):
    limit = f'<limit lower="-{huge}" upper="{huge}" effort="{huge}" velocity="{huge}"/>'
    shoulder = load(edited(ARM, (LIMIT, limit))).joints["shoulder"]
    assert {-shoulder.lower, shoulder.upper, shoulder.effort, shoulder.velocity} == {math.inf}


@pytest.mark.parametrize(("rpy", "warned"), [("0 -90 0", True), ("0 1.5708 3", False)])
def test_an_rpy_in_degrees_is_a_warning(load, caplog, rpy, warned):
    load(edited(ARM, ('xyz="0.3 0 0"', f'xyz="0.3 0 0" rpy="{rpy}"')))
    assert ("looks like degrees" in caplog.text) == warned


def test_inertia_is_turned_into_the_links_axes(load):
    origin = f'<inertial><origin xyz="1 2 3" rpy="0 0 {math.pi / 2}"/>'
    inertial = load(edited(ARM, ("<inertial>", origin))).links["upper"].inertial
    assert inertial.center.tolist() == [1, 2, 3]
    assert inertial.inertia == pytest.approx(np.diag([0.003, 0.002, 0.004]))


def test_colours_by_name_or_in_place(load):
    ball = '<visual><geometry><sphere radius="1"/></geometry>'
    ball += '<material name="{}">{}</material></visual>'
    visuals = (
        ball.format("red", "") + ball.format("", '<color rgba="0 1 0 1"/>') + ball.format("?", "")
    )
    text = edited(ARM, ('<link name="base"/>', f'<link name="base">{visuals}</link>'))
    robot = load(extended(text, '<material name="red"><color rgba="1 0 0 1"/></material>'))
    assert [s.rgba for s in robot.links["base"].visuals] == [(1, 0, 0, 1), (0, 1, 0, 1), None]


def test_a_mimic_of_a_fixed_joint_stays_at_its_offset(load, caplog):
    inside = '<axis xyz="0 0 1"/><mimic joint="mount" offset="0.5"/>'
    robot = load(extended(ARM, '<link name="a"/>' + joint("m", "continuous", "lower", "a", inside)))
    assert (robot.joint_names, robot.tips) == (("shoulder", "elbow"), ("tool",))
    assert robot.link_poses([0, 0])["a"][1, 0] == pytest.approx(0.479426, abs=1e-6)
    assert "mimics the fixed joint 'mount'" in caplog.text


def test_a_mimic_of_a_mimic(load):
    first = joint(
        "m1", "continuous", "lower", "a", '<mimic joint="elbow" multiplier="2" offset="1"/>'
    )
    second = joint("m2", "continuous", "a", "b", '<mimic joint="m1" multiplier="-3" offset="5"/>')
    robot = load(extended(ARM, f'<link name="a"/><link name="b"/>{second}{first}'))
    assert robot.positions(np.array([0, 0.5])) == {"shoulder": 0, "elbow": 0.5, "m1": 2, "m2": -1}


def test_a_world_link(load):
    def on(kind):
        mount = joint("w", kind, "world", "base", '<origin xyz="0 0 1"/>')
        return extended(ARM, f'<link name="world"/>{mount}')

    fixed, free, freed = load(on("fixed")), load(on("floating")), load(on("fixed"), base="floating")
    assert (fixed.root, fixed.floating, place(fixed, "upper")[2]) == ("world", False, 1.1)
    assert (free.root, free.floating) == (freed.root, freed.floating) == ("base", True)
    assert not load(on("floating"), base="fixed").floating


FAULTS = [
    (('xyz="0.3 0 0"', 'xyz="nan 0 0"'), "bad-number", "joint 'elbow': <origin> on line 20"),
    (('xyz="0.3 0 0"', 'xyz="0,3 0 0"'), "bad-number", "point for decimals"),
    (('xyz="0.3 0 0"', 'xyz="0.3 0"'), "bad-number", "3 finite numbers"),
    (('xyz="0.3 0 0"', 'xyz="1e999 0 0"'), "bad-number", "finite"),
    (('xyz="0.3 0 0"', 'xyz=""'), "bad-number", "finite"),
    (('value="0.5"', 'value="1_0"'), "bad-number", "link 'upper'"),
    ((LIMIT, LIMIT + '<dynamics damping="-1"/>'), "bad-number", "negative"),
    (('xyz="0.3 0 0"', 'xyz="−0.3 0 0"'), "bad-number", "plain ASCII"),
    (('xyz="0.3 0 0"', 'quat_xyzw="0 0 0 0"'), "bad-number", "not zero"),
    (('xyz="0.3 0 0"', 'rpy="0 0 1" quat_xyzw="0 0 0 1"'), "bad-number", "either rpy or"),
    (('<axis xyz="0 0 2"/>', "<axis><xyz>0 0 1</xyz></axis>"), "bad-element", "<axis xyz="),
    (('<origin xyz="0.3 0 0"/>', "<origin>0.3 0 0</origin>"), "bad-element", "between the tags"),
    (('<origin xyz="0.3 0 0"/>', "<pose>0.3 0 0 0 0 0</pose>"), "bad-element", "is SDF"),
    (('xyz="0 0 2"', 'xyz="0 0 0"'), "zero-axis", "joint 'elbow'"),
    ((LIMIT, ""), "missing-limit", "joint 'shoulder': has no <limit>"),
    (('lower="-2"', 'lower="3"'), "bad-limit", "above upper"),
    (('lower="-2" upper="2"', 'lower="1e20" upper="1e21"'), "bad-limit", "that it can reach"),
    (('name="elbow"', f'name="{"e" * 201}"'), "too-large", "over 200 characters"),
    (('"revolute"', '"planar"'), "unsupported-joint", "'planar'"),
    (('"fixed"', '"floating"'), "unsupported-joint", "joint 'mount'"),
    (('<parent link="upper"/>', '<parent link="uper"/>'), "unknown-link", "did you mean 'upper'"),
    (('<parent link="upper"/>', ""), "bad-element", "no <parent>"),
    (('name="elbow"', 'name="shoulder"'), "duplicate-name", "joint 'shoulder'"),
    (("</robot>", '<link name="tool"/></robot>'), "duplicate-name", "link 'tool'"),
    (("</robot>", '<link name="spare"/></robot>'), "not-a-tree", "link 'spare'"),
    (("</robot>", joint("j", "fixed", "tool", "base") + "</robot>"), "not-a-tree", "loop"),
    (("</robot>", joint("j", "fixed", "tool", "upper") + "</robot>"), "not-a-tree", "loop"),
    (('<parent link="upper"/>', '<parent link="tool"/>'), "not-a-tree", "loop"),
    ((LIMIT, LIMIT + '<mimic joint="elbo"/>'), "bad-mimic", "did you mean 'elbow'"),
    ((LIMIT, LIMIT + '<mimic joint="shoulder"/>'), "bad-mimic", "circle"),
    (("</inertial>", ""), "malformed-xml", "line 7"),
]


@pytest.mark.parametrize(("change", "code", "message"), FAULTS)
def test_each_fault_is_refused(tmp_path, change, code, message):
    path = write(tmp_path / "arm.urdf", edited(ARM, change))
    assert inspect(path).problems[0].code == code
    with pytest.raises(lk.LegkinError, match=rf"arm\.urdf: .*{message}"):
        lk.load(path)
    outcome = legkin("fk", path, "--q", "0,0")
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    outcome = legkin("check", path, "--json")
    assert outcome.code == 2 and code in [finding["code"] for finding in outcome.json["findings"]]


@pytest.mark.parametrize("unclosed", [("</inertial>", ""), ('0.1"/>', '0.1">'), ("</joint>", "")])
def test_one_run_finds_every_fault_even_past_an_unclosed_tag(tmp_path, unclosed):
    text = edited(ARM, unclosed, ('"0.3 0 0"', '"0,3 0 0"'), ('"0 0 2"', '"0 0 0"'))
    found = inspect(write(tmp_path / "arm.urdf", text))
    assert [p.code for p in found.problems] == ["malformed-xml", "bad-number", "zero-axis"]
    assert found.robot.joint_names == ("shoulder", "elbow")


def test_other_xml_is_refused(load):
    with pytest.raises(lk.LegkinError, match="starts with <sdf>"):
        load("<sdf/>")
    with pytest.raises(lk.LegkinError, match="has no links"):
        load("<robot/>")


@pytest.mark.parametrize(
    ("count", "branches", "message"),
    [(1001, 1, "1000 at most"), (130, 1, "over 128 joints"), (202, 9, "over 200 moving")],
)
def test_limits_on_size(load, count, branches, message):
    links = "".join(f'<link name="{n}"/>' for n in range(count))
    joints = "".join(joint(n, "continuous", n // branches, n + 1) for n in range(count - 1))
    with pytest.raises(lk.LegkinError, match=message):
        load(f"<robot>{links}{joints}</robot>")


def test_whatever_loads_fits_in_a_chain():
    assert MAX_DEPTH <= MAX_JOINTS


def test_a_flood_of_faults_is_reported_whole_but_without_hints(tmp_path):
    parts = "".join(joint(f"j{n}", "fixed", "tol", "tool") for n in range(60))
    problems = inspect(write(tmp_path / "arm.urdf", extended(ARM, parts))).problems
    assert [problem.code for problem in problems] == ["unknown-link"] * 60
    assert (problems[0].mend, problems[-1].mend) == ("did you mean 'tool'?", "mend the name")
