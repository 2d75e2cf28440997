"""The walk node's parameters that change the gait while it runs."""

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from legkin_ros.errors import LegkinError
from legkin_ros.walking.walker import Walker

_PARAMETERS = {
    "gait.kind": ("", "trot, crawl or tripod; empty for the profile's"),
    "gait.height": (0.0, "Of the hips above the feet, in m; 0 for the profile's"),
    "gait.lift": (0.0, "Of a swinging foot, in m; 0 for the profile's"),
}


def declare_gait_parameters(node: Node, walker: Walker) -> None:
    """Let `node`'s parameters set `walker`'s gait. A value that it cannot take is refused."""

    def apply(parameters: list[Parameter]) -> None:
        ours = [p for p in parameters if p.name in _PARAMETERS]
        walker.set_gait(**{p.name.removeprefix("gait."): p.value or None for p in ours})

    def on_set(parameters: list[Parameter]) -> SetParametersResult:
        try:
            apply(parameters)
        except LegkinError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    for name, (default, description) in _PARAMETERS.items():
        descriptor = ParameterDescriptor(description=description, dynamic_typing=True)
        node.declare_parameter(name, default, descriptor)
    apply(node.get_parameters(list(_PARAMETERS)))
    node.add_on_set_parameters_callback(on_set)
