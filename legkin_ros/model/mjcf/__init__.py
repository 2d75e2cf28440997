"""MJCF files, as MuJoCo itself compiles them."""
