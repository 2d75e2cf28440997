import numpy as np
import pytest

from legkin_ros.connection.rig import run_drawing
from legkin_ros.control.clock import ClockPace
from legkin_ros.control.controller import Controller
from legkin_ros.drawing.request import Request, plan_drawing
from legkin_ros.errors import JobError
from legkin_ros.jobs.draw_pieces import Drawing
from legkin_ros.sim.simulator import Simulator
from support.drawing import SQUARE, bundled, distances, simulate


@pytest.mark.parametrize(("speed", "rms_mm", "max_mm"), [(0.08, 3.93, 4.08), (0.16, 7.75, 8.15)])
def test_the_plain_square_trails_by_the_servo_lag(speed, rms_mm, max_mm):
    plan, ink = simulate(bundled("pen_arm"), shape="square", plain=True, speed=speed)
    assert plan.duration == pytest.approx(0.64 / speed)
    assert (ink.rms_error * 1e3, ink.max_error * 1e3) == pytest.approx((rms_mm, max_mm), rel=0.01)


def test_pybullet_trails_as_mujoco_does():
    _, ink = simulate(bundled("pen_arm"), "pybullet", shape="square", plain=True, speed=0.16)
    assert ink.rms_error == pytest.approx(7.75e-3, rel=0.15)


@pytest.mark.parametrize(
    ("name", "engine", "worst"), [("pen_arm", "mujoco", 1e-4), ("plotter", "pybullet", 3e-4)]
)
def test_the_compensated_square(name, engine, worst):
    plan, ink = simulate(bundled(name), engine, shape="square")
    assert plan.duration <= 8.5
    assert ink.max_error <= worst
    assert engine == "pybullet" or ink.rms_error <= 3e-5
    assert distances(ink.pen, [SQUARE]).max() <= worst
    assert distances(SQUARE, [ink.pen[:, :2]]).max() <= worst


def test_the_compensated_circle():
    _, ink = simulate(bundled("pen_arm"), shape="circle")
    assert ink.max_error <= 1e-4
    assert np.abs(np.linalg.norm(ink.pen[:, :2] - (0.32, 0.10), axis=1) - 0.07).max() <= 1e-4


def test_a_line_of_text_with_the_pen_up_between_strokes():
    plan, ink = simulate(bundled("plotter"), text="Qj!", text_height=0.015)
    assert ink.max_error <= 1e-4
    low = ink.pen[ink.pen[:, 2] < 0.004]
    assert distances(low[::5], plan.strokes).max() <= 1e-4
    assert ink.pen[:, 2].max() > 0.0049


def test_an_interrupt_brakes_and_lifts_the_pen():
    robot = bundled("plotter")

    def interrupt(fraction):
        if fraction > 0.4:
            raise KeyboardInterrupt

    with Simulator(robot) as simulator:
        controller = Controller(robot, simulator, simulator.dynamics)
        controller.enable()
        with pytest.raises(KeyboardInterrupt):
            run_drawing(controller, plan_drawing(robot, Request("square")), interrupt)
        pen = simulator.link_pose("pen")[:3, 3]
        assert simulator.now() < 6 and not controller.running
    assert pen[2] == pytest.approx(0.005, abs=1e-4) and distances([pen], [SQUARE])[0] < 1e-4


def test_pieces_are_sent_two_seconds_early_and_never_late():
    starts, plan = [], plan_drawing(bundled("plotter"), Request("square"))
    drawing = Drawing(plan, 100.0, lambda _, start: starts.append(start))
    drawing.feed(99.5)
    drawing.feed(101.5)
    with pytest.raises(JobError, match=r"fell 0\.5 s behind"):
        drawing.feed(104.5)
    assert starts == pytest.approx([100, 101, 102, 103])


def test_a_lost_piece_is_noticed_before_the_next_one_starts():
    robot = bundled("plotter")
    plan = plan_drawing(robot, Request("square"))
    with Simulator(robot) as simulator:
        controller = Controller(robot, simulator, simulator.dynamics)
        controller.enable()
        drawing = Drawing(plan, 0, lambda points, at: at == 3 or controller.submit(points, "", at))
        with pytest.raises(JobError, match="left the plan"):
            for _ in range(250):
                drawing.feed(simulator.now())
                controller.run(0.02)
                drawing.check(simulator.now(), controller.command)
        assert 3 < simulator.now() < 3.3


@pytest.mark.parametrize(("factor", "ahead"), [(0.5, 2), (1, 2), (3, 6), (100, 16), (0, 16)])
def test_pieces_go_earlier_to_a_clock_that_races_or_is_stepped(factor, ahead):
    pace = ClockPace()
    for real_time in np.arange(50) * 0.02:
        pace.observe(7 + factor * real_time, real_time)
    assert pace.ahead == pytest.approx(ahead)
