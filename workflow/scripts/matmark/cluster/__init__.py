"""What is said to a scheduler."""
