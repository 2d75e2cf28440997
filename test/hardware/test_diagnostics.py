import pytest

from legkin_ros.errors import JobError
from legkin_ros.hardware.diagnostics import Diagnostics, Level
from legkin_ros.hardware.emulator.line import Noise
from legkin_ros.hardware.emulator.lockstep import rehearse
from legkin_ros.hardware.plant import HardwarePlant
from support.hardware import arm


def test_each_servo_has_rate_latency_lost_frames_temperature_and_fault():
    with rehearse(arm("dynamixel")) as rig:
        rig.controller.enable()
        diagnostics = Diagnostics(rig.plant)
        rig.controller.run(1.1)
        whole, shoulder, _ = diagnostics.reports()
        assert (whole.level, whole.message, whole.values["rate_hz"]) == (0, "enabled", "100.00")
        assert shoulder.values == {
            "rate_hz": "100.00",
            "latency_ms": "0.00",
            "lost_frames": "0",
            "temperature_c": "35",
            "fault": "",
        }
        rig.emulator.lines[0].noise = Noise(corrupt=0.05)
        rig.controller.run(0.5)
        assert diagnostics.reports()[1].message == "losing frames"
        rig.emulator.lines[0].noise = Noise()
        rig.emulator.overheat("elbow")
        with pytest.raises(JobError):
            rig.controller.run(0.1)
        whole, shoulder, elbow = diagnostics.reports()
        assert whole.level == elbow.level == Level.ERROR != shoulder.level
        assert elbow.values["temperature_c"] == "95" and elbow.hardware_id.endswith("ID 2")


def test_servos_without_feedback_say_so():
    with rehearse(arm("text")) as rig:
        rig.controller.run(0.1)
        elbow = Diagnostics(rig.plant).reports()[2]
    assert "no feedback" in elbow.message
    assert elbow.values["temperature_c"] == elbow.values["latency_ms"] == "unknown"


def test_a_slow_adapter_is_blamed_on_its_latency_timer(caplog):
    with rehearse(robot := arm("dynamixel", rate=100)) as rig:
        rig.plant.close()
        clock = rig.plant.clock

        def slow_wait(fds, timeout):
            clock.sleep_until(clock.now() + 0.016)
            return clock.wait(fds, timeout)

        ports = [str(rig.emulator.lines[0].path)]
        with HardwarePlant(robot, ports, clock, wait=slow_wait) as plant:
            while clock.now() < 1.3:
                assert plant.read()
            assert "latency_timer" in Diagnostics(plant).reports()[0].message
    assert "latency_timer" in caplog.text
