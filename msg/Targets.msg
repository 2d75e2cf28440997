# One message of a stream of targets.
std_msgs/Header header  # frame_id: the base link if empty, or a link fixed to it
Target[] targets
