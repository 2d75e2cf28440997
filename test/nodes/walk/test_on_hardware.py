"""The walk node, the hardware node and two emulated RS485 buses, in lockstep.

The hardware node runs in this process, so that its drivers can wait on simulated time.
"""

import pytest
from geometry_msgs.msg import TwistStamped
from rclpy.parameter import Parameter
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from std_srvs.srv import SetBool, Trigger
from tf2_msgs.msg import TFMessage

from legkin_ros.hardware.emulator.lockstep import rehearse
from legkin_ros.nodes.conversions import stamp
from legkin_ros.nodes.sim.body_sensors import BodySensors
from legkin_ros.walking.gait import Twist
from legkin_ros.walking.walker import PERIOD
from support.hardware_node import LockstepHardware
from support.ros import simulated
from support.walk_cases import judge, load
from support.walking_ros import SteppedWalk, heard_walk, rows, twist_message


class Bench:
    def __init__(self, probe, rehearsal):
        self.probe, self.plant, self.has_imu = probe, rehearsal.plant, False
        node = probe.node
        node.set_parameters([Parameter("use_sim_time", value=True)])
        self._hardware = LockstepHardware(node, rehearsal)
        self._body = BodySensors(node, rehearsal.emulator.simulator)
        self._clock_out = node.create_publisher(Clock, "/clock", 10)
        self._due = self._end = self.plant.clock.now()

    def advance(self):
        clock = self.plant.clock
        self._end += PERIOD
        while self._due < self._end - 1e-6:
            self._due += self.plant.period
            clock.sleep_until(self._due)
            now = stamp(clock.now())
            self.probe.node.get_clock().set_ros_time_override(Time.from_msg(now))
            if self._due >= self._end - 1e-6:
                self._clock_out.publish(Clock(clock=now))
                if self.has_imu:
                    self._body.publish(now)
            self._hardware.cycle()
        return clock.now()


def stamped(twist):
    return TwistStamped(twist=twist_message(twist))


def test_the_quadruped_gets_up_and_walks_through_the_hardware_node():
    robot = load("quadruped")
    with (
        simulated("quadruped", only=["walk"], enable_stamped_cmd_vel=True) as system,
        rehearse(robot) as rehearsal,
    ):
        probe = system.probe
        transforms = probe.listen(TFMessage, "/tf")
        bench = Bench(probe, rehearsal)
        assert len(rehearsal.emulator.lines) == 2
        rig = SteppedWalk(system, bench.advance, stamped, age=PERIOD)

        def ask(service):
            """The walk node answers only once it has heard from the hardware node again."""
            answer = probe.ask(Trigger, service)
            probe.until(lambda: answer.done() or rig.run(PERIOD))
            return answer.result()

        for time in range(1, 11):  # a robot that has not started yet is nothing to warn of
            probe.publish("/clock", Clock(clock=stamp(time)))
            probe.spin(0.03)
        assert not transforms and "no imu" not in system.log
        probe.until(lambda: bench.advance() and transforms)
        # Until an IMU is heard, the odometry is by the legs alone.
        system.wait_for_log("no imu is heard")
        lying = rehearsal.emulator.simulator.ground_truth().pose[2, 3]
        height = transforms[0].transforms[0].transform.translation.z
        assert height == pytest.approx(lying, abs=0.05) and lying < 0.25

        bench.has_imu = True
        rig.find()
        assert "enable it first" in ask("stand_up").message
        assert probe.call(SetBool, "enable", data=True).success
        rig.run(0.05)
        rig.run(0.2, Twist(0.3))
        system.wait_for_log("call stand_up first")
        rig.run(0.5)
        assert ask("stand_up").success
        rising, _ = rig.record(3.5, None)
        assert abs(rows(rising)[:, 4:6]).max() < 0.15
        assert rig.pose[2] == pytest.approx(0.4, abs=0.01)

        row = judge("", heard_walk("quadruped", Twist(0.3), *rig.record(2.5, Twist(0.3))))
        assert row.met, row.measured
