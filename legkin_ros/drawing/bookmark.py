"""How far a drawing got, kept in a file so that it can be resumed even after a kill."""

import hashlib
import logging
import os
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from legkin_ros.drawing.arm import PenArm
from legkin_ros.errors import LegkinError
from legkin_ros.model.files import read_yaml, write_atomically
from legkin_ros.model.section import NonNegative, Section
from legkin_ros.model.transforms import Array

_log = logging.getLogger(__name__)


class Place(NamedTuple):
    """All strokes before this one are drawn, and `along` metres of it."""

    stroke: int
    along: float


BEGINNING = Place(0, 0.0)


class BookmarkFile(Section):
    """A `Place`, as it is saved."""

    version: Literal[1]
    stroke: int = Field(ge=0)  # from 0
    along: NonNegative  # m


def distances(stroke: Array) -> Array:
    """How far along the `stroke` each of its points is, in metres."""
    return np.append(0.0, np.cumsum(np.linalg.norm(np.diff(stroke, axis=0), axis=1)))


def remaining(strokes: list[Array], done: Place) -> list[Array]:
    """What is left of the `strokes` after `done`."""
    first, *rest = strokes[done.stroke :]
    along = distances(first)
    cut = [np.interp(done.along, along, column) for column in first.T]
    return [np.vstack([cut, first[along > done.along]]) if done.along else first, *rest]


def describe(strokes: list[Array], done: Place) -> str:
    """The place `done` among the `strokes`, for people."""
    lengths = [distances(stroke)[-1] for stroke in strokes]
    share = (sum(lengths[: done.stroke]) + done.along) / max(sum(lengths), 1e-12)
    x, y = remaining(strokes, done)[0][0]
    return (
        f"stroke {done.stroke + 1} of {len(strokes)}, at ({x:.4f}, {y:.4f}), "
        f"with {share:.0%} of the line drawn"
    )


class Bookmark:
    """That of these `strokes` on this `arm`.

    A `simulated` run has one of its own, so that a rehearsal cannot spoil the real one.
    """

    def __init__(self, arm: PenArm, strokes: list[Array], simulated: bool) -> None:
        self._count, self._failed = len(strokes), False
        # From the paper's middle, so that the paper may be found again in between. The odd
        # offset keeps round numbers away from where rounding errors would change the result.
        points = np.floor((np.concatenate(strokes) - arm.paper.center) * 1e5 + 0.318)
        digest = hashlib.sha256(repr((arm.robot.name, list(map(len, strokes)))).encode())
        digest.update(points.astype("<i8").tobytes())
        state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
        name = f"{digest.hexdigest()[:20]}{'-simulated' * simulated}.yaml"
        self.path = state / "legkin" / "drawings" / name

    def read(self) -> Place:
        """Where to go on from."""
        if not self.path.exists():
            raise LegkinError(
                "there is nothing to resume: no run of this drawing was interrupted on this "
                "robot; give the same drawing and options as before, or start it afresh"
            )
        saved = read_yaml(self.path, BookmarkFile)
        if saved.stroke >= self._count:
            raise LegkinError(f"{self.path}: the drawing has only {self._count} strokes")
        return Place(saved.stroke, saved.along)

    def save(self, done: Place) -> bool:
        """Note that it is drawn up to `done`; whether that worked. A full disk stops no drawing."""
        try:
            if done.stroke >= self._count:
                self.path.unlink(missing_ok=True)
            else:
                text = f"version: 1\nstroke: {done.stroke}\nalong: {done.along:.6f}\n"
                write_atomically(self.path, text)
        except (LegkinError, OSError) as error:
            if not self._failed:
                _log.warning("this drawing cannot be resumed if it is interrupted: %s", error)
            self._failed = True
            return False
        return True
