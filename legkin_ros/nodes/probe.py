"""A client for scripts that drive our nodes: the demo, the soak run, benchmarks and tests."""

import os
import random
import socket
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import rclpy
from rcl_interfaces.srv import ListParameters
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.task import Future

from legkin_ros.errors import JobError

TIMEOUT = 120.0  # s; long, since the first start compiles the kernels
_DOMAINS = range(215, 232)  # valid on Linux, and far from the 0 to 101 that people choose


class Probe:
    """A node that spins only while one of its methods waits. A wait that times out raises."""

    def __init__(self, domain: int, namespace: str = "") -> None:
        # For the processes that it should talk to.
        self.env = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_DOMAIN_ID": str(domain)}
        self.check: Callable[[], None] = lambda: None  # may raise to end any wait
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, domain_id=domain)
        self.node = Node("probe", context=self._context, namespace=namespace or None)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._made: dict[tuple[str, str], Any] = {}

    def close(self) -> None:
        for (kind, _), entity in self._made.items():
            if kind == "action":
                entity.destroy()
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.try_shutdown()

    def until(self, condition: Callable[[], Any], what: str = "", timeout: float = TIMEOUT) -> None:
        """Spin until `condition` is true. After `timeout` seconds, a JobError names `what`."""
        # Not spin_until_future_complete, which gets slower with every call.
        deadline = time.monotonic() + timeout
        while not condition():
            self.check()
            if time.monotonic() > deadline:
                raise JobError(f"waited {timeout:.0f} s in vain for {what or 'the nodes'}")
            self._executor.spin_once(0.02)

    def spin(self, seconds: float) -> None:
        """Take messages for so many `seconds`."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._executor.spin_once(min(left, 0.02))

    def result(self, future: Future, what: str = "") -> Any:
        """Wait for the `future`, and return its result. `what` names it in an error."""
        self.until(future.done, what)
        return future.result()

    def listen(
        self, kind: type, topic: str, qos: QoSProfile | int = 1000, keep: int = 100_000
    ) -> deque[Any]:
        """The topic's messages from now on, once it has a publisher; the last `keep` of them."""
        messages: deque[Any] = deque(maxlen=keep)
        subscription = self.node.create_subscription(kind, topic, lambda m: messages.append(m), qos)
        self.until(subscription.get_publisher_count, f"a publisher of {topic}")
        return messages

    def publish(self, topic: str, message: Any) -> None:
        """The first message on a topic waits for a subscriber."""
        if ("topic", topic) not in self._made:
            publisher = self.node.create_publisher(type(message), topic, 100)
            self._made["topic", topic] = publisher
            self.until(publisher.get_subscription_count, f"a subscriber to {topic}")
        self._made["topic", topic].publish(message)

    def call(self, kind: Any, name: str, **request: Any) -> Any:
        """The answer of the service `name`, of type `kind`, to a `request` of these fields."""
        return self.result(self.ask(kind, name, **request), f"an answer from {name}")

    def ask(self, kind: Any, name: str, **request: Any) -> Future:
        """Send a request, and do not wait for the answer."""
        if ("service", name) not in self._made:
            self._made["service", name] = self.node.create_client(kind, name)
        client = self._made["service", name]
        self.until(client.service_is_ready, f"the service {name}")
        return client.call_async(kind.Request(**request))

    def find(self, node: str) -> None:
        """Wait until a node that was killed and started again can be called.

        DDS believes in the dead one for 20 s, so its services seem ready all along, while what is
        sent before the new one has been discovered is lost.
        """
        asked: list[Future] = []

        def answered() -> bool:
            asked.append(self.ask(ListParameters, f"{node}/list_parameters"))
            self.spin(0.2)
            return any(future.done() for future in asked)

        self.until(answered, f"the {node} node to answer")

    def send_goal(
        self, kind: Any, name: str, feedback: Callable[[Any], None] | None = None, **goal: Any
    ) -> Any:
        """The goal's handle, once the server has accepted or rejected it."""
        if ("action", name) not in self._made:
            self._made["action", name] = ActionClient(self.node, kind, name)
        client = self._made["action", name]
        self.until(client.server_is_ready, f"the action {name}")
        return self.result(client.send_goal_async(kind.Goal(**goal), feedback), name)


@contextmanager
def private_probe(namespace: str = "") -> Iterator[Probe]:
    """A probe in a ROS domain of its own on this machine, where it can move nobody's robot."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ.pop("ROS_STATIC_PEERS", None)
    with socket.socket(socket.AF_UNIX) as claim, closing(Probe(_claim(claim), namespace)) as probe:
        yield probe


def _claim(claim: socket.socket) -> int:
    """A domain that no other probe has. The name of an abstract socket goes with its process."""
    for domain in random.sample(_DOMAINS, len(_DOMAINS)):
        with suppress(OSError):
            claim.bind(f"\0legkin_ros_domain_{domain}")
            return domain
    raise JobError(f"all {len(_DOMAINS)} private ROS domains are in use")
