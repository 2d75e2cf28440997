"""Clocks that are set while the nodes run are in test/nodes/two_computers."""

import pytest

import legkin_ros as lk
from legkin_ros.nodes.controller.clocks import check_senders_clock

SENT = 1.8e9


@pytest.mark.parametrize(
    ("lead", "transit"),
    [(0.0, 0.002), (0.0, -0.05), (0.0, 0.2), (3.0, 1.5), (-5.0, 0.002)],
    ids=["one computer", "a little ahead", "a little late", "late but in time", "meant to be past"],
)
def test_a_stamp_is_trusted(lead, transit):
    check_senders_clock(SENT + lead, SENT, SENT + transit)


@pytest.mark.parametrize(
    ("lead", "transit", "message"),
    [
        (0.0, -1.0, "clocks disagree: its sender's is 1.00 s ahead"),
        (0.0, 1.0, "1.00 s on its way, or the two computers' clocks disagree"),
        (60.0, 30.0, "30.00 s on its way"),
    ],
)
def test_a_stamp_that_would_skip_the_start_or_shift_it_is_refused(lead, transit, message):
    with pytest.raises(lk.JobError, match=message):
        check_senders_clock(SENT + lead, SENT, SENT + transit)
