# The Unitree A1, from the URDF that comes with PyBullet. Metres, kilograms, radians and seconds.
version: 1
name: a1
urdf: package://pybullet_data/a1/a1.urdf

base: floating
tips: [FL_toe, FR_toe, RL_toe, RR_toe]
standing_height: 0.30  # of the trunk's origin above the floor

servos:
  input: impedance  # they take a goal angle, a goal speed and a torque
  kp: 100
  kd: 2
