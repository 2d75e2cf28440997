"""The ik node's services that move nothing: `solve_ik` and `solve_fk`."""

from geometry_msgs.msg import Pose
from rclpy.node import Node
from sensor_msgs.msg import JointState

from legkin_ros.errors import LegkinError
from legkin_ros.model.transforms import Array
from legkin_ros.motion.solver import Solver
from legkin_ros.motion.targets import Outcome
from legkin_ros.nodes.conversions import fill_pose
from legkin_ros.nodes.direct import ServiceThread
from legkin_ros.nodes.ik.messages import fill_solution, targets_from
from legkin_ros.srv import SolveFk, SolveIk


class SolvingServer:
    """Serves `solve_ik` and `solve_fk` from `node`, with `solver`."""

    def __init__(self, node: Node, solver: Solver) -> None:
        self._solver, self._home = solver, solver.robot.home_q
        self._thread = ServiceThread(
            node, {"solve_ik": (SolveIk, self._solve_ik), "solve_fk": (SolveFk, self._solve_fk)}
        )

    def close(self) -> None:
        self._thread.close()

    def _solve_ik(self, request: SolveIk.Request, response: SolveIk.Response) -> SolveIk.Response:
        solver = self._solver
        try:
            targets = solver.in_base(request.frame_id, targets_from(request.targets))
            fill_solution(response, solver.solve(targets, self._joints(request.seed)))
        except LegkinError as error:
            response.status, response.message = int(Outcome.INVALID_TARGET), str(error)
        return response

    def _solve_fk(self, request: SolveFk.Request, response: SolveFk.Response) -> SolveFk.Response:
        solver = self._solver
        try:
            tips = request.tips or solver.robot.tips
            poses = solver.poses(tips, self._joints(request.joints), request.frame_id)
        except LegkinError as error:
            response.status, response.message = int(Outcome.INVALID_TARGET), str(error)
            return response
        response.tips = [solver.chain(tip).tip for tip in tips]
        response.poses = [Pose() for _ in poses]
        for message, pose in zip(response.poses, poses, strict=True):
            fill_pose(message, pose)
        return response

    def _joints(self, message: JointState) -> Array:
        if not (message.name or message.position):
            return self._home
        return self._solver.with_joints(self._home, message.name, message.position)
