# One setpoint from your own controller. Without the next in 0.25 s, the robot stops.
std_msgs/Header header  # not used
string[] name           # empty for all the joints, in the order of joint_states

# Each is empty, or has a value for each name. Values past a limit are clipped, and that is logged.
float64[] position  # rad or m
float64[] velocity  # rad/s or m/s
float64[] effort    # Nm or N, in place of the usual feed-forward
float64[] kp        # in place of the profile's gains
float64[] kd
