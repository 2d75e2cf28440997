"""The ik node: solves targets, and moves tips to them."""

from rclpy.node import Node

from legkin_ros.motion.clicks import ClickSurface
from legkin_ros.motion.planner import SPEED, STREAM_SPEED, Planner
from legkin_ros.motion.solver import Solver
from legkin_ros.nodes.ik.clicks import ClickServer
from legkin_ros.nodes.ik.display import Display
from legkin_ros.nodes.ik.drags import DragServer
from legkin_ros.nodes.ik.jog import JogServer
from legkin_ros.nodes.ik.move_to import MoveToServer
from legkin_ros.nodes.ik.moving import MovingServer
from legkin_ros.nodes.ik.solving import SolvingServer
from legkin_ros.nodes.runtime import load_robot, parameter, run, scene_parameter
from legkin_ros.sim.collision import CollisionChecker


class IkNode:
    """Reads the parameters of `node`, and serves all of its interfaces."""

    def __init__(self, node: Node) -> None:
        robot = load_robot(node)
        checks = parameter(node, "check_collisions", True, "Refuse moves on which a link collides")
        clicks = parameter(node, "clicks", True, "Let clicks and drags in RViz move the tips")
        click_tip = parameter(
            node, "click_tip", "", "The tip that clicks move; empty for the first"
        )
        jog_tip = parameter(node, "jog_tip", "", "The tip that jog moves; empty for click_tip")
        speed = parameter(node, "speed", SPEED, "A tip's peak in a move with no duration, m/s")
        chase = parameter(node, "stream_speed", STREAM_SPEED, "A tip's most after targets, m/s")

        scene, solver = scene_parameter(node), Solver(robot)
        planner = Planner(robot, CollisionChecker(robot, scene) if checks else None, speed, chase)
        clicked = solver.chain(click_tip or "".join(robot.tips[:1]))
        solver.limbs((clicked.tip,))  # raises if no joint moves it
        surface = ClickSurface(clicked) if clicks else None
        solver.compile()
        planner.solver.compile(clicked.tip)

        display = Display(node, solver, surface)
        display.show_scene(scene)
        mover = MovingServer(node, planner, display)
        JogServer(node, solver.chain(jog_tip or clicked.tip).tip, mover)
        self._action = MoveToServer(node, mover)
        if surface:
            ClickServer(node, clicked.tip, surface, mover)
            DragServer(node, solver, clicked.tip, display.watch, mover)
        self._solving = SolvingServer(node, solver)

    def close(self) -> None:
        self._solving.close()
        self._action.close()


def main() -> None:
    """Run the node until a signal comes."""
    run("ik", IkNode)
