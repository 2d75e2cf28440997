# A 12 kg quadruped with three joints a leg. Metres, kilograms, radians and seconds.
version: 1
urdf: package://legkin_ros/urdf/quadruped.urdf.xacro
xacro_args:  # the xacro file lists the others
  thigh_length: 0.22
  calf_length: 0.22
  foot_radius: 0.02
  mass: 12.0

base: floating
tips: [FL_foot, FR_foot, RL_foot, RR_foot]
# Hip height over foot as a share of thigh + calf, so it follows the legs: here the robot stands
# 0.40 high. To say it in metres, put standing_height in its place.
stance: 0.863636364

servos:
  input: impedance  # they take a goal angle, a goal speed and a torque
  kp: 200  # with no kd, each joint is critically damped
