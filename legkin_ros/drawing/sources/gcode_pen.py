"""Which moves of a G-code file are made with the pen down.

G-code has no word for that. Plotters use z, in either direction, a spindle or laser output, a
servo's angle, or only the difference between rapid and fed moves. So it is read from the whole
file: the signal that changes most often between moves is the pen's.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from legkin_ros.drawing.sources.trail import Curve
from legkin_ros.model.transforms import Array

_Z, _POWER = 0, 1
Mask = NDArray[np.bool_]


class Block(NamedTuple):
    """A line of G-code that moves in x and y, or changes a signal."""

    curves: list[Curve]  # none if it stays where it is
    end: complex
    rapid: bool
    signals: tuple[float, float, float]  # z, power, and a servo's angle
    pen: int


def inked(blocks: list[Block]) -> list[Block]:
    """Those of `blocks` that leave ink. One without curves leaves a dot."""
    moves = np.array([bool(block.curves) for block in blocks], dtype=bool)
    if not moves.any():
        return []
    rapid = np.array([block.rapid for block in blocks])
    fed = moves & ~rapid
    signals = np.array([block.signals for block in blocks])
    changes = np.count_nonzero(np.diff(signals[moves.argmax() :], axis=0), axis=0)
    channel = int(changes.argmax())
    down = fed
    if changes[channel]:
        levels = signals[:, channel]
        down = _pen_down(levels * _towards_paper(levels, channel, moves, fed), channel, moves)
        if fed.any():
            down &= fed | ~moves
    return [block for block, marks in zip(blocks, down, strict=True) if marks]


def _towards_paper(levels: Array, channel: int, moves: Mask, fed: Mask) -> float:
    """1 if the signal rises to lower the pen, and -1 if it falls."""
    steps, fed = np.diff(levels[moves]), fed[moves]
    if votes := np.sign(steps[~fed[:-1] & fed[1:]]).sum():  # from travel to drawing
        return float(np.sign(votes))
    if channel == _Z:
        return -1.0
    if channel == _POWER and not levels[moves].all():
        return 1.0
    # An angle means nothing by itself, but the first move is the way to the drawing.
    after = np.diff(levels[moves.argmax() :])
    return float(np.sign(after[after != 0][0]))


def _pen_down(pressure: Array, channel: int, moves: Mask) -> Mask:
    """Where the pen has been lowered and is next raised: levels may drift, in relative moves."""
    steps = np.diff(pressure, prepend=pressure[0])
    sizes = np.abs(steps[(steps != 0) & ~moves])
    # Much smaller steps than a lift vary the pressure within a stroke.
    lifts = np.abs(steps) > (np.median(sizes) / 4 if len(sizes) else np.ptp(pressure) / 2)
    stretch, lowering = np.cumsum(lifts), steps[lifts] > 0
    down = (np.append(True, lowering) & np.append(~lowering, True))[stretch]
    if channel == _POWER and np.any(np.trim_zeros(pressure[moves]) == 0) and pressure.max() > 0:
        down = pressure > 0  # it travels with the power off, so any power draws
    # A dot: lowered from where it last travelled and raised again, with no move in between.
    moved = np.bincount(stretch, moves) > 0
    last_move = np.maximum.accumulate(np.where(moves, np.arange(len(moves)), -1))
    dots = lifts & ~moved[stretch] & (stretch < stretch[-1]) & (last_move >= 0)
    return down & (moves | dots & (pressure > pressure[last_move]))
