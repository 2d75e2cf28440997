# A gamepad for a walking robot, through teleop_twist_joy. It has not met a real one.
# The numbers are those of an Xbox pad under the joy node; `ros2 topic echo /joy` shows yours.
# The walk node slows a command that is beyond the legs. For a finer touch on a small robot, set
# the scales to the top speeds that `legkin check` prints.
teleop_twist_joy_node:
  ros__parameters:
    enable_button: 4  # the left bumper: let go of it, and the robot stops
    enable_turbo_button: 5  # the right bumper, in its place, for the turbo scales
    axis_linear: {x: 1, "y": 0}  # the left stick
    axis_angular: {yaw: 3}  # the right stick
    scale_linear: {x: 0.2, "y": 0.1}  # m/s
    scale_angular: {yaw: 0.6}  # rad/s
    scale_linear_turbo: {x: 1.0, "y": 0.4}
    scale_angular_turbo: {yaw: 1.5}
