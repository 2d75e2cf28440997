"""legkin relax"""

from legkin_ros.cli.common import JsonOption, PortOption, RobotArgument, report
from legkin_ros.cli.servo_options import ProtocolOption
from legkin_ros.errors import JobError, LegkinError


def relax(
    robot: RobotArgument,
    port: PortOption = None,
    protocol: ProtocolOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take the torque off every servo, so that the robot can be moved by hand. Support it first.

    Example: legkin relax my_robot.yaml --port /dev/ttyUSB0
    """
    from legkin_ros.connection.connect import connect
    from legkin_ros.derive.load import load
    from legkin_ros.hardware.layout import with_protocol

    if not port:
        raise LegkinError("relax is for real servos, so it needs --port, once for each bus")
    try:
        with connect(with_protocol(load(robot), protocol), port=port, enable=False) as connection:
            if not connection.has_feedback:
                raise JobError("hobby servos cannot be relaxed; switch their power off")
            connection.relax()
            connection.read()  # a servo that does not answer may not have heard either
    except JobError as failure:
        if as_json:
            report({"status": "FAILED", "message": str(failure)}, "", as_json)
        raise
    report({"status": "OK"}, "the torque is off", as_json)
