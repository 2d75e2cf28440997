"""What to say on each kind of bus to read, drive, switch on and stop its servos."""
