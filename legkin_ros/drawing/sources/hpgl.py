"""HPGL, as plotter tools write it: lines, arcs, circles and rectangles, by numbered pens."""

import logging
import math
import re

from legkin_ros.drawing.artwork import Artwork
from legkin_ros.drawing.sources.trail import Curve, PenTrail, arc, line
from legkin_ros.errors import LegkinError

_UNIT = 25e-6  # m
# Set-up for a serial line or a printer, which is not part of the language.
_ESCAPE = re.compile(r"\x1b(?:\.[@HIMNPQST][\d;]*+:|\.[^\n]|%-?\d++[ABX]|E)")
_COMMAND = re.compile(
    r'[\s;,\x00\x03\x1a]*+(?:([A-Za-z]{2})((?:"[^"]*+"|[^A-Za-z;\x1a])*+)|(.)|\Z)'
)
_NUMBER = re.compile(r"[-+]?(?:\d++\.?\d*+|\.\d++)")
# Speed, force, width, colour, paper, queries, comments and the look of labels and fills.
_HARMLESS = re.compile(
    "AP|AS|BP|CA|CO|CR|CS|CT|CV|DI|DR|DT|EC|FS|FT|LA|LO|MC|MG|NP|NR|O[ACEFHIOPSW]|PC|PS|PT|PW|QL"
    "|SA|SD|SI|SL|SR|SS|TL|TR|UL|VA|VN|VS|WU"
)

_log = logging.getLogger(__name__)


class _Plotter:
    def __init__(self) -> None:
        self.trail, self.dashed = PenTrail(), False
        self._pen, self._page_ended = 1, False
        self._down = self._moved = self._marked = False
        self._initialise()

    def _initialise(self) -> None:
        self._lift()
        self._at, self._relative = 0j, False
        self._corners: list[float] = []  # P1 and P2
        self._window: list[float] = []  # their user coordinates: x, x, y, y

    def run(self, name: str, values: list[float]) -> None:
        match name, values:
            case "IN", _:
                self._initialise()
            case "DF", _:
                self._relative, self._window = False, []
            case "SP", [] | [_]:
                self._leave_dot()
                self._pen = int(values[0]) if values else 0
            case "PU" | "PD" | "PA" | "PR", _:
                self._plot(name, values)
            case "AA" | "AR", [x, y, degrees] | [x, y, degrees, _]:
                centre = self._point(x, y, relative=name == "AR")
                self._move(self._arc(self._at, centre, degrees))
            case "CI", [radius] | [radius, _]:
                self._ink(self._arc(self._point(radius, 0, relative=True), self._at, 360))
            case "EA" | "ER", [x, y]:
                a, c = self._at, self._point(x, y, relative=name == "ER")
                b, d = complex(c.real, a.imag), complex(a.real, c.imag)
                self._ink(line(a, b) + line(b, c) + line(c, d) + line(d, a))
            case "IP", [] | [_, _, _, _]:
                self._corners = values
            case ("SC", []) | ("SC", [_, _, _, _]):
                if values and not self._corners:
                    raise ValueError("SC scales to the plotter's own paper unless IP comes first")
                self._window = values
            case "LT", _:
                self.dashed |= bool(values)
            case "PG" | "AF" | "AH", _:
                self._page_ended = self._page_ended or self._marked
            case ("RO", [] | [0]) | ("IW" | "SM", []):
                pass
            case "LB", _:
                raise ValueError("LB is text in the plotter's own font; export text as paths")
            case _:
                raise ValueError(f"{name} with {len(values)} numbers is not known, and could draw")

    def finish(self) -> None:
        self._lift()

    def _plot(self, name: str, values: list[float]) -> None:
        if len(values) % 2:
            raise ValueError(f"{name} has an x without its y")
        if name == "PU":
            self._lift()
        elif name == "PD":
            self._moved, self._down = self._down and self._moved, True
        else:
            self._relative = name == "PR"
        for x, y in zip(values[::2], values[1::2], strict=True):
            self._move(line(self._at, self._point(x, y, relative=self._relative)))

    def _scale(self) -> tuple[float, float]:
        if not (self._window and self._corners):
            return _UNIT, _UNIT
        (x1, y1, x2, y2), (left, right, bottom, top) = self._corners, self._window
        return _UNIT * (x2 - x1) / (right - left), _UNIT * (y2 - y1) / (top - bottom)

    def _point(self, x: float, y: float, *, relative: bool) -> complex:
        across, up = self._scale()
        if relative:
            return self._at + complex(x * across, y * up)
        if not (self._window and self._corners):
            return complex(x, y) * _UNIT
        offset = complex((x - self._window[0]) * across, (y - self._window[2]) * up)
        return complex(*self._corners[:2]) * _UNIT + offset

    def _arc(self, start: complex, centre: complex, degrees: float) -> list[Curve]:
        if not math.isclose(*self._scale(), rel_tol=1e-3):
            raise ValueError("an arc needs SC to scale x and y alike")
        if abs(degrees) > 720:
            raise ValueError(f"an arc of {degrees:g}° goes round more than twice")
        return arc(start, centre, math.radians(degrees))

    def _move(self, curves: list[Curve]) -> None:
        if self._down:
            self._ink(curves)
        self._at, self._moved = curves[-1][3], True

    def _ink(self, curves: list[Curve]) -> None:
        if self._page_ended:
            raise ValueError("this is on a second page; draw one page at a time")
        if self._pen:  # 0 is no pen
            self.trail.add(curves, f"pen {self._pen}")
            self._marked = True

    def _leave_dot(self) -> None:
        if self._down and not self._moved:
            self._move(line(self._at, self._at))

    def _lift(self) -> None:
        self._leave_dot()
        self._down = False


def hpgl_artwork(text: str, where: str) -> Artwork:
    """What the HPGL in `text` draws, at 40 units a millimetre. `where` names it in messages."""
    text, plotter = _ESCAPE.sub("", text), _Plotter()
    for found in _COMMAND.finditer(text):
        name, rest = (found[1] or "").upper(), found[2] or ""
        try:
            if found[3]:
                raise ValueError(f"{found[3]!r} is not the start of a command")
            if name and not _HARMLESS.fullmatch(name):
                if name != "LB" and _NUMBER.sub("", rest).strip(", \t\r\n\x00\x03"):
                    raise ValueError(f"{name}{rest[:30]} is not a list of numbers")
                plotter.run(name, [float(number) for number in _NUMBER.findall(rest)])
        except (ValueError, ArithmeticError) as error:
            number = text.count("\n", 0, max(found.start(1), found.start(3))) + 1
            raise LegkinError(f"line {number}: {error}") from None
    plotter.finish()
    if plotter.dashed:
        _log.warning("%s: drawing dashed lines (LT) as solid ones", where)
    return plotter.trail.artwork()
