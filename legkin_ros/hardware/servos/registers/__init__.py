"""What the families of position servos share: a table of registers, and how to drive it."""
