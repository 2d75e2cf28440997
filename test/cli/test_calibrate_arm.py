import csv
from dataclasses import replace

import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.connection.rig import run_drawing, run_sweep
from legkin_ros.control.trace import write_trace
from legkin_ros.drawing.request import Request, plan_drawing
from legkin_ros.hardware.emulator.lockstep import rehearse
from legkin_ros.sim.simulator import Simulator
from support.cli import legkin
from support.drawing import SQUARE, bundled, distances, own_profile, pen_xy, simulate

# (kd + damping) / kp of the bundled servos
LAGS = {"shoulder": 20.5 / 400, "elbow": 10.5 / 200, "lift": 25 / 3000}


def hobby_plotter(folder):
    """A profile that knows nothing of its servos."""
    return own_profile(folder / "arm.yaml", servos={"input": "black_box", "joints": {}})


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """The emulator's trace of a sweep over the text protocol: its columns, and its rows."""
    robot = lk.load(hobby_plotter(tmp_path_factory.mktemp("sweep")))
    with rehearse(robot, emulated=bundled("plotter"), feed_forward=False) as rig:
        rows = []
        rig.controller.enable()
        rig.emulator.record = rows.append
        run_sweep(rig.controller, robot.joint_names)
        return rig.emulator.trace_columns, np.array(rows)


def worst_error_on_hobby_servos(robot):
    plan = plan_drawing(robot, Request("square"))
    with rehearse(robot, emulated=bundled("plotter")) as rig:
        assert rig.plant.period == 0.02 and not rig.plant.has_feedback
        rows, starts, submit = [], [], rig.controller.submit
        rig.controller.enable()
        rig.controller.submit = lambda *given: (starts.append(given[2]), submit(*given))
        rig.emulator.record = rows.append
        run_drawing(rig.controller, plan)
    rows = np.array(rows)
    times = rows[:, 0] - next(start for start in starts if start is not None)
    errors = np.linalg.norm(pen_xy(rows[:, 1::2]) - plan.goals(times)[:, :2], axis=1)
    return errors[plan.inked(times)].max()


def test_lag_from_the_emulators_trace_corrects_hobby_servos(recording, tmp_path):
    profile = hobby_plotter(tmp_path)
    write_trace(tmp_path / "sweep.csv", *recording)
    assert worst_error_on_hobby_servos(lk.load(profile)) > 4e-3
    run = legkin("calibrate", "lag", profile, "--recording", tmp_path / "sweep.csv", "--json")
    assert run.json["lag_s"] == pytest.approx(LAGS, abs=0.001)
    assert worst_error_on_hobby_servos(lk.load(profile)) <= 5e-4


def test_a_filmed_sweep_may_lack_a_joint_and_some_frames(recording, tmp_path):
    frames = [[f"{t:.3f}", *np.degrees(q).round(3)] for t, *q in recording[1][::8, [0, 1, 3]]]
    for frame in frames[::50]:
        frame[2] = ""
    lines = ["Film 3", "T;Shoulder;Elbow", *(";".join(map(str, frame)) for frame in frames)]
    film = tmp_path / "My Film.CSV"
    film.write_bytes("\r\n".join(lines).replace(".", ",").encode("utf-8-sig"))
    run = legkin("calibrate", "lag", "plotter", "--recording", film, "--dry-run", "--json")
    assert run.json["lag_s"] == pytest.approx({"shoulder": 0.05125, "elbow": 0.0525}, abs=0.002)
    assert "no column for lift" in run.err and run.json["saved"] is None


def test_a_sweep_that_is_read_back_gives_the_lag():
    run = legkin("calibrate", "lag", "plotter", "--json")
    assert run.json["lag_s"] == pytest.approx(LAGS, abs=2e-4) and run.json["saved"] is None


