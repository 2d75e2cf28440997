# Which feet stand. The three arrays have an entry for each leg.
std_msgs/Header header
string[] feet       # link names
bool[] in_contact   # felt by the legs where the servos report torque; otherwise as planned
float64[] force     # N, upwards on the foot; NaN where it is not measured
