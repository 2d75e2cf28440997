"""Legs of a path joined into one, with the corners between them rounded."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from legkin_ros.model.transforms import Array
from legkin_ros.motion.curve import SPACING, interpolate, lengths_along


class Stretch(NamedTuple):
    """A part of a path, which begins where the one before it ends."""

    along: Array  # how far each knot is from the first, in the unit of the corners' reaches
    q: Array  # (knots, joints)

    def at(self, distances: Array) -> Array:
        """The joints at these `distances` from its start."""
        return interpolate(distances, self.along, self.q)


def rounding(before: Stretch, after: Stretch, reach: float, units: Array) -> Array:
    """The knots that leave `before` at `reach` from its end, and join `after` at `reach` in.

    The one motion dies away as the other sets in. Between straight lines that is a parabola, and
    it meets curved ones at a tangent too. `units` are the joints' steps that count as a radian.
    """

    def knots(count: int) -> Array:
        t = np.linspace(0, 1, count)
        ending = before.at(before.along[-1] - reach * (1 - t) ** 2)
        return ending + after.at(reach * t**2) - after.q[0]

    return knots(int(4 * lengths_along(knots(5), units)[-1] / SPACING) + 5)


def most_reach(before: Stretch, after: Stretch) -> float:
    """How far from their corner two stretches can be rounded, leaving room for the next corners."""
    return float(min(before.along[-1], after.along[-1])) / 2


def joined(stretches: Sequence[Stretch], reaches: Sequence[float], units: Array) -> list[Array]:
    """The knots of the whole, in parts from rest to rest.

    `reaches` says for each corner from how far it is rounded; at zero the path stops there.
    """
    parts: list[list[Array]] = []
    ends = [0.0, *reaches, 0.0]
    for i, stretch in enumerate(stretches):
        if ends[i]:
            parts[-1].append(rounding(stretches[i - 1], stretch, ends[i], units))
        else:
            parts.append([])
        late = stretch.along >= ends[i]
        parts[-1].append(stretch.q[late & (stretch.along <= stretch.along[-1] - ends[i + 1])])
    return [np.concatenate(part) for part in parts]
