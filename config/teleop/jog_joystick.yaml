# Jogs an arm with an Xbox-style gamepad, through the joy and teleop_twist_joy packages:
#   ros2 run joy joy_node --ros-args --params-file jog_joystick.yaml
#   ros2 run teleop_twist_joy teleop_node --ros-args --params-file jog_joystick.yaml -r cmd_vel:=jog
# `ros2 topic echo joy` shows the numbers of another pad's axes and buttons.
/**/joy_node:
  ros__parameters:
    autorepeat_rate: 30.0  # one velocity lasts 0.2 s, so a stick that is held still must be resent
    deadzone: 0.1

/**/teleop_twist_joy_node:
  ros__parameters:
    publish_stamped_twist: true
    frame: ""  # along the base's axes; the name of the tip would steer along its own
    require_enable_button: true
    enable_button: 4  # the left bumper, which has to be held
    axis_linear: {x: 1, y: 0, z: 4}  # the left stick, and the right one up and down
    scale_linear: {x: 0.08, y: 0.08, z: 0.08}  # m/s
    axis_angular: {yaw: 3, pitch: 7, roll: 6}  # the right stick sideways, and the cross
    scale_angular: {yaw: 0.8, pitch: 0.5, roll: 0.5}  # rad/s
