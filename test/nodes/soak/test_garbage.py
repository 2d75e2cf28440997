import pytest
from action_msgs.msg import GoalStatus
from rclpy.task import Future

import legkin_ros as lk
from legkin_ros.msg import ControllerState
from legkin_ros.nodes.soak.garbage import garbage
from legkin_ros.srv import SolveFk, Step
from support.ros import simulated


@pytest.mark.parametrize("name", ["a1", "so101"])
def test_no_node_minds_it_and_the_robot_stays_at_home(name):
    robot = lk.load(name)
    with simulated(name, paused=True) as system:
        probe = system.probe
        states = probe.listen(ControllerState, "controller_state")
        for send in garbage(probe, robot):
            sent = send()
            if isinstance(sent, Future):
                answer = probe.result(sent)
                assert answer.status and answer.message, answer
            elif sent is not None and sent.accepted:
                assert probe.result(sent.get_result_async()).status == GoalStatus.STATUS_ABORTED
            probe.call(Step, "step", duration=0.02)
        now = probe.call(Step, "step", duration=0.3).stamp
        probe.until(lambda: states and states[-1].header.stamp == now)
        assert probe.call(SolveFk, "solve_fk").status == SolveFk.Response.OK
        assert "Traceback" not in system.log
    assert list(states[-1].positions) == pytest.approx(robot.home_q, abs=1e-3)  # a count
    assert states[-1].enabled and not any(states[-1].tags)
