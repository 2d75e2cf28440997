"""Goals turned into timed joint trajectories."""
