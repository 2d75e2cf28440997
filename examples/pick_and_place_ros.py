"""pick_and_place.py as a ROS client. Start the nodes with robot:=so101 and scene:=desk.yaml."""

import rclpy
from control_msgs.action import GripperCommand
from geometry_msgs.msg import Point, Vector3
from rclpy.action import ActionClient

from legkin_ros.action import MoveTo
from legkin_ros.msg import Target

OPEN, CLOSED = 1.2, -0.17  # rad
ANY, LINE = MoveTo.Goal.ANY, MoveTo.Goal.LINE

rclpy.init()
node = rclpy.create_node("pick_and_place")
arm = ActionClient(node, MoveTo, "move_to")
jaws = ActionClient(node, GripperCommand, "gripper_controller/gripper_cmd")


def run(client, goal):
    client.wait_for_server()
    sent = client.send_goal_async(goal)
    rclpy.spin_until_future_complete(node, sent)
    if not sent.result().accepted:
        raise SystemExit("a goal was rejected; the nodes' log says why")
    ended = sent.result().get_result_async()
    rclpy.spin_until_future_complete(node, ended)
    return ended.result().result


def move(path, x, y, z, frame="", down=-1.0):
    target = Target(position=Point(x=x, y=y, z=z), direction=[Vector3(z=down)])
    if (result := run(arm, MoveTo.Goal(targets=[target], path=path, frame_id=frame))).status:
        raise SystemExit(result.message)


def move_jaws(position):
    goal = GripperCommand.Goal()
    goal.command.position = position
    return run(jaws, goal)


move_jaws(OPEN)
move(ANY, 0.20, 0.05, 0.06)
move(LINE, 0.20, 0.05, 0.015)
if not move_jaws(CLOSED).stalled:
    raise SystemExit("the jaws closed on nothing")
move(LINE, 0.20, 0.05, 0.06)
move(ANY, 0.17, -0.13, 0.06)
# Down in the tip's own frame. Closing has pushed the cube 5.5 mm along its x, onto the fixed jaw.
move(LINE, -0.0055, 0.0, 0.045, frame="grasp", down=1.0)
move_jaws(OPEN)
move(LINE, 0.17, -0.13, 0.06)
print("placed")
