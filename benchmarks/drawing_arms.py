"""Arms of five and six joints on ideal servos, and where an engine has their pens."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

import legkin_ros as lk
from legkin_ros.connection.connection import Connection
from legkin_ros.drawing.arm import PenArm

TOUCH = 2e-4  # m

# Standard DH rows of d, a and alpha; and a home pose with the pen well above the table.
_ARMS = {
    "five joints": ([(0.12, 0, 90), (0, 0.2, 0), (0, 0.2, 0), (0, 0, 90), (0.1, 0, 0)],
                    [0, 1.3, -1.3, 0.3, 0]),
    "six joints": ([(0.12, 0, 90), (0, 0.22, 0), (0, 0, 90), (0.22, 0, -90), (0, 0, 90),
                    (0.1, 0, 0)], [0, 1.3, 0.2, 0, -1.2, 0]),
}  # fmt: skip
_PAPERS = {
    "table": {"center": [0.25, 0.0], "height": 0.0},
    "easel": {"center": [0.34, 0.0], "height": 0.15, "rpy": [0, -np.pi / 6, 0]},
    "wall": {"center": [0.40, 0.0], "height": 0.14, "rpy": [np.pi / 2, 0, -np.pi / 2]},
}


def profile(folder: Path, arm: str = "five joints", paper: str = "table") -> Path:
    """Write into `folder` the profile of that `arm` with that `paper`."""
    rows, home = _ARMS[arm]
    table = [{"d": d, "a": a, "alpha": alpha, "lower": -170, "upper": 170} for d, a, alpha in rows]
    sections = {
        "version": 1,
        "dh": {"degrees": True, "rows": table},
        "home": {f"joint{number}": q for number, q in enumerate(home, 1)},
        "paper": _PAPERS[paper] | {"size": [0.17, 0.17]},
    }
    (path := folder / f"{arm} {paper}.yaml").write_text(yaml.safe_dump(sections))
    return path


@contextmanager
def tracked(robot: lk.Robot, **options: object) -> Iterator[tuple[Connection, list[np.ndarray]]]:
    """`robot` opened with these `options`, and a list that gets its pen's place at each cycle."""
    pen, track = PenArm(robot).pen, []
    with (
        lk.connect(robot, **options) as arm,
        arm.listening(lambda _: track.append(arm.simulator.link_pose(pen)[:3, 3].copy())),
    ):
        yield arm, track


def ink(robot: lk.Robot, track: list[np.ndarray]) -> np.ndarray:
    """The points of `track` that mark the paper of `robot`, in paper coordinates."""
    paper = robot.profile.paper
    turn = Rotation.from_euler("xyz", paper.rpy).as_matrix()
    spots = (np.array(track) - (*paper.center, paper.height or 0.0)) @ turn
    on_it = (spots[:, 2] < TOUCH) & (np.abs(spots[:, :2]) < np.multiply(paper.size, 0.6)).all(1)
    return spots[on_it] + (*paper.center, 0.0)


def along(strokes: list[np.ndarray], step: float = 2e-6) -> np.ndarray:
    """Points all along the `strokes`, at most `step` metres apart."""
    lines = [line for stroke in strokes for line in pairwise(stroke)]
    return np.concatenate([np.linspace(a, b, int(np.hypot(*b - a) / step) + 2) for a, b in lines])
