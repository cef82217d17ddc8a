"""Where to grasp what was found."""
