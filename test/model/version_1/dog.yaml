version: 1
urdf: package://legkin_ros/urdf/quadruped.urdf.xacro
xacro_args: {thigh_length: 0.18, calf_length: 0.2, foot_radius: 0.025, mass: 9}
base: floating
up: +z
forward: +x
tips: [FL_foot, FR_foot, RL_foot, RR_foot]
standing_height: 0.3
servos: {input: impedance, kp: 150}
gait: {period: 0.4}
