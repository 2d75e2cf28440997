from dataclasses import replace

import legkin_ros as lk
from legkin_ros.control.controller import Controller
from legkin_ros.sim.simulator import Simulator
from legkin_ros.walking.gait import Twist
from legkin_ros.walking.walker import PERIOD, Walker

robot = lk.load("a1")
walker = Walker(robot)
with Simulator(robot) as simulator:
    controller = Controller(robot, simulator, simulator.dynamics)
    controller.enable()
    while (now := simulator.now()) < 4.0:
        if now > 1.0:
            walker.drive(now, Twist(0.5, 0.0, 0.0))
        walker.sense_imu(replace(simulator.imu(), time=now))
        walker.sense_joints(now, simulator.read().position[walker.legs.indices])
        if trajectory := walker.step(now, controller.command):
            controller.submit(trajectory, "walk:", now)
        controller.run(PERIOD)
    x, y, _ = simulator.ground_truth().pose[:3, 3]
    print(1.1 < x < 1.6, abs(y) < 0.15, walker.active, walker.fallen, walker.trot is not None)
    print(abs(walker.estimate.position[0] - x) < 0.15, walker.gait.period > 0)
