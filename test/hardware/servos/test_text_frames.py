import math

import pytest

from legkin_ros.hardware.servos.framing import FrameError
from legkin_ros.hardware.servos.text import frames as text


def test_a_line_is_degrees_with_two_decimals():
    assert text.encode([-29.2204, 105.4, -0.001]) == b"J -29.22 105.40 0.00\n"
    assert text.decode(b"J -29.22 105.40 0.00\n") == [-29.22, 105.4, 0.0]


@pytest.mark.parametrize("angles", [[], [math.nan], [0.0, math.inf], [1e6]])
def test_what_no_line_can_say_is_refused(angles):
    with pytest.raises(FrameError):
        text.encode(angles)


@pytest.mark.parametrize(
    "line", [b"J\n", b"J 1.0\n", b"J 1200\n", b"J nan\n", b"J 1.00", b"1.00\n"]
)
def test_malformed_lines_are_rejected(line):
    with pytest.raises(FrameError):
        text.decode(line)
