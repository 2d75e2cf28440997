from std_srvs.srv import Trigger

from support.ros import simulated


def test_a_restarted_node_that_was_found_gets_the_next_request():
    with simulated("pen_arm", only=["sim"]) as system:
        probe = system.probe
        assert probe.call(Trigger, "stop").success
        assert not probe.call(Trigger, "home").success
        system.processes.kill("sim")
        system.processes.start("sim")
        system.wait_for_log("[sim]: ready", 2)
        probe.find("sim")
        assert probe.call(Trigger, "home").success
