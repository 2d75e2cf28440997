"""Forward and inverse kinematics of serial chains."""
