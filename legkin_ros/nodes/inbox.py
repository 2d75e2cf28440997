"""Requests and messages from several services and topics, in the order in which they were sent."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.waitable import NumberOfEntities, Waitable

from legkin_ros.nodes.direct import MANY_CALLS, NotForExecutors, backlog


class Letter(NamedTuple):
    """A request, or an undecoded message. Times are seconds on the two computers' system clocks."""

    name: str
    content: Any
    sent: float
    received: float
    reply: Callable[[Any], None] = lambda _: None


class Inbox(Waitable):
    """Calls `deliver` whenever something is waiting to be fetched with `take`.

    The executor serves each service and topic in turn, so that after a busy spell a `stop` would
    come before requests that it was meant to cancel. It also hides when they were sent.
    """

    def __init__(self, node: Node, deliver: Callable[[], None]) -> None:
        super().__init__(ReentrantCallbackGroup())
        self._node, self._deliver, self._hidden = node, deliver, NotForExecutors()
        self._services: dict[str, Any] = {}
        self._topics: dict[str, Any] = {}
        self._places: list[tuple[str, int]] = []
        node.add_waitable(self)

    def serve(self, kind: Any, name: str) -> None:
        """Offer the service `name`, of type `kind`."""
        self._services[name] = self._node.create_service(
            kind, name, lambda _, reply: reply, qos_profile=MANY_CALLS, callback_group=self._hidden
        )

    def listen(self, kind: type, topic: str, depth: int) -> None:
        """Subscribe to `topic`, of type `kind`, and keep the last `depth` messages."""
        self._topics[topic] = self._node.create_subscription(
            kind, topic, lambda _: None, depth, callback_group=self._hidden, raw=True
        )

    def take(self) -> list[Letter]:
        """All that is waiting, oldest first."""
        letters = []
        for name, service in self._services.items():
            while True:
                request, header = service.handle.service_take_request(service.srv_type.Request)
                if header is None:
                    break
                times = header.source_timestamp * 1e-9, header.received_timestamp * 1e-9
                reply = partial(service.send_response, header=header)
                letters.append(Letter(name, request, *times, reply))
        for topic, subscription in self._topics.items():
            letters += [Letter(topic, *delivery) for delivery in backlog(subscription)]
        return sorted(letters, key=attrgetter("sent"))

    def __enter__(self) -> None:
        """The node keeps its services and subscriptions alive."""

    def __exit__(self, *_: object) -> None:
        pass

    def get_num_entities(self) -> NumberOfEntities:
        """For the executor: how much room it needs in a wait set."""
        return NumberOfEntities(num_subs=len(self._topics), num_services=len(self._services))

    def add_to_wait_set(self, wait_set: Any) -> None:
        """For the executor: have `wait_set` watch every service and topic."""
        self._places = [
            *(("service", wait_set.add_service(s.handle)) for s in self._services.values()),
            *(("subscription", wait_set.add_subscription(t.handle)) for t in self._topics.values()),
        ]

    def is_ready(self, wait_set: Any) -> bool:
        """For the executor: whether `wait_set` has found something waiting."""
        return any(wait_set.is_ready(*place) for place in self._places)

    def take_data(self) -> None:
        """For the executor: nothing, since `take` fetches it all."""

    async def execute(self, _: None) -> None:
        """For the executor: call `deliver`."""
        self._deliver()
