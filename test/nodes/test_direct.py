from rclpy.serialization import deserialize_message
from std_msgs.msg import Int32

from legkin_ros.nodes.direct import subscribe_in_batches
from legkin_ros.nodes.probe import private_probe


def test_messages_that_came_while_a_node_was_busy_are_all_taken_in_one_turn():
    batches = []

    def take(batch):
        batches.append([deserialize_message(data, Int32).data for data in batch])

    with private_probe() as probe:
        subscribe_in_batches(probe.node, Int32, "numbers", take, 5)
        publisher = probe.node.create_publisher(Int32, "numbers", 10)
        probe.until(lambda: publisher.publish(Int32(data=-1)) or batches)
        probe.spin(0.1)
        batches.clear()
        for number in range(8):
            publisher.publish(Int32(data=number))
        assert publisher.wait_for_all_acked()
        probe.until(lambda: batches)
    assert batches == [[3, 4, 5, 6, 7]]
