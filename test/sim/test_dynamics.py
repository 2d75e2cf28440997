import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.control.plant import Command
from legkin_ros.sim.dynamics import InverseDynamics
from legkin_ros.sim.simulator import Simulator


@pytest.mark.parametrize("name", ["a1", "plotter"])
def test_its_efforts_give_the_wanted_acceleration_in_pybullet(name):
    robot, random = lk.load(name, base="fixed"), np.random.default_rng(0)
    dynamics, none = InverseDynamics(robot), np.zeros(len(robot.actuated))
    with Simulator(robot, "pybullet") as simulator:
        simulator.physics.set_gains(none, none)
        for _ in range(5):
            simulator.reset((robot.home_q + random.uniform(robot.lower, robot.upper)) / 2)
            wanted = random.uniform(-10, 10, len(none)) * np.minimum(robot.upper - robot.lower, 1)
            for _ in range(50):
                state = simulator.read()
                # As they will be in the middle of the step.
                position = state.position + state.velocity * simulator.period / 2
                velocity = state.velocity + wanted * simulator.period / 4
                simulator.write(Command(none, none, dynamics(position, velocity, wanted)))
                simulator.step()
            assert simulator.read().velocity == pytest.approx(wanted * 0.1, abs=0.005)
