"""G-code for pen plotters: lines and arcs in x and y, in millimetres or inches."""

import cmath
import math
import re

from legkin_ros.drawing.artwork import Artwork
from legkin_ros.drawing.outline import check_points
from legkin_ros.drawing.sources.gcode_pen import Block, inked
from legkin_ros.drawing.sources.trail import Curve, PenTrail, arc, line
from legkin_ros.errors import LegkinError

_REMARK = re.compile(r"\((?:[^()]|\([^()]*+\))*+\)|;.*|\*\d++\s*+$|^\s*+[%/]|\x1a")
_WORD = re.compile(r"([A-Z])([-+]?(?:\d++\.?\d*+|\.\d++))")
_MESSAGE = re.compile(r"(N\d++)?(M11[78](?!\d)|\$X$|O\d++$)")
_HOMING = re.compile(r"\$H([XYZ]*+)$|G28([XYZ]++)$")
# Dwell, the x-y plane, no tool offsets, the first work offset, path blending and feed modes.
_HARMLESS_G = frozenset({4, 17, 40, 49, 54, 61, 61.1, 64, 80, 93, 94})
# Coolant, motor power, extruder modes, reports, speed and acceleration settings, and waiting.
_HARMLESS_M = frozenset({7, 8, 9, 17, 18, 82, 83, 84, 105, 114, 115, 201, 203, 204, 205, 220, 400})
_COOLANT = frozenset({7, 8, 9})  # of those, the ones that may share their line with a move
_ARC_SLACK = 1e-4  # m by which rounding may put an arc's end off its circle


