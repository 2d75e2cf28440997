"""`make demo`: the nodes as separate processes, judged by `joint_states`.  demo.py FOLDER"""

import math
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from matplotlib.axes import Axes
from sensor_msgs.msg import JointState

import legkin_ros as lk
from legkin_ros.action import Draw
from legkin_ros.errors import JobError
from legkin_ros.model.scene import Scene, load_scene
from legkin_ros.model.transforms import Array
from legkin_ros.msg import Target
from legkin_ros.nodes.bringup.processes import started
from legkin_ros.nodes.bringup.wiring import SimOptions, sim_processes
from legkin_ros.nodes.conversions import seconds
from legkin_ros.nodes.probe import Probe, private_probe
from legkin_ros.plots.arm import fit_cube
from legkin_ros.plots.solids import Solids, add_solids, robot_solids, scene_solids
from legkin_ros.plots.style import new_figure, save
from legkin_ros.srv import Move

FOOT, TARGET = "FR_toe", (0.25, -0.16, -0.20)
DESK, PLACE = Path(__file__).parents[1] / "examples/desk.yaml", (0.17, -0.13)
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


def pick(axes: Any) -> bool:
    """Through `lk.connect` and emulated servos, judged by where the physics has the cube."""
    (x, y), way = PLACE, []
    with lk.connect("so101", scene=DESK, emulate=True) as arm:
        with arm.listening(lambda _: way.append(arm.true_pose("cube"))):
            arm.release()
            arm.move_to([0.20, 0.05, 0.06], direction="down")
            arm.move_line([0.20, 0.05, 0.015], direction="down")
            arm.grip()
            arm.move_line([0.20, 0.05, 0.06], direction="down")
            arm.move_to([x, y, 0.06], direction="down")
            # Closing has pushed the cube 5.5 mm towards the fixed jaw.
            arm.move_line([x, y, 0.015] - 0.0055 * arm.pose()[:3, 0], direction="down")
            arm.release()
            arm.move_line([x, y, 0.08], direction="down")
        robot, q = arm.robot, arm.read().position
    error = math.dist(way[-1][:2, 3], PLACE) * MM
    print(f"so101 carries a cube over a wall: it ends {error:.1f} mm from {PLACE}")
    objects = [replace(o, pose=way[-1]) if o.loose else o for o in load_scene(DESK).objects]
    solids = Solids.joined([robot_solids(robot, q), scene_solids(robot, Scene(None, (*objects,)))])
    axes.computed_zorder = False
    add_solids(axes, solids.within(np.full(3, -1.0), np.full(3, 1.0), 0.02))
    axes.plot(*np.array(way)[:, :3, 3].T, color="#c62828", zorder=4)
    fit_cube(axes, solids.faces.reshape(-1, 3))
    axes.view_init(elev=25, azim=15)
    axes.set_title(f"so101\nthe cube ends {error:.1f} mm off")
    return error < 6.0


def main(folder: Path) -> bool:
    folder.mkdir(parents=True, exist_ok=True)
    log, picture = folder / "demo.log", folder / "demo.png"
    log.write_text("")
    print(f"Starting the nodes; the first start compiles the solver. Their output is in {log}")
    figure = new_figure(16.0, 4.2)
    flat = foot, square, word = [figure.add_subplot(1, 4, place) for place in (1, 2, 3)]
    passed = [
        move_foot("mujoco", log, foot, "-"),
        move_foot("pybullet", log, foot, "--"),
        draw("pen_arm", log, square, shape="square"),
        draw("plotter", log, word, text=WORD),
        pick(figure.add_subplot(1, 4, 4, projection="3d")),
    ]
    foot.plot(TARGET[0] * MM, TARGET[2] * MM, "k+", markersize=12, label="target")
    foot.set(title=f"a1\n{FOOT} through move", xlabel="x (mm)", ylabel="z (mm)")
    foot.legend(loc="lower right", fontsize=9)
    for axes in flat:
        axes.set_aspect("equal", adjustable="datalim")
    save(figure, picture)
    print(f"The tips were measured from joint_states. The picture is {picture}")
    return all(passed)


if __name__ == "__main__":
    try:
        sys.exit(0 if main(Path(sys.argv[1])) else "an error is larger than it should be")
    except JobError as error:
        sys.exit(f"the demo failed: {error}")
