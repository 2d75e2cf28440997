"""`make demo`: the nodes as separate processes, judged by `joint_states`.  demo.py FOLDER"""

import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from geometry_msgs.msg import Point
from matplotlib.axes import Axes
from sensor_msgs.msg import JointState

import legkin_ros as lk
from legkin_ros.action import Draw
from legkin_ros.errors import JobError
from legkin_ros.model.transforms import Array
from legkin_ros.msg import Target
from legkin_ros.nodes.bringup.processes import started
from legkin_ros.nodes.bringup.wiring import SimOptions, sim_processes
from legkin_ros.nodes.conversions import seconds
from legkin_ros.nodes.probe import Probe, private_probe
from legkin_ros.plots.style import new_figure, save
from legkin_ros.srv import Move

FOOT, TARGET = "FR_toe", (0.25, -0.16, -0.20)
WORD = "legkin"
MM = 1e3


@contextmanager
def nodes(robot: str, log: Path, **arguments: str) -> Iterator[tuple[Probe, deque[JointState]]]:
    options = SimOptions.parse({"robot": robot, "state_publisher": "false", **arguments})
    with (
        private_probe() as probe,
        log.open("a") as output,
        started(options, sim_processes, probe.env, output) as processes,
    ):
        probe.check = processes.check
        states = probe.listen(JointState, "joint_states")
        probe.until(lambda: states)
        yield probe, states


def tip_path(robot: str, tip: str, states: deque[JointState]) -> Array:
    chain = lk.Chain(lk.load(robot), tip)
    rows = [[m.position[m.name.index(name)] for name in chain.joint_names] for m in states]
    return chain.fk(rows)[:, :3, 3]


def move_foot(engine: str, log: Path, axes: Axes, style: str) -> bool:
    with nodes("a1", log, base="fixed", engine=engine) as (probe, states):
        x, y, z = TARGET
        answer = probe.call(Move, "move", targets=[Target(tip=FOOT, position=Point(x=x, y=y, z=z))])
        if answer.status:
            raise JobError(answer.message)
        end = seconds(states[-1].header.stamp) + answer.duration + 1.0
        probe.until(lambda: seconds(states[-1].header.stamp) > end)
    path = tip_path("a1", FOOT, states)
    error = float(np.linalg.norm(path[-1] - TARGET)) * MM
    print(f"hanging A1 in {engine}: {FOOT} ends {error:.4f} mm from {TARGET}")
    axes.plot(*path[:, [0, 2]].T * MM, style, label=f"{engine}: {error:.4f} mm off")
    return error < 1.0


def draw(robot: str, log: Path, axes: Axes, **goal: str) -> bool:
    with nodes(robot, log) as (probe, states):
        result = probe.result(probe.send_goal(Draw, "draw", **goal).get_result_async()).result
    if not result.success:
        raise JobError(result.message)
    errors = f"{result.rms_error * MM:.3f} mm rms, {result.max_error * MM:.3f} mm at worst"
    (what,) = goal.values()
    print(f"{robot} draws {what!r} in {result.duration:.1f} s: {errors}")
    path = tip_path(robot, "pen", states) * MM
    axes.plot(*path[:, :2].T, color="0.8", linewidth=0.8)
    path[path[:, 2] > path[:, 2].min() + 0.5] = np.nan  # the pen is up
    axes.plot(*path[:, :2].T, color="#12358f")
    axes.set(title=f"{robot}\n{errors}", xlabel="x (mm)", ylabel="y (mm)")
    return result.max_error * MM < 0.2


def main(folder: Path) -> bool:
    folder.mkdir(parents=True, exist_ok=True)
    log, picture = folder / "demo.log", folder / "demo.png"
    log.write_text("")
    print(f"Starting the nodes; the first start compiles the solver. Their output is in {log}")
    figure = new_figure(12.0, 4.2)
    foot, square, word = figure.subplots(1, 3)
    passed = [
        move_foot("mujoco", log, foot, "-"),
        move_foot("pybullet", log, foot, "--"),
        draw("pen_arm", log, square, shape="square"),
        draw("plotter", log, word, text=WORD),
    ]
    foot.plot(TARGET[0] * MM, TARGET[2] * MM, "k+", markersize=12, label="target")
    foot.set(title=f"a1\n{FOOT} through move", xlabel="x (mm)", ylabel="z (mm)")
    foot.legend(loc="lower right", fontsize=9)
    for axes in figure.axes:
        axes.set_aspect("equal", adjustable="datalim")
    save(figure, picture)
    print(f"Measured from joint_states. The picture is {picture}")
    return all(passed)


if __name__ == "__main__":
    try:
        sys.exit(0 if main(Path(sys.argv[1])) else "an error is larger than it should be")
    except JobError as error:
        sys.exit(f"the demo failed: {error}")