class _Machine:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.ended = False
        self._at = self._origin = 0j
        self._z = self._z_origin = self._servo = 0.0
        self._power, self._on = 1.0, False
        self._unit, self._motion = 1e-3, 0.0
        self._relative, self._relative_centre = False, True
        self._pen, self._drawn_with_it, self._tool = 1, False, False
        self._curves = 0

    def run(self, words: list[tuple[str, float]]) -> None:
        g, m = ([value for letter, value in words if letter == kind] for kind in "GM")
        values = {letter: value for letter, value in words if letter not in "GM"}
        if len(values) + len(g) + len(m) < len(words):
            raise ValueError("a letter comes twice; put each move on a line of its own")
        for code in m:
            self._switch(code, values)
        for code in g:
            self._set_mode(code)
        if m and not g and (_HARMLESS_M - _COOLANT).issuperset(m):
            return  # its X and Y are settings
        if unknown := values.keys() - set("XYZIJKRFSPTNQ"):
            raise ValueError(f"{min(unknown)} is an axis or a word that a pen plotter lacks")
        if 4 in g and "P" not in values and not values.keys().isdisjoint("XYZ"):
            raise ValueError("G4 X is a dwell on some machines and a move on others; write G4 P")
        if "T" in values:
            self._pen, self._tool = int(values["T"]), True
        if "S" in values and 4 not in g and not {280, 300}.intersection(m):
            self._power = values["S"]
        if 92 in g:
            self._set_origin(values)
        elif 28 in g:
            self._home(values)
        else:
            self._move(values)
        self.ended = bool({2, 30}.intersection(m))

    def _switch(self, code: float, values: dict[str, float]) -> None:
        if code in (3, 4, 5, 106, 107):  # a spindle, laser or fan output that works the pen
            self._on = code not in (5, 107)
        elif code in (280, 300):
            self._servo = values.get("S", self._servo)
        elif code in (0, 1, 6):  # a pause, in which the pen is changed
            if self._drawn_with_it and not self._tool:
                self._pen, self._drawn_with_it = self._pen + 1, False
        elif code not in (2, 30) and code not in _HARMLESS_M:
            raise ValueError(f"M{code:g} is not known, and could move the pen")

    def _set_mode(self, code: float) -> None:
        if code in (0, 1, 2, 3):
            self._motion = code
        elif code in (20, 21):
            self._unit = 0.0254 if code == 20 else 1e-3
        elif code in (90, 91):
            self._relative = code == 91
        elif code in (90.1, 91.1):
            self._relative_centre = code == 91.1
        elif code not in (28, 92) and code not in _HARMLESS_G:
            raise ValueError(f"G{code:g} is not known, and could move the pen")

    def _home(self, values: dict[str, float]) -> None:
        """The axes that are named, or else all."""
        named = values.keys() & set("XYZ") or set("XYZ")
        x, y = "X" not in named, "Y" not in named
        self._at, self._origin = (complex(p.real * x, p.imag * y) for p in (self._at, self._origin))

    def _set_origin(self, values: dict[str, float]) -> None:
        self._origin += self._at - self._point(values, "XY", relative=False)
        if "Z" in values:
            self._z_origin = self._z - values["Z"] * self._unit

    def _point(self, values: dict[str, float], letters: str, *, relative: bool) -> complex:
        base, (x, y) = self._at if relative else self._origin, list(letters)
        return complex(
            base.real + values[x] * self._unit if x in values else self._at.real,
            base.imag + values[y] * self._unit if y in values else self._at.imag,
        )

    def _move(self, values: dict[str, float]) -> None:
        if "Z" in values:
            self._z = values["Z"] * self._unit + (self._z if self._relative else self._z_origin)
        start, end = self._at, self._point(values, "XY", relative=self._relative)
        curves: list[Curve] = []
        if self._motion >= 2 and not values.keys().isdisjoint("XYIJR"):
            curves = self._arc(end, values)
        elif not values.keys().isdisjoint("XY"):
            curves = line(start, end)
        self._at, rapid = end, self._motion == 0
        self._drawn_with_it |= bool(curves) and not rapid
        signals = (self._z, self._power * self._on, self._servo)
        if curves or not self.blocks or signals != self.blocks[-1].signals:
            self.blocks.append(Block(curves, end, rapid, signals, self._pen))
            self._curves += len(curves)
            check_points(self._curves)

    def _arc(self, end: complex, values: dict[str, float]) -> list[Curve]:
        start, way = self._at, 1 if self._motion == 3 else -1
        if "R" in values:
            radius, half = values["R"] * self._unit, (end - start) / 2
            if not half or abs(half) > abs(radius) + _ARC_SLACK:
                raise ValueError("no arc of that radius joins its two ends")
            rise = math.sqrt(max(radius**2 - abs(half) ** 2, 0.0))
            centre = start + half + 1j * way * math.copysign(rise, radius) * half / abs(half)
        elif values.keys().isdisjoint("IJ"):
            raise ValueError("an arc needs I and J, or R")
        else:
            centre = self._point(values, "IJ", relative=self._relative_centre)
        miss = abs(abs(end - centre) - abs(start - centre))
        if miss > max(_ARC_SLACK, 1e-3 * abs(start - centre)):
            raise ValueError(f"the arc's end is {miss * 1e3:.2f} mm off its circle")
        if values.get("P", 1) != 1:
            raise ValueError("an arc of several turns is not known")
        if start == centre:
            return line(start, end)
        turned = way * cmath.phase((end - centre) / (start - centre)) % math.tau
        *curves, last = arc(start, centre, way * (math.tau if abs(end - start) < 1e-12 else turned))
        return [*curves, (last[0], last[1], last[2] + end - last[3], end)]


def _words(text: str) -> list[tuple[str, float]]:
    code = "".join(_REMARK.sub("", text).upper().split())
    if _MESSAGE.match(code):
        return []
    if homing := _HOMING.match(code):
        return [("G", 28.0), *((axis, 0.0) for axis in homing[1] or homing[2] or "")]
    if _WORD.sub("", code):
        hint = "; write decimals with a point" if re.search(r"\d,\d", code) else ""
        raise ValueError(f"{text.strip()[:40]!r} is not G-code such as G1 X10 Y2.5{hint}")
    return [(letter, float(number)) for letter, number in _WORD.findall(code)]


def gcode_artwork(text: str) -> Artwork:
    """What the G-code in `text` draws, with its origin at (0, 0)."""
    machine = _Machine()
    for number, row in enumerate(re.split(r"\r\n?|\n", text), 1):
        try:
            if words := _words(row):
                machine.run(words)
        except (ValueError, ArithmeticError) as error:
            raise LegkinError(f"line {number}: {error}") from None
        if machine.ended:
            break
    trail = PenTrail()
    for block in inked(machine.blocks):
        trail.add(block.curves or line(block.end, block.end), f"pen {block.pen}")
    return trail.artwork()
