import numpy as np

import legkin_ros as lk
from legkin_ros.cli.rig import open_rig
from legkin_ros.control.move import run_move
from legkin_ros.motion.planner import Planner
from legkin_ros.motion.route import Present
from legkin_ros.motion.targets import RefusedError, Target
from legkin_ros.sim.collision import CollisionChecker

robot = lk.load("a1", base="fixed")
planner = Planner(robot, CollisionChecker(robot))
there = np.array([0.22, -0.16, -0.22])
move = planner.move(Present.at_rest(robot.home_q), [Target("FR_toe", there)])
print("seconds", round(move.trajectory.duration, 1))

with open_rig(robot, "mujoco", None) as controller:
    recording = run_move(controller, move, lambda _: controller.plant.link_pose("FR_toe"))
    print("toe", recording.points[-1].round(3), controller.enabled, controller.running)
    try:
        planner.move(Present(*controller.present()), [Target("FR_toe", np.array([9.0, 0, 0]))])
    except RefusedError as refusal:
        print(refusal.status.name)
