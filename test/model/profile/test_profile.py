from pathlib import Path
from xml.sax.saxutils import quoteattr

import pytest
import yaml

import legkin_ros as lk
from legkin_ros.control.trace import write_trace
from legkin_ros.derive.load import inspect
from legkin_ros.derive.starter import write_profile
from legkin_ros.model.files import read_table, read_yaml
from legkin_ros.model.parts import Servo
from legkin_ros.model.profile.calibration import update_calibration
from legkin_ros.model.profile.profile import Profile
from support.models import ARM, arm_profile, place, write

VERSION_1 = Path(__file__).parents[1] / "version_1"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_as_windows_saves_it(tmp_path, encoding):
    arm_profile(tmp_path / "my robot" / "urdf")
    text = "# 90°\r\nversion: 1\r\nurdf: urdf\\ARM.urdf\r\nhome: {elbow: 1e-1}\r\nservos:\r\n"
    robot = lk.load(write(tmp_path / "my robot" / "Arm.YML", text.encode(encoding)))
    assert robot.home["elbow"] == 0.1


def test_names_and_numbers_are_read_as_typed(tmp_path):
    text = """version: 1
home: {08: 1, on: 2, 1.10: 3}
hardware:
  buses: {main: {protocol: feetech, port: /dev/ttyUSB0}}
  joints:
    a: &servo {bus: main, id: 010, sign: "-1"}
    b: {<<: *servo, id: 0x0B}
"""
    profile = read_yaml(write(tmp_path / "p.yaml", text), Profile)
    assert profile.home == {"08": 1, "on": 2, "1.10": 3}
    assert [(e.id, e.sign) for e in profile.hardware.joints.values()] == [(10, -1), (11, -1)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("servo: {kp: 1}", "line 3, servo: unknown key; did you mean 'servos'"),
        ("servos:\n  joints:\n    elbow: {kpp: 1}", "line 5, .*kpp: unknown key; .* 'kp'"),
        ("servos: {kp: 1,5}", "decimals with a point"),
        ("servos:\n  kp: 1,5", "line 4, servos.kp: is '1,5'"),
        ("servos: {kp: true}", "servos.kp: is 'true'"),
        ("servos:\n  kp:", "servos.kp: is empty"),
        ("standing_height:", "standing_height: is empty; give it a value"),
        ("gait:\n  period:  # later", "gait.period: is empty"),
        ("tips: [" + "tool, " * 201 + "]", "at most 200"),
        ("base:\xa0fixed\nup: +z", "non-breaking"),
        ("servos: {kp: -1}", "greater than 0"),
        ("servos: {joints: {elbo: {kp: 1}}}", "no joint 'elbo' in arm; did you mean 'elbow'"),
        ("home: {elbow: .nan}", "home.elbow"),
        ("home: {elbow: nan}", "finite"),
        ("home: {elbow: 90}", "home.elbow: is 90; its limits are -2 to 2 rad"),
        ("home: {mount: 0}", "no joint 'mount'"),
        ("home: {elbow: 1}\nhome: {elbow: 0}", "line 4: 'home' is given twice"),
        ("home:\n\telbow: 1", "line 4: .*not tabs"),
        ("tips: [tol]", "no link 'tol' in arm; did you mean 'tool'"),
        ("tips: [{link: lower, offset: [0, 0, 0], name: tool}]", "'tool' is taken"),
        ("standing_height: 0.3", "needs four legs"),
        ("standing_height: 0.3\nstance: 0.5", "not both"),
        ("up: +z\nforward: -z", "different axes"),
        ("xacro_args:\n  length: 0,3", "decimal point"),
        ("xacro_args: {length: 0.3}", "no argument 'length'"),
        ("dh: {rows: [{a: 1}]}", "urdf or dh, not both"),
        ("home: &a {elbow: *a}", "nests too deeply"),
        ("tips: " + "[" * 600, "nests too deeply"),
        ("#" * 250_001, "over the limit"),
    ],
    ids=lambda value: value[:30],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(lk.LegkinError, match=rf"arm\.yaml: .*{message}"):
        lk.load(arm_profile(tmp_path, text))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "version: is missing"),
        ("version: 2", "reads version 1"),
        ("- 1", "keys with values"),
        ("version: 1", "give urdf, mjcf or dh"),
        ("version: 1\nurdf: gone.urdf", "no file 'gone.urdf'"),
        ("version: 1\n# 90°".encode("cp1252"), "line 2: is not UTF-8"),
    ],
)
def test_files_that_are_no_profile(tmp_path, data, message):
    with pytest.raises(lk.LegkinError, match=message):
        lk.load(write(tmp_path / "p.yaml", data))