def misbuilt():
    """Links 3 mm and zeros 2° off."""
    robot, (cos, sin) = bundled("plotter"), (np.cos(np.radians(2)), np.sin(np.radians(2)))
    joints = dict(robot.joints)
    for name, growth, turned in (("shoulder", 0, 1), ("elbow", 0.003, 1), ("lift", -0.003, 0)):
        origin = joints[name].origin.copy()
        origin[0, 3] += growth
        if turned:
            origin[:2, :2] = [[cos, -sin], [sin, cos]]
        joints[name] = replace(joints[name], origin=origin)
    return replace(robot, joints=joints)


def true_pen(built, rows):
    """By the engine's own kinematics."""
    with Simulator(built) as simulator:
        return np.array([simulator.reset(q) or simulator.link_pose("pen")[:2, 3] for q in rows])


def worst_miss_of_the_square(profile, built):
    robot = lk.load(profile)
    _, ink = simulate(robot, built=built, shape="square")
    joints = lk.Chain(robot).ik_path(ink.pen[::20]).q  # as they were read
    pen = true_pen(built, joints)
    assert distances(ink.goals, [SQUARE]).max() < 1e-5
    return np.linalg.norm(pen - ink.goals[::20, :2], axis=1).max()


def test_measured_marks_bring_a_misbuilt_arm_onto_the_square(tmp_path):
    profile, table, built = own_profile(tmp_path / "arm.yaml"), tmp_path / "marks.csv", misbuilt()
    assert worst_miss_of_the_square(profile, built) > 0.01
    assert legkin("calibrate", "geometry", profile, table, "--draw").code == 0
    assert "0 marks are measured" in legkin("calibrate", "geometry", profile, table).err

    header, *rows = csv.reader(table.read_text().splitlines())
    marks = true_pen(built, [(float(row[1]), float(row[2]), 0) for row in rows]) * 1e3
    marks += np.random.default_rng(0).normal(0, 0.2, marks.shape)
    filled = [[*row[:5], *mark.round(2)] for row, mark in zip(rows, marks, strict=True)]
    table.write_text("\n".join(",".join(map(str, row)) for row in [header, *filled]))
    run = legkin("calibrate", "geometry", profile, table, "--json")
    assert run.json["lengths_m"] == pytest.approx({"shoulder": 0.303, "elbow": 0.247}, abs=5e-4)
    assert 0.1 < run.json["residual_mm"] < 0.4
    assert worst_miss_of_the_square(profile, built) <= 5e-4

    kept = table.read_text()
    assert legkin("calibrate", "geometry", profile, table, "--draw").code == 2
    assert table.read_text() == kept


@pytest.mark.parametrize(
    ("command", "table", "message"),
    [
        ("lag", "time,angle\n0,1\n", "no column 't'"),
        ("lag", "t,angle\n0,1\n", "name them shoulder, elbow, lift"),
        ("lag", "t,elbow\n0,1\n2,1\n1,1\n", "line 4: t runs backwards"),
        ("lag", "t,elbow\n0,1\n1,nan\n", "line 3, column 'elbow'"),
        ("lag", "t,elbow\n0,1\n20,1e300\n", "far too large"),
        ("lag", "t,elbow\n0,1\n1e9,2\n", "Is t in seconds?"),
        ("geometry", "shoulder,elbow,x_mm,y_mm\n0,1,300,\n", "line 2 needs both"),
        ("geometry", "shoulder,elbow,x_mm,y_mm\n0,1,300 mm,2\n", "line 2, column 'x_mm'"),
        ("geometry", "shoulder,elbow,x_mm,y_mm\n" + "0,1,3,2\n" * 1001, "for 3 to 1000"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_table_is_named_and_saves_nothing(command, table, message, tmp_path):
    (tmp_path / "table.csv").write_text(table)
    source = ["--recording"] * (command == "lag") + [tmp_path / "table.csv"]
    run = legkin("calibrate", command, own_profile(tmp_path / "arm.yaml"), *source)
    assert run.code == 2 and message in run.err
    assert not list(tmp_path.glob("*calibration*"))
