import numpy as np

import legkin_ros as lk
from legkin_ros.control.controller import Controller
from legkin_ros.control.plant import Command
from legkin_ros.errors import JobError
from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.sim.simulator import Simulator

robot = lk.load("pen_arm")
with Simulator(robot, "pybullet") as simulator:
    simulator.enable()
    simulator.write(Command(np.array([-0.3, 1.7]), np.zeros(2), np.zeros(2)))
    simulator.sleep_until(1.0)
    print(simulator.read().position.round(2), simulator.fault == "")

    controller = Controller(robot, simulator, simulator.dynamics, feed_forward=False)
    controller.enable()
    bend = Trajectory(("elbow",), np.array([0.5]), np.array([[1.2]]))
    controller.submit(bend, "mine")
    readings = []
    controller.run(1.0, readings.append)
    print(len(readings), controller.state.position.round(2), controller.follower.tags)

    controller.submit(Trajectory(("elbow",), np.array([0.5]), np.array([[1.5]])), "cut")
    controller.cycle()
    controller.stop("my reason")
    print(controller.fault, controller.dropped)
    try:
        controller.submit(bend, "late")
    except JobError as error:
        print(error, list(controller.refused))
    controller.enable()
    controller.run(controller.home() + 0.5)
    print(controller.command.round(2))