def test_aliases_cannot_grow_without_bound(tmp_path):
    levels = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(6))
    with pytest.raises(lk.LegkinError, match="over 100000 values"):
        read_yaml(write(tmp_path / "p.yaml", f"a0: &a0 1\n{levels}"), Profile)


def test_a_faulty_key_does_not_hide_other_faults(tmp_path):
    found = inspect(arm_profile(tmp_path, "bass: fixed\nservos: {kp: x}\nhome: {elbow: 9}"))
    assert [problem.code for problem in found.problems] == ["profile", "profile", "bad-home"]


def test_version_1_files_open_whole():
    """These files stand for users' own: never edit them to make this pass."""
    arm = lk.load(VERSION_1 / "arm.yaml")
    assert (arm.name, arm.floating, arm.tips) == ("bench arm", False, ("nib", "slide"))
    assert arm.home == {"shoulder": 0.25, "elbow": 1.5, "lift": 0.01}
    assert arm.servos == {
        "shoulder": Servo(300, 12, "black_box", 0.045),
        "elbow": Servo(100, 5, "black_box", 0.03),
        "lift": Servo(100, 5, "position", 0.03),
    }
    assert place(arm, "nib", [0.02, 0, 0]) == pytest.approx([0.282 + 0.203, 0.001, 0.03])
    assert (arm.calibration.joints["elbow"].sign, arm.calibration.joints["elbow"].zero) == (-1, 1.4)
    assert (arm.profile.paper.center, arm.profile.paper.size) == ((0.3, 0.1), (0.1, 0.15))
    assert arm.profile.paper.lift.up == 0.01
    entry = arm.profile.hardware.joints["elbow"]
    assert (entry.bus, entry.id, entry.sign, entry.zero, entry.gear) == ("main", 2, 1, 0.1, 2)
    assert arm.profile.hardware.buses["main"].baud == 57600

    dog = lk.load(VERSION_1 / "dog.yaml")
    assert (dog.floating, dog.mass, dog.base_pose[2, 3]) == (True, 9, pytest.approx(0.3))
    assert dog.profile.gait.period == 0.4

    table = lk.load(VERSION_1 / "table.yaml")
    assert place(table, table.tips[0], [0, 0]) == pytest.approx([1, 0, 0.5])


def test_version_1_settings_keep_their_names_and_meaning():
    robot = lk.load(VERSION_1 / "tuned.yaml")
    given = yaml.safe_load(robot.source.read_bytes())
    assert robot.profile.model_dump(mode="json", exclude_unset=True) == given
    assert robot.base_pose[2, 3] == pytest.approx(0.75 * 0.44 + 0.02)
    assert robot.servos["RR_knee"].kp == pytest.approx(10 * 12 * 9.81 / 4 * 0.44, abs=0.6)
    table = robot.profile.hardware
    assert [table.gear(joint) for joint in table.joints] == [6.33, 1, 1]
    assert {(entry.sign, entry.zero) for entry in table.joints.values()} == {(1, 0)}


@pytest.mark.parametrize(
    "text",
    [
        "hardware: {buses: {}, joints: {elbow: {bus: a, id: 1, zero: -1e308}}}",
        "hardware: {buses: {}, joints: {elbow: {bus: a, id: 1, gear: 1e-320}}}",
        "tips: [{link: tool, offset: [0, 1e200, 0]}]",
        "servos: {kp: 1e300}",
        "home: {elbow: 1e10}",
    ],
)
def test_absurd_numbers_are_refused_with_their_line(tmp_path, text):
    with pytest.raises(lk.LegkinError, match=r"line 3.*1e[-+]09"):
        lk.load(arm_profile(tmp_path, text))


@pytest.mark.parametrize("name", ["<<", "=1+1", "'=x", "-", "@a", "null", "a: b #"])
def test_any_joint_name_stays_text(tmp_path, name):
    model = write(tmp_path / "m.urdf", ARM.replace('"elbow"', quoteattr(name)))
    write_profile(lk.load(model), tmp_path / "p.yaml")
    update_calibration(lk.load(tmp_path / "p.yaml"), {name: {"lag": 0.25}})
    assert lk.load(tmp_path / "p.yaml").calibration.joints[name].lag == 0.25
    write_trace(tmp_path / "t.csv", [name, "x"], [[1, 2]])
    assert (tmp_path / "t.csv").read_text()[0] not in "=+-@"
    assert read_table(tmp_path / "t.csv", [name])[0][name] == 1
