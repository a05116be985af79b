"""Running on a cluster: what jobs ask of the scheduler, and what they make sure of on their node."""
