"""The hardware node's object on emulated servos, with a loop that the test itself steps."""

from contextlib import closing, contextmanager

from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import JointState

from legkin_ros.control.local import LocalLoop
from legkin_ros.hardware.emulator.lockstep import rehearse
from legkin_ros.hardware.supervisor import Supervisor
from legkin_ros.nodes.hardware.node import HardwareNode
from legkin_ros.nodes.probe import private_probe
from legkin_ros.nodes.runtime import steady_timer


class SteppedLoop(LocalLoop):
    def wait(self, seconds):
        assert not seconds


class LockstepHardware(HardwareNode):
    def __init__(self, node, rig, enable=False):
        self.loop = SteppedLoop(rig.controller)
        self.supervisor = Supervisor(rig.controller, rig.plant, enable=enable)
        super().__init__(node, self.loop, self.supervisor, clock=rig.plant.clock.now)
        self.timer = steady_timer(node, 0.02, self.tick)

    def cycle(self):
        """One cycle of the loop, with no time passing."""
        if state := self.loop.controller.cycle():
            for listener in self.loop.listeners:
                listener(state)
        self.supervisor.watch()
        self.tick()


class Stepped:
    """The node's object on the probe's own node, so that the test makes its time pass."""

    def __init__(self, probe, rig, enable):
        self.probe, self.rig = probe, rig
        self.node = LockstepHardware(probe.node, rig, enable)
        self.joints = probe.listen(JointState, "joint_states")
        self.diagnostics = probe.listen(DiagnosticArray, "/diagnostics")

    def run(self, duration):
        plant = self.rig.plant
        for _ in range(round(duration / plant.period)):
            self.node.cycle()
            plant.clock.sleep_until(plant.clock.now() + plant.period)

    def until(self, condition, seconds=20.0):
        """Let simulated time pass, and the executor take a turn after every 20 ms of it."""
        end = self.rig.plant.clock.now() + seconds
        while not condition():
            assert self.rig.plant.clock.now() < end
            self.run(0.02)
            self.probe.spin(0.002)

    def report(self):
        self.diagnostics.clear()
        self.node.publish_diagnostics()
        self.probe.until(lambda: self.diagnostics)
        self.probe.spin(0.05)
        return {status.name: status for status in self.diagnostics[0].status}


@contextmanager
def stepped(robot, enable=False, **options):
    with private_probe("left") as probe, rehearse(robot, **options) as rig:
        robot = Stepped(probe, rig, enable)
        with closing(robot.node):
            yield robot
