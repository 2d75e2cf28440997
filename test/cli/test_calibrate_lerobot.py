import json

import pytest

import legkin_ros as lk
from legkin_ros.hardware.emulator.lockstep import rehearse
from legkin_ros.hardware.layout import lay_out
from support import owned_arms
from support.cli import legkin
from support.hardware import Wire, go_to, running_emulator, truth
from support.owned_arms import LEROBOT_FILE, ZEROS

TEXT = json.dumps(LEROBOT_FILE, indent=4)


@pytest.fixture
def profile(tmp_path):
    path = tmp_path / "mine.yaml"
    assert legkin("init", "so101", path).code == 0
    path.write_text(path.read_text() + "  reply_timeout: 1\n")
    return path


def imported(profile, content, *options):
    path = profile.with_name("arm.json")
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return legkin("calibrate", "lerobot", profile, path, *options)


def changed(joint, **values):
    return json.dumps(LEROBOT_FILE | {joint: LEROBOT_FILE[joint] | values})


def zeros(outcome):
    return {name: found["zero"] for name, found in outcome.json["joints"].items()}


def test_an_owner_goes_from_init_through_the_servos_calibration_to_a_move(profile, tmp_path):
    with running_emulator(owned_arms.so101(), tmp_path) as emulator:
        wire, port = Wire(emulator, "feetech"), ("--port", tmp_path / "port")
        new = legkin("calibrate", "lerobot", profile, *port)
        owned_arms.as_lerobot_leaves_an_so101(emulator.lines[0].chain.servos)
        stale = imported(profile, changed("elbow_flex", homing_offset=44), *port)
        outcome = legkin("calibrate", "lerobot", profile, *port, "--json")
    assert new.code == 2 and "holds no lerobot calibration" in new.err
    assert stale.code == 2 and "elbow_flex has homing_offset 43, not 44" in stale.err
    assert zeros(outcome) == pytest.approx(ZEROS, abs=1e-4) and not outcome.err
    assert "the zero of wrist_roll is not known" in outcome.json["notes"][0]
    assert wire.bytes and wire.writes() == []
    with rehearse(lk.load(profile), emulated=owned_arms.so101()) as rig:
        owned_arms.as_lerobot_leaves_an_so101(rig.emulator.lines[0].chain.servos)
        rig.controller.enable()
        go_to(rig.controller, goal := [0.4, -0.3, 0.3, 0.8, 0.5, 1.0])
        rig.controller.run(1.2)
        assert truth(rig) == pytest.approx(goal, abs=0.03)


def test_a_reading_gives_the_angle_that_lerobot_gives(profile):
    assert imported(profile, TEXT).code == 0
    lift = lay_out(lk.load(profile))[0].channels[1]
    assert lift.position((2500 - 2048) * 6.283185 / 4096) == pytest.approx(0.8193, abs=3e-4)


@pytest.mark.parametrize(
    "content",
    [
        TEXT.replace("\n", "\r\n").replace("    ", "\t").encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        json.dumps({f"arm_{name}": entry for name, entry in reversed(LEROBOT_FILE.items())}),
    ],
    ids=["notepad", "powershell", "other names"],
)
def test_a_file_saved_otherwise_gives_the_same_zeros(profile, content):
    outcome = imported(profile, content, "--dry-run", "--json")
    assert zeros(outcome) == pytest.approx(ZEROS, abs=1e-4)
    assert not list(profile.parent.glob("*calibration*"))


def test_a_profiles_own_limits_do_not_move_the_grippers_zero(profile):
    narrow = "limits: {joints: {gripper: {lower: 0.1}, elbow_flex: {upper: 1.0}},"
    profile.write_text(profile.read_text().replace("limits: {", narrow))
    outcome = imported(profile, TEXT, "--json")
    assert zeros(outcome) == pytest.approx(ZEROS, abs=1e-4)
    assert not any("elbow_flex" in note for note in outcome.json["notes"])


def test_a_short_sweep_and_a_swept_wrist_are_doubted(profile):
    content = json.loads(changed("elbow_flex", range_max=2800))
    content["wrist_roll"] |= {"range_min": 200, "range_max": 3900}
    notes = imported(profile, json.dumps(content)).out
    assert "the sweep of elbow_flex is 30° shorter" in notes and "wrist_roll on 0.049" in notes


def test_a_bad_file_is_explained_and_the_calibration_kept(profile):
    saved = profile.with_name("mine.calibration.yaml")
    saved.write_text(before := "version: 1\njoints: {gripper: {zero: 0.5}}\n")
    without_gripper = {name: entry for name, entry in LEROBOT_FILE.items() if name != "gripper"}
    cases = {
        "is empty": "",
        "line 13: is cut short": TEXT[:260],
        "line 1: is not JSON": "version: 1\n",
        "is not JSON text": b"\x89PNG\r\n\x1a\n\xff\xff",
        "is not a lerobot calibration": "[1, 2]",
        "before June 2025": '{"motor_names": ["gripper"], "calib_mode": ["LINEAR"]}',
        "'id' is given twice": TEXT.replace('"id": 3,', '"id": 3, "id": 4,'),
        "shoulder_pan: range_max: is missing": TEXT.replace(',\n        "range_max": 3461', ""),
        "wrist_flex: range_min: is 'x'": changed("wrist_flex", range_min="x"),
        "wrist_flex: range_max: is 5000": changed("wrist_flex", range_max=5000),
        "must be below range_max": changed("wrist_flex", range_min=3300),
        "two joints have the ID 1": changed("gripper", id=1),
        "gripper has the ID 7, but 6": changed("gripper", id=7),
        "no entry for gripper": json.dumps(without_gripper),
        "elbow_flex was swept through only 5°": changed("elbow_flex", range_max=1000),
        "gripper has no ends": changed("gripper", range_min=0, range_max=4095),
    }
    for why, content in cases.items():
        outcome = imported(profile, content)
        assert outcome.code == 2 and why in outcome.err and "arm.json" in outcome.err
    assert saved.read_text() == before


def test_without_servos_it_points_to_lerobots_files(profile, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_LEROBOT_CALIBRATION", str(tmp_path))
    (folder := tmp_path / "robots/so_follower").mkdir(parents=True)
    (folder / "my_arm.json").write_text(TEXT)
    outcome = legkin("calibrate", "lerobot", profile, "--port", tmp_path / "none")
    assert outcome.code == 2 and "no such port" in outcome.err and "my_arm.json" in outcome.err
