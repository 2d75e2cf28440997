"""What a robot is: URDF, xacro, DH tables and the profile, read into one immutable Robot."""
