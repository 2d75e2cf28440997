"""G-code and HPGL, in the dialects that plotter tools write."""

import numpy as np
import pytest

from legkin_ros import LegkinError
from legkin_ros.drawing.request import Request, plan_drawing
from legkin_ros.drawing.sources.document import read_document
from support.drawing import bundled, length

TWO = [[(10, 10), (30, 10)], [(10, 20), (30, 40)]]


def lines(text):
    return [stroke * 1e3 for stroke in read_document(text).outline.flatten(1e-7)]


def program(up, down, travel="G0", start="G21\nG90", end="M2"):
    strokes = (f"{up}\n{travel} X{a} Y{b}\n{down}\nG1 X{c} Y{d}" for (a, b), (c, d) in TWO)
    return "\n".join([start, *strokes, up, f"{travel} X0 Y0", end])


@pytest.mark.parametrize(
    "text",
    [
        program("", ""),
        program(
            "G0 Z5",
            "G1 Z-0.1 F100",
            start="%\n(Header)\nM3\nG21 (All units in mm)",
            end="M5\nM30\n%",
        ),
        program("G1 Z5", "G1 Z0", "G1", start="G28\nG1 Z15"),
        program("G1 Z3", "G1 Z6"),
        program("G91 Z-10\nG90", "G91 Z+13\nG90", start="$H (home)"),
        program("M5", "M3 S1000\nG4 P0.2", "G1"),
        program("M3 S30", "M3 S90", "G1", end="M5"),
        program("M3", "M5"),
        program("M280 P0 S90", "M280 P0 S20", "G1"),
        program("M300 S50.00 (pen up)", "M300 S30.00", "G1", start="M117 Hello, 2 you\nM203 X99"),
        program("", "").lower().replace(" ", "").replace("\n", "\r\n"),
        "\ufeff; café\rG20 G91\rG0 X.3937 Y.3937\rG1 X.7874\rG0 X-.7874 Y.3937\rG1 X.7874 Y.7874",
        "N1 G0 X10 Y10*33\nG92 X0 Y0\nG1 X20\nG0 X0 Y10\nG1\nX20 Y30",
        "G0 X10 Y10\nG1 X30\nG91 G28 Z0\nG0 X-20 Y10\nG1 X20 Y20",
        "G0 X10 Y10\nG1 X30\nG28 X\nG91 G0 X10 Y10\nG1\nX20 Y20 M8",
        "IN;DF;VS5;PS4;SP1;PU400,400;PR;PD800,0;PU-800,400;PD800,800;PA;PU11040,7721;SP0;IN;",
        "\x1b.(;\x1b.I81;;17:IN SP1 PU PA400 400 PD PA1200 400 PU400,800PD1200,1600PU",
        "in;ip0,0,4000,4000;sc0,100,0,100;\npu10,10;pd30,10;\npu10,20;pd30,40;",
    ],
)
def test_the_same_two_lines(text):
    np.testing.assert_allclose(lines(text), TWO, atol=1e-3)


@pytest.mark.parametrize(
    ("text", "turns", "lowest"),
    [
        ("G0 X10 Y0\nG3 X0 Y10 I-10", 0.25, 0),
        ("G0 X10 Y0\nG2 X0 Y10 I-10 J0", 0.75, -10),
        ("G0 X10 Y0\nG3 X0 Y10 R10", 0.25, 0),
        ("G0 X10 Y0\nG2 X0 Y10 R-10", 0.75, -10),
        ("G90.1\nG0 X10 Y0\nG2 I0 J0", 1, -10),
        ("G20\nG0 X.393701 Y0\nG91 G3 X-.787402 I-.393701", 0.5, 0),
        ("IN;PU400,0;PD;AA0,0,90;", 0.25, 0),
        ("IN;PU400,0;PD;AR-400,0,-180,5;", 0.5, -10),
        ("IN;CI400;", 1, -10),
    ],
)
def test_arcs(text, turns, lowest):
    (stroke,) = lines(text)
    assert np.abs(np.linalg.norm(stroke, axis=1) - 10).max() < 1e-3
    assert length([stroke]) == pytest.approx(turns * 20 * np.pi, rel=1e-4)
    assert stroke[:, 1].min() == pytest.approx(lowest, abs=1e-3)


@pytest.mark.parametrize(
    "text", ["G0 Z5\nG0 X1 Y2\nG1 Z0\nG0 Z5\nG0 X3 Y4\nG1 Z0\nG0 Z5", "PU40,80;PD;PU120,160;PD;PU;"]
)
def test_dots(text):
    np.testing.assert_allclose(lines(text), [[(1, 2)] * 2, [(3, 4)] * 2])


@pytest.mark.parametrize(
    "text", ["G1 X5\nM0\nG1 Y5", "T1 M6\nG1 X5\nT2 M6\nG1 Y5", "SP1;PD9,0;SP2;PD9,9;SP0;PD0,0;"]
)
def test_pens_become_layers(text):
    assert [layer.pen for layer in read_document(text).layers] == ["pen 1", "pen 2"]


def test_by_the_page_the_origin_is_the_corner_of_the_paper():
    request = Request(svg=program("", ""), page=True, margin=0.005)
    strokes = plan_drawing(bundled("plotter"), request).strokes
    np.testing.assert_allclose(strokes[0], [(0.235, 0.015), (0.255, 0.015)])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("G1 X1\nG5 I1 J1 X3", "line 2: G5 is not known"),
        ("G1 X1\n\nG18", "line 3: G18"),
        ("G1 X1\nM98 P2", "line 2: M98"),
        ("G1 X1\nG4 X0.5", "line 2: G4 X is a dwell"),
        ("G1 X1 E0.5", "line 1: E is an axis"),
        ("G1 X1,5", "decimals with a point"),
        ("G1 X[#1+2]", "line 1: 'G1 X"),
        ("G1 X1 G1 X2", "comes twice"),
        ("G2 X10 I3", "4.00 mm off its circle"),
        ("G2 X10 R2", "no arc of that radius"),
        ("G21\nM2", "nothing to draw"),
        ("IN;\nLBHello\x03", "line 2: LB is text"),
        ("IN;PD1,2;\n\nRO90;", "line 3: RO"),
        ("IN;PD1,2,3;", "without its y"),
        ("IN;SC0,1,0,1;", "unless IP"),
        ("IN;PD1,2;PG;PD3,4;", "second page"),
    ],
)
def test_what_could_move_the_pen_and_is_not_known_is_refused_with_its_line(text, message):
    with pytest.raises(LegkinError, match=message):
        read_document(text)
